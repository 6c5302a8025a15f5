// The commands that turn things off and on, revoke tokens, rotate keys and answer alerts.
#include "cli/commands.h"
#include "operations/accounts/user_lookup.h"
#include "operations/incidents/incidents.h"

namespace postern {
namespace {

// Reads KIND and NAME. Only a person has to be looked up, because they go by their account.
Result<TargetId> targetMeant(Deployment& deployment, const Options& options) {
  const TargetKind kind = targetKindNamed(options.kind).value_or(TargetKind::Everything);  // "all"
  if (!options.tenant.empty() && kind != TargetKind::User) {
    return fail(Code::BadRequest,
                "--tenant only tells users apart. For a whole tenant, write \"tenant ID\".");
  }
  if (kind == TargetKind::Everything && !options.name.empty())
    return fail(Code::BadRequest, "\"{}\" takes no name.", options.kind);
  if (kind != TargetKind::Everything && options.name.empty())
    return fail(Code::BadRequest, "Say which {}.", options.kind);
  if (kind != TargetKind::User) return TargetId{kind, options.name};
  return deployment.read([&](Transaction& reading) -> Result<TargetId> {
    const Result<ListedUser> person = personNamed(reading, options.name, options.tenant);
    if (person) return TargetId{kind, person->account};
    // Someone who is off can be turned on even if they are no longer listed.
    ASSIGN_OR_RETURN(const auto switches, listSwitches(reading));
    for (const SwitchRecord& off : switches) {
      if (person.error().code == Code::NotFound && off.target.kind == kind &&
          off.target.name == options.name && AdminReach{options.tenant}.covers(off.target.tenant))
        return TargetId{kind, off.target.id};
    }
    return fail(person.error());
  });
}

Status printRevoked(const IncidentOutcome& outcome) {
  printNotice(fmt::format(
      "Revoked the tokens, and ended {}. Access keys, API keys and client secrets stay valid.",
      counted(outcome.connections, "connection")));
  return {};
}

std::string subjectOf(const Alert& alert) {
  return printable(alert.user.empty() ? alert.client : alert.user);
}

}  // namespace

Status disableCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const TargetId target, targetMeant(deployment, options));
  ASSIGN_OR_RETURN(const auto outcome, turnOff(deployment, actor, target, options.revoke));
  const char* rest = target.kind == TargetKind::Tool ? " Other tools may reach the same data."
                     : options.revoke                ? ""
                                                     : " Tokens are refused until it is on again. "
                                                       "\"postern revoke\" ends them for good.";
  printNotice(printable(fmt::format("Turned off {}.{}", outcome.target.words(), rest)));
  return options.revoke ? printRevoked(outcome) : Status();
}

Status enableCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const TargetId target, targetMeant(deployment, options));
  ASSIGN_OR_RETURN(const auto outcome, turnOn(deployment, actor, target, options.revoke));
  ASSIGN_OR_RETURN(const auto left, deployment.read(listSwitches));
  std::string notice =
      fmt::format("{} {}.", outcome.was_off ? "Turned on" : "Already on:", outcome.target.words());
  if (outcome.was_off && target.kind != TargetKind::Tool && !options.revoke)
    notice += " Tokens that were not revoked work again.";
  if (!left.empty())
    notice += fmt::format(" \"postern disabled\" lists {} still off.", left.size());
  printNotice(printable(notice));
  return options.revoke ? printRevoked(outcome) : Status();
}

Status disabledCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto switches, deploymentOf(options).read(listSwitches));
  std::vector<Json> rows;
  for (const SwitchRecord& off : switches) {
    rows.push_back({{"kind", nameOf(off.target.kind)},
                    {"name", off.target.name},
                    {"tenant", textOrNull(off.target.tenant)},
                    {"since", formatTime(off.since)},
                    {"by", off.by},
                    {"reason", textOrNull(off.reason)}});
  }
  return printListing(rows, {"kind", "name", "tenant", "since", "by", "reason"}, options.json);
}

Status revokeCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const TargetId target, targetMeant(deployment, options));
  ASSIGN_OR_RETURN(const auto outcome, revokeTokens(deployment, actor, target));
  return printRevoked(outcome);
}

Status rotateKeysCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const auto outcome, rotateSigningKeys(deployment, actor, options.revoke));
  printNotice(fmt::format("Replaced the signing keys. What the old ones signed is refused.{}",
                          options.revoke ? "" : " Connected clients refresh and go on."));
  return options.revoke ? printRevoked(outcome) : Status();
}

Status alertsListCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto alerts, deploymentOf(options).read(listAlerts));
  std::vector<Json> rows;
  for (const Alert& alert : alerts) rows.push_back(alert.facts());
  return printListing(rows,
                      {"id", "time", "kind", "tenant", "user", "client", "host", "count",
                       "threshold", "norm", "paused"},
                      options.json);
}

Status alertsResumeCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const Alert alert, deployment.read(alertNamed, options.name, options.tenant));
  RETURN_IF_ERROR(answerAlert(deployment, actor, alert.id, AlertAnswer::Unpause));
  printNotice(fmt::format("{} can call tools, and is counted afresh.", subjectOf(alert)));
  return {};
}

Status alertsAcceptCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const Alert alert,
                   answerAlert(deployment, actor, options.name, AlertAnswer::Accept));
  printNotice(fmt::format("{} can call tools, and that connection's norm is {} a day.",
                          subjectOf(alert), counted(alert.count, "row")));
  return {};
}

}  // namespace postern
