// The commands that compare, review and publish a config, and that ask for and decide a change.
#include "cli/commands.h"
#include "operations/accounts/user_lookup.h"
#include "operations/publish/governance.h"
#include "operations/publish/publish.h"
#include "operations/publish/review.h"

namespace postern {
namespace {

std::string differenceLine(const Difference& change) {
  const bool is_edit = !change.before.empty() && !change.after.empty();
  const char sign = is_edit ? '~' : change.before.empty() ? '+' : '-';
  return printable(fmt::format(
      "{} {}{}{}: {}{}{}  [{}{}]", sign, change.entity, change.entity.empty() ? "" : " ",
      change.subject, change.before, is_edit ? " -> " : "", change.after, change.effect(),
      change.kind == "drift" || change.kind == "schema" ? ", schema" : ""));
}

// Prints one difference a line, as text or with --json as JSON.
Status printDifferences(const Differences& changes, const Options& options) {
  for (const Difference& change : changes)
    RETURN_IF_ERROR(
        printResult(options.json ? toJson(differenceAsJson(change)) : differenceLine(change)));
  return {};
}

// Prints the differences as the result, and all the rest as notices.
Status printImpact(const Impact& impact, const Strings& warnings, const Options& options) {
  if (options.markdown) return printResult(impact.markdown(warnings));
  RETURN_IF_ERROR(printDifferences(impact.changes, options));
  for (const std::string& drift : impact.unseen_drift)
    printNotice("Schema drift: " + printable(drift));
  for (const std::string& warning : warnings) printNotice("Warning: " + printable(warning));
  printNotice(impact.summary());
  return {};
}

Status writeReport(Deployment& deployment, const std::string& file) {
  ASSIGN_OR_RETURN(const std::string report,
                   deployment.read(governanceReport, systemClock().now()));
  if (file == "-") return printResult(report);
  RETURN_IF_ERROR(writeFile(file, report + "\n"));
  printNotice(fmt::format("Wrote {}.", printable(file)));
  return {};
}

Status printReview(const Review& review, const Draft& draft, const Options& options) {
  std::vector<Json> rows;
  int64_t undecided = 0;
  for (const ReviewItem& item : review.items) {
    undecided += item.needs_decision ? 1 : 0;
    Json& row = rows.emplace_back(Json{{"level", item.needs_decision ? "decide" : "advice"},
                                       {"finding", findingName(item.finding)},
                                       {"subject", item.subject},
                                       {"advice", item.advice},
                                       {"entity", textOrNull(item.entity)}});
    if (item.finding == ReviewFinding::Default && !item.entity.empty())
      row["operations"] = draft.surface.exposures.at(item.entity).everyone.operations;
  }
  if (!rows.empty())
    RETURN_IF_ERROR(printListing(rows, {"level", "finding", "subject", "advice"}, options.json));
  if (const auto& last = review.last_sign_off) {
    printNotice(printable(fmt::format("{} signed off publish {} on {}.", last->signer,
                                      last->publication, dayOfTime(last->time))));
  }
  if (review.due) printNotice(fmt::format("The next review is due on {}.", dayOfTime(*review.due)));
  if (undecided > 0)
    return fail(Code::NotAllowed, "{} a decision.",
                counted(undecided, "thing needs", "things need"));
  if (options.strict && !rows.empty())
    return fail(Code::NotAllowed, "There is advice, and --strict accepts none.");
  printNotice("Everything that is exposed was decided by name.");
  return {};
}

Status decideAtTerminal(const Options& options, bool approves) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  ASSIGN_OR_RETURN(const ChangeRequest request,
                   deploymentOf(options).write([&](Transaction& writing) -> Result<ChangeRequest> {
                     ASSIGN_OR_RETURN(const Caller person,
                                      callerNamed(writing, options.as_user, options.tenant));
                     RETURN_IF_ERROR(decideChange(writing, actor, person, options.name, approves));
                     return findChangeRequest(writing, options.name);
                   }));
  RETURN_IF_ERROR(printDifferences(request.changes, options));
  const std::string command =
      request.restores == 0 ? "publish" : fmt::format("rollback {}", request.restores);
  printNotice(fmt::format("Change request {} is {}.{}", request.number, nameOf(request.status),
                          approves ? fmt::format(" \"postern {}\" makes it live.", command) : ""));
  return {};
}

}  // namespace

Status diffCommand(const Options& options) {
  Deployment deployment = deploymentOf(options);
  Deployment other(options.against, printNotice);
  ASSIGN_OR_RETURN(const Candidate candidate, options.against.empty()
                                                  ? prepareCandidate(deployment)
                                                  : compareConfigs(deployment, other));
  const Impact& impact = candidate.impact;
  RETURN_IF_ERROR(printImpact(impact, candidate.draft.warnings, options));
  if (options.fail_on == "widening" && impact.widenings() > 0)
    return fail(Code::NotAllowed, "This widens access, or cannot be proved not to.");
  if (options.fail_on == "change" && !impact.changes.empty())
    return fail(Code::NotAllowed, "There are changes.");
  return {};
}

// Only "rollback" takes a NUMBER, so for "publish" `options.publication` is 0.
Status publishCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  const auto show = [&](const Candidate& next) {
    return printImpact(next.impact, next.draft.warnings, options);
  };
  const PublishRequest request{.restores = options.publication,
                               .author = {options.as_user, options.tenant},
                               .accepts_defaults = options.yes,
                               .show = show,
                               .confirm = [&] { return options.yes || confirm("Publish?"); }};
  ASSIGN_OR_RETURN(const Published published, publish(deployment, actor, request));
  printNotice(fmt::format("Surface {} is live, with {}.", published.live->number(),
                          counted(std::ssize(published.live->surface().tools), "tool")));
  if (published.starts_governed_mode) {
    printNotice(
        "Governed mode starts here. From now on a publish needs a change request and two admins, "
        "who are made with \"postern admin add NAME --all-tenants\".");
  }
  return published.mirror_cleanup;
}

Status rollbackCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  RETURN_IF_ERROR(publishCommand(options, deployment, actor));
  printNotice(
      "The config is as it was. Revert it too, or the next publish will bring its changes back.");
  return {};
}

Status historyCommand(const Options& options) {
  if (options.markdown && options.publication == 0)
    return fail(Code::BadRequest, "--markdown goes with a publish's NUMBER.");
  Deployment deployment = deploymentOf(options);
  if (options.publication != 0) {
    ASSIGN_OR_RETURN(const Impact impact, deployment.read(impactOfPublish, options.publication));
    return options.markdown || options.publication == 1 ? printImpact(impact, {}, options)
                                                        : printDifferences(impact.changes, options);
  }
  ASSIGN_OR_RETURN(const auto history, deployment.read(listPublications));
  const auto number_or_null = [](int64_t number) { return number == 0 ? Json() : Json(number); };
  std::vector<Json> rows;
  for (const HistoryEntry& entry : history) {
    const Attribution& by = entry.by;
    rows.push_back({{"number", entry.number},
                    {"time", formatTime(entry.time)},
                    {"author", by.author},
                    {"approver", textOrNull(by.approver)},
                    {"request", number_or_null(by.request)},
                    {"restores", number_or_null(by.restores)},
                    {"ended_tokens", entry.ended_tokens},
                    {"reason", textOrNull(by.reason)}});
  }
  return printListing(
      rows,
      {"number", "time", "author", "approver", "request", "restores", "ended_tokens", "reason"},
      options.json);
}

Status reviewCommand(const Options& options) {
  if (!options.sign_off && (!options.as_user.empty() || !options.why.empty()))
    return fail(Code::BadRequest, "--as and --reason go with --sign-off.");
  Deployment deployment = deploymentOf(options);
  if (!options.sign_off && !options.report.empty()) return writeReport(deployment, options.report);
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(deployment));
  for (const std::string& warning : draft.warnings) deployment.warn(warning);
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  if (options.sign_off) {
    RETURN_IF_ERROR(deployment.write([&](Transaction& writing) {
      return signOffReview(writing, actor, {options.as_user, options.tenant}, draft);
    }));
  }
  if (!options.report.empty()) return writeReport(deployment, options.report);
  ASSIGN_OR_RETURN(const Review review, deployment.read(reviewDraft, draft, actor.now()));
  return printReview(review, draft, options);
}

Status changeRequestCommand(const Options& options) {
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Candidate candidate, prepareCandidate(deployment, options.publication));
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  ASSIGN_OR_RETURN(
      const int64_t number, deployment.write([&](Transaction& writing) -> Result<int64_t> {
        ASSIGN_OR_RETURN(const Caller author,
                         callerNamed(writing, options.as_user, options.tenant));
        return requestChange(writing, actor, author, candidate.draft, options.publication);
      }));
  printNotice(
      fmt::format("{0} A second admin can decide at /changes, or with \"postern change show {1}\" "
                  "and \"postern change approve {1} --as NAME\".",
                  candidate.impact.summary(), number));
  return printResult(std::to_string(number));
}

Status changeListCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto requests, deploymentOf(options).read(listChangeRequests));
  std::vector<Json> rows;
  for (auto request = requests.rbegin(); request != requests.rend(); ++request) {
    rows.push_back({{"number", request->number},
                    {"status", nameOf(request->status)},
                    {"time", formatTime(request->made_at)},
                    {"author", request->author},
                    {"decided_by", textOrNull(request->decider)},
                    {"widening", Impact{request->changes}.widenings()},
                    {"reason", request->reason}});
  }
  return printListing(rows,
                      {"number", "status", "time", "author", "decided_by", "widening", "reason"},
                      options.json);
}

Status changeShowCommand(const Options& options) {
  ASSIGN_OR_RETURN(const ChangeRequest request,
                   deploymentOf(options).read(findChangeRequest, options.name));
  printNotice(printable(fmt::format("Change request {} is {}. {} asks, against publish {}: {}",
                                    request.number, nameOf(request.status), request.author,
                                    request.base, request.reason)));
  return printDifferences(request.changes, options);
}

Status changeApproveCommand(const Options& options) { return decideAtTerminal(options, true); }
Status changeRejectCommand(const Options& options) { return decideAtTerminal(options, false); }

}  // namespace postern
