// The commands that act as the person whom --as names: they call a tool, or decide proposals.
#include <iostream>

#include "approvals/desk.h"
#include "cli/commands.h"
#include "config/history.h"
#include "http/server.h"
#include "operations/accounts/user_lookup.h"
#include "server/engine.h"
#include "web/proposal_view.h"

namespace postern {
namespace {

Result<Json> callArguments(std::string text) {
  if (text == "-") {
    text.resize(kLargestBody + 1);
    text.resize(size_t(std::cin.read(text.data(), std::ssize(text)).gcount()));
  }
  if (text.size() > kLargestBody)
    return fail(Code::OverLimit, "OVER_LIMIT: The arguments are larger than 1 MiB.");
  auto arguments = parseJson(text);
  if (arguments) return arguments;
  if (arguments.error().code == Code::OverLimit)
    return fail(Code::OverLimit, "{}", refusalText(arguments.error()));
  return fail(
      Code::BadRequest,
      R"(The arguments are not valid JSON. {} Quote them for the shell, as in '{{"limit": 5}}'.)",
      arguments.error().message);
}

Status withDesk(const Options& options, const std::function<Status(Desk&)>& work) {
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(Store* const store, deployment.state());
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*store));
  ASSIGN_OR_RETURN(Caller person, deployment.read(callerNamed, options.as_user, options.tenant));
  person.auth = "cli";
  ASSIGN_OR_RETURN(const auto engine, Engine::open(options.folder, *store, systemClock()));
  Desk desk(engine->changes(), engine->admission(), *live, person);
  const Status outcome = work(desk);
  if (outcome) return {};
  return fail(outcome.error().code, "{}", printable(refusalText(outcome.error())));
}

std::string changeLine(const Json& change) {
  const Json& before = change["before"];
  const Json& after = change["after"];
  const std::string lead =
      fmt::format("  {}{} {}", change["cascade"] == true ? "also " : "",
                  textMember(change, "operation"), textMember(change, "entity"));
  if (before.is_null() || after.is_null())
    return printable(lead + " " + toJson(before.is_null() ? after : before));
  std::string lines = printable(lead + " " + toJson(before));
  for (const auto& item : after.items()) {
    if (item.value() != member(before, item.key()))
      lines +=
          "\n" + printable(fmt::format("    {}: {} -> {}", item.key(),
                                       toJson(member(before, item.key())), toJson(item.value())));
  }
  return lines;
}

std::string proposalText(const Json& proposal) {
  const auto text = [&](const char* name) { return cellText(member(proposal, name)); };
  Strings lines{fmt::format("{}  {}  {}, for {} through {}, {}", text("id"), text("status"),
                            printable(proposalTitle(proposal)), text("user_name"),
                            text("client_name"), text("created_at"))};
  for (const auto& [name, label] : Fields{{"reason", "Reason"},
                                          {"problem", "Cannot be applied"},
                                          {"cannot_undo", "Cannot be undone"},
                                          {"hash", "Hash"}}) {
    if (!member(proposal, name).is_null())
      lines.push_back(fmt::format("  {}: {}", label, text(name.c_str())));
  }
  if (proposal.contains("arguments"))
    lines.push_back(printable("  Arguments: " + toJson(proposal["arguments"])));
  for (const Json& change : proposal["changes"]) lines.push_back(changeLine(change));
  return join(lines, "\n");
}

// Each proposal is decided by itself, so a refusal of one does not stop the others.
Status decideEach(const Options& options, DeskDecision decision) {
  if (!options.hash.empty() && options.ids.size() > 1)
    return fail(Code::BadRequest, "--hash is for one proposal.");
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  return withDesk(options, [&](Desk& desk) -> Status {
    Status outcome;
    for (const std::string& id : options.ids) {
      const auto decided =
          desk.decide(decision, id,
                      options.hash.empty() ? std::nullopt : std::optional(options.hash), actor.by);
      if (decided) {
        RETURN_IF_ERROR(printResult(
            options.json ? toJson(*decided)
                         : printable(fmt::format("{}  {}  {}", id, textMember(*decided, "status"),
                                                 proposalTitle(*decided)))));
        continue;
      }
      if (!outcome) printNotice(printable(refusalText(outcome.error())));
      outcome = fail(decided.error());
      if (options.ids.size() > 1) outcome.error().message += fmt::format(" ({})", id);
    }
    return outcome;
  });
}

}  // namespace

Status callCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Json arguments, callArguments(options.arguments));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(Store* const store, deployment.state());
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*store));
  ASSIGN_OR_RETURN(Caller caller, deployment.read(callerNamed, options.as_user, options.tenant));
  const std::string origin =
      live->settings().url.empty() ? "http://" + options.listen : live->settings().url;
  ASSIGN_OR_RETURN(const auto engine, Engine::open(options.folder, *store, systemClock()));
  ASSIGN_OR_RETURN(const Admitted admitted,
                   engine->admission().admitCommand(std::move(caller), origin));
  const Result<std::string> answer =
      blockOn(engine->tools().run(admitted, options.name, arguments));
  if (!answer) return fail(answer.error().code, "{}", printable(refusalText(answer.error())));
  return printResult(*answer);
}

Status proposalsListCommand(const Options& options) {
  return withDesk(options, [&](Desk& desk) -> Status {
    for (int64_t page = 0;; ++page) {
      ASSIGN_OR_RETURN(const Json listing, desk.list(options.history ? RecordQuery::Stage::Past
                                                                     : RecordQuery::Stage::Waiting,
                                                     "", page));
      if (page == 0 && listing["proposals"].empty() && !options.json)
        printNotice("There are none.");
      for (const Json& proposal : listing["proposals"])
        RETURN_IF_ERROR(printResult(options.json ? toJson(proposal) : proposalText(proposal)));
      if (listing["more"] == false) return {};
    }
  });
}

Status approveCommand(const Options& options) { return decideEach(options, DeskDecision::Approve); }
Status rejectCommand(const Options& options) { return decideEach(options, DeskDecision::Reject); }
Status undoCommand(const Options& options) { return decideEach(options, DeskDecision::Undo); }

}  // namespace postern
