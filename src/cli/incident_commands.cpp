#include "cli/airtable_setup.h"
#include "cli/deployment.h"
#include "cli/people.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "config/history.h"
#include "tools/tool_names.h"

namespace postern {
namespace {

Result<IncidentTarget> targetMeant(Transaction& reading, const Options& options) {
  const std::string& kind = options.kind;
  if (!options.tenant.empty() && kind != "user") {
    return fail(Code::BadRequest,
                "--tenant only tells users apart. For a whole tenant, write \"tenant ID\".");
  }
  if (kind == "everything" || kind == "all") {
    if (options.name.empty()) return IncidentTarget::everything();
    return fail(Code::BadRequest, "\"{}\" takes no name.", kind);
  }
  if (options.name.empty()) return fail(Code::BadRequest, "Say which {}.", kind);
  if (kind == "client") return IncidentTarget::ofClient(reading, options.name);
  if (kind == "tenant") {
    RETURN_IF_ERROR(findTenant(reading, options.name));
    return IncidentTarget::ofTenant(options.name);
  }
  // What is off can be turned on even if it is no longer published or listed.
  ASSIGN_OR_RETURN(const auto switches, listSwitches(reading));
  const auto off = std::ranges::find_if(switches, [&](const SwitchRecord& one) {
    return one.target.kind == kind && one.target.name == options.name &&
           AdminReach{options.tenant}.covers(one.target.tenant);
  });
  if (kind == "user") {
    const Result<ListedUser> person = personMeant(reading, options);
    if (person) return person->target();
    if (off != switches.end() && person.error().code == Code::NotFound) return off->target;
    return fail(person.error());
  }
  if (off != switches.end()) return off->target;
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  return IncidentTarget::ofTool(options.name, live ? everyToolName(*live) : Strings());
}

// Makes a change and, if `revokes`, ends the target's tokens in the same transaction.
Status respond(const Options& options, bool revokes,
               const std::function<Result<std::string>(Transaction&, const IncidentTarget&,
                                                       const AdminAct&)>& change) {
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const IncidentTarget target, store->read([&](Transaction& reading) {
    return targetMeant(reading, options);
  }));
  std::string notice;
  Revoked revoked;
  RETURN_IF_ERROR(store->write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const AdminAct act, actAtTerminal(options));
    ASSIGN_OR_RETURN(notice, change(writing, target, act));
    if (!revokes) return {};
    ASSIGN_OR_RETURN(revoked, revokeTokens(writing, target, act));
    return {};
  }));
  if (!notice.empty()) printNotice(printable(notice));
  if (!revokes) return {};
  printNotice(fmt::format(
      "Revoked the tokens, and ended {}. Access keys, API keys and client secrets stay valid.",
      counted(revoked.connections, "connection")));
  return tellSourcesOrWarn(options.folder, *store, revoked);
}

// Publish passes over a disabled tenant's database.
Status prepareTenant(const Options& options) {
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const Tenant tenant, store->read([&](Transaction& reading) {
    return findTenant(reading, options.name);
  }));
  ASSIGN_OR_RETURN(const PublicationPtr live,
                   store->read([](Transaction& reading) { return livePublication(reading); }));
  if (!live || tenant.source.empty()) return {};
  Status prepared = prepareSource(options.folder, *live, tenant);
  if (!prepared && prepared.error().code == Code::NotAllowed) return prepared;
  if (!prepared) printNotice("Warning: " + printable(prepared.error().message));
  return {};
}

Options aimedAt(Options options, std::string kind) {
  options.kind = std::move(kind);
  return options;
}

}  // namespace

Status disableCommand(const Options& options) {
  const auto change = [&](Transaction& writing, const IncidentTarget& target,
                          const AdminAct& act) -> Result<std::string> {
    RETURN_IF_ERROR(turnOff(writing, target, act));
    const char* rest = target.kind == "tool" ? " Other tools may reach the same data."
                       : options.revoke      ? ""
                                             : " Tokens are refused until it is on again. "
                                               "\"postern revoke\" ends them for good.";
    return fmt::format("Turned off {}.{}", target.words(), rest);
  };
  RETURN_IF_ERROR(respond(options, options.revoke, change));
  return options.kind == "tenant" ? dropUnwantedMirrors(options.folder) : Status();
}

Status enableCommand(const Options& options) {
  if (options.kind == "tenant" && !options.name.empty()) RETURN_IF_ERROR(prepareTenant(options));
  const auto change = [&](Transaction& writing, const IncidentTarget& target,
                          const AdminAct& act) -> Result<std::string> {
    ASSIGN_OR_RETURN(const bool was_off, turnOn(writing, target, act));
    ASSIGN_OR_RETURN(const auto left, listSwitches(writing));
    std::string notice =
        fmt::format("{} {}.", was_off ? "Turned on" : "Already on:", target.words());
    if (was_off && target.kind != "tool" && !options.revoke)
      notice += " Tokens that were not revoked work again.";
    if (!left.empty())
      notice += fmt::format(" \"postern disabled\" lists {} still off.", left.size());
    return notice;
  };
  RETURN_IF_ERROR(respond(options, options.revoke, change));
  return options.kind == "tenant" ? dropUnwantedMirrors(options.folder) : Status();
}

Status tenantDisableCommand(const Options& options) {
  return disableCommand(aimedAt(options, "tenant"));
}

Status tenantEnableCommand(const Options& options) {
  return enableCommand(aimedAt(options, "tenant"));
}

Status disabledCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto switches, withState(options, Access::Read, listSwitches));
  std::vector<Json> rows;
  for (const SwitchRecord& off : switches) {
    rows.push_back({{"kind", off.target.kind},
                    {"name", off.target.name},
                    {"tenant", textOrNull(off.target.tenant)},
                    {"since", formatTime(off.since)},
                    {"by", off.by},
                    {"reason", textOrNull(off.reason)}});
  }
  return printListing(rows, {"kind", "name", "tenant", "since", "by", "reason"}, options.json);
}

Status revokeCommand(const Options& options) {
  return respond(options, true,
                 [](Transaction& /*writing*/, const IncidentTarget& /*target*/,
                    const AdminAct& /*act*/) { return Result<std::string>(); });
}

Status rotateKeysCommand(const Options& options) {
  const auto change = [&](Transaction& writing, const IncidentTarget& /*target*/,
                          const AdminAct& act) -> Result<std::string> {
    RETURN_IF_ERROR(rotateSigningKeys(writing, act));
    return fmt::format("Replaced the signing keys. What the old ones signed is refused.{}",
                       options.revoke ? "" : " Connected clients refresh and go on.");
  };
  return respond(aimedAt(options, "everything"), options.revoke, change);
}

}  // namespace postern
