// What is turned off, and the forms that turn off, revoke and rotate.
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "sources/postgres/migration/revoked_notice.h"
#include "tools/tool_names.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

// Anything but a person, whom a tenant's admin can suspend too.
Result<IncidentTarget> targetToSwitch(const AdminRequest& visit, Transaction& reading) {
  RETURN_IF_ERROR(visit.requireWhole());
  const std::string kind = visit.sent("kind");
  const std::string id = visit.sent("id");
  if (kind == "everything") return IncidentTarget::everything();
  ASSIGN_OR_RETURN(const auto switches, listSwitches(reading));
  for (const SwitchRecord& off : switches) {
    if (off.target.kind == kind && off.target.id == id) return off.target;
  }
  if (kind == "tool") return IncidentTarget::ofTool(id, everyToolName(*visit.page.publication));
  if (kind == "client") return IncidentTarget::ofClient(reading, id);
  if (kind != "tenant") return fail(Code::BadRequest, "Choose a tool, a client or a tenant.");
  RETURN_IF_ERROR(findTenant(reading, id));
  return IncidentTarget::ofTenant(id);
}

Result<IncidentTarget> targetToRevoke(const AdminRequest& visit, Transaction& reading) {
  const std::string kind = visit.sent("kind");
  const std::string id = visit.sent("id");
  if (kind == "tenant" && !id.empty() && visit.reach.covers(id))
    return IncidentTarget::ofTenant(id);
  if (kind == "user") {
    ASSIGN_OR_RETURN(const ListedUser person, visit.findPerson(reading, id));
    RETURN_IF_ERROR(visit.checkManages(person));
    return person.target();
  }
  if (kind != "connection") return targetToSwitch(visit, reading);
  ASSIGN_OR_RETURN(const auto connections, listActiveConnections(reading, visit.page.site,
                                                                 visit.reach.tenant, visit.now()));
  const auto found = std::ranges::find(connections, id, &ConnectionEntry::id);
  if (found == connections.end())
    return fail(Code::NotFound, "There is no such connection. It may have ended already.");
  ASSIGN_OR_RETURN(const ListedUser person, visit.findPerson(reading, found->account));
  RETURN_IF_ERROR(visit.checkManages(person));
  return found->target();
}

// Publish passes over a disabled tenant's database, and only the command brings that up to date.
Status checkNothingMissed(Transaction& reading, const IncidentTarget& target) {
  if (target.kind != "tenant") return {};
  ASSIGN_OR_RETURN(const Tenant tenant, findTenant(reading, target.id));
  if (tenant.source.empty()) return {};
  ASSIGN_OR_RETURN(const auto switches, listSwitches(reading));
  ASSIGN_OR_RETURN(const auto history, listPublications(reading));
  for (const SwitchRecord& off : switches) {
    if (off.target.kind != "tenant" || off.target.id != tenant.id ||
        off.since > history.back().time)
      continue;
    return fail(Code::Conflict,
                "There was a publish while {0} was off, so its database must be checked. Run "
                "\"postern tenant enable {0}\".",
                tenant.id);
  }
  return {};
}

// Gives a warning to add to the outcome, or nothing.
std::string tellSources(const AdminRequest& visit, const Revoked& revoked) {
  const Publication& publication = *visit.page.publication;
  const Status told = tellSourcesOf(revoked, visit.store(), publication, visit.now(),
                                    [&](const Tenant& tenant, const EditWork& work) {
                                      return visit.page.services.changes.source.edit(
                                          publication, {.tenant = tenant}, work);
                                    });
  return told ? "" : " " + told.error().message;
}

}  // namespace

Result<Json> incidentsView(const AdminRequest& visit) {
  ASSIGN_OR_RETURN(const auto switches, visit.store().read(listSwitches));
  const bool is_whole = visit.reach.isWhole();
  Json values{{"switches", Json::array()}, {"all_off", false}};
  for (const SwitchRecord& off : switches) {
    const IncidentTarget& target = off.target;
    const bool is_for_all = target.kind == "everything" || target.kind == "tool";
    if (!is_for_all && !visit.reach.covers(target.tenant)) continue;
    if (target.kind == "everything") values["all_off"] = true;
    const bool is_theirs = is_whole || !is_for_all;
    values["switches"].push_back({{"kind", target.kind},
                                  {"id", target.id},
                                  {"name", target.name},
                                  {"is_person", target.kind == "user"},
                                  {"since", shownTime(off.since)},
                                  {"by", is_theirs ? off.by : ""},
                                  {"reason", is_theirs ? off.reason : ""}});
  }
  values["any_off"] = !values["switches"].empty();
  if (is_whole) values["tool_names"] = everyToolName(*visit.page.publication);
  return values;
}

Result<Json> turnOffAction(const AdminRequest& visit) {
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const IncidentTarget target, targetToSwitch(visit, writing));
    if (visit.person != nullptr && target.kind == "tenant" &&
        target.id == visit.person->caller.tenant.id)
      return fail(Code::NotAllowed, "Your own account is in that tenant. Use a one-time link.");
    RETURN_IF_ERROR(turnOff(writing, target, visit.act()));
    return saying(fmt::format("Turned off {}.", target.words()));
  });
}

Result<Json> turnOnAction(const AdminRequest& visit) {
  return visit.store().write([&](Transaction& writing) -> Result<Json> {
    ASSIGN_OR_RETURN(const IncidentTarget target, targetToSwitch(visit, writing));
    RETURN_IF_ERROR(checkNothingMissed(writing, target));
    RETURN_IF_ERROR(turnOn(writing, target, visit.act()));
    return saying(
        fmt::format("Turned on {}.{}", target.words(),
                    target.kind == "tool" ? "" : " Tokens that were not revoked work again."));
  });
}

Result<Json> revokeAction(const AdminRequest& visit) {
  ASSIGN_OR_RETURN(const Revoked revoked,
                   visit.store().write([&](Transaction& writing) -> Result<Revoked> {
                     ASSIGN_OR_RETURN(const IncidentTarget target, targetToRevoke(visit, writing));
                     const bool is_wide = target.kind == "everything" || target.kind == "tenant";
                     if (is_wide && visit.sent("sure").empty())
                       return fail(Code::BadRequest, "Tick the box to confirm.");
                     return revokeTokens(writing, target, visit.act());
                   }));
  return saying(fmt::format("Ended {}.{}", counted(revoked.connections, "connection"),
                            tellSources(visit, revoked)));
}

Result<Json> rotateKeysAction(const AdminRequest& visit) {
  RETURN_IF_ERROR(visit.requireWhole());
  RETURN_IF_ERROR(visit.store().write(
      [&](Transaction& writing) { return rotateSigningKeys(writing, visit.act()); }));
  return saying("Replaced the signing keys. Connected clients refresh and go on.");
}

}  // namespace postern
