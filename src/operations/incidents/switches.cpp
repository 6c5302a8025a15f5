#include <functional>

#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/oauth/jose.h"
#include "operations/accounts/user_lookup.h"
#include "operations/incidents/incidents.h"
#include "operations/tenant_sources.h"
#include "tools/toolbox.h"

namespace postern {
namespace {

enum class Purpose { Switch, Revoke };

Result<std::optional<SwitchRecord>> findSwitch(Transaction& reading, const TargetId& named) {
  ASSIGN_OR_RETURN(const auto switches, listSwitches(reading));
  for (const SwitchRecord& off : switches) {
    if (off.target.kind == named.kind && off.target.id == named.id) return off;
  }
  return std::nullopt;
}

// Admins may revoke their own tokens, but not suspend or reinstate themselves.
Result<IncidentTarget> findPersonTarget(Transaction& reading, const Settings& settings,
                                        const Actor& actor, const std::string& account,
                                        Purpose purpose) {
  ASSIGN_OR_RETURN(const ListedUser person,
                   (purpose == Purpose::Switch ? personToChange : personInReach)(reading, settings,
                                                                                 actor, account));
  RETURN_IF_ERROR(checkManages(settings, actor, person));
  return person.target();
}

Result<IncidentTarget> findConnectionTarget(Transaction& reading, const Site& site,
                                            const Actor& actor, const std::string& id) {
  ASSIGN_OR_RETURN(const auto connections,
                   listActiveConnections(reading, site, actor.reach.tenant, actor.now()));
  const auto found = std::ranges::find(connections, id, &ConnectionEntry::id);
  if (found == connections.end())
    return fail(Code::NotFound, "There is no such connection. It may have ended already.");
  RETURN_IF_ERROR(findPersonTarget(reading, site.settings, actor, found->account, Purpose::Revoke));
  return found->target();
}

// Finds the target and checks the actor's reach over it. What is off can be named even if it is no
// longer published or listed, so that it can be turned on again.
Result<IncidentTarget> findTarget(Transaction& reading, const Actor& actor, const TargetId& named,
                                  Purpose purpose) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  const Site site = live ? Site{.settings = live->settings(), .epoch = live->epoch()} : Site();
  ASSIGN_OR_RETURN(const auto off, findSwitch(reading, named));
  switch (named.kind) {
    case TargetKind::Connection:
      if (purpose == Purpose::Revoke) return findConnectionTarget(reading, site, actor, named.id);
      RETURN_IF_ERROR(actor.requireAllTenants());
      return fail(Code::BadRequest, "A connection cannot be turned off. Revoke it instead.");
    case TargetKind::User: {
      auto person = findPersonTarget(reading, site.settings, actor, named.id, purpose);
      if (!person && person.error().code == Code::NotFound && off && actor.reach.isWhole())
        return off->target;
      return person;
    }
    case TargetKind::Tenant:
      if (purpose == Purpose::Switch || !actor.reach.covers(named.id))
        RETURN_IF_ERROR(actor.requireAllTenants());
      RETURN_IF_ERROR(findTenant(reading, named.id));
      return IncidentTarget::ofTenant(named.id);
    case TargetKind::Client:
      RETURN_IF_ERROR(actor.requireAllTenants());
      return IncidentTarget::ofClient(reading, named.id);
    case TargetKind::Tool: {
      RETURN_IF_ERROR(actor.requireAllTenants());
      const Strings tools = live ? everyToolName(*live) : Strings();
      if (off || contains(tools, named.id)) return IncidentTarget{named.kind, named.id, named.id};
      return fail(Code::NotFound, "No tool {} is published. {}", inQuotes(named.id),
                  suggestion(named.id, tools));
    }
    case TargetKind::Everything:
      break;
  }
  RETURN_IF_ERROR(actor.requireAllTenants());
  return IncidentTarget::everything();
}

AuditRecord incidentRecord(const IncidentTarget& target, std::string_view verb) {
  return {.event = fmt::format("{}-{}", nameOf(target.kind), verb),
          .tool = target.kind == TargetKind::Tool ? target.id : "",
          .tenant = target.tenant,
          .user = target.user,
          .client = target.kind == TargetKind::Client || target.kind == TargetKind::Connection
                        ? target.name
                        : ""};
}

Status addSwitch(Transaction& writing, const Actor& actor, const IncidentTarget& target) {
  if (target.kind == TargetKind::Tenant) {
    if (actor.user && actor.user->tenant == target.id)
      return fail(Code::NotAllowed, "Your own account is in that tenant. Use a one-time link.");
    RETURN_IF_ERROR(setTenantEnabled(writing, target.id, false));
  }
  if (target.kind == TargetKind::Tenant || target.kind == TargetKind::User)
    RETURN_IF_ERROR(endPageSessions(writing, actor, target));
  RETURN_IF_ERROR(actor.audit(writing, incidentRecord(target, "disable")));
  return writing.enqueue(
      "INSERT INTO switches VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (kind, target) "
      "DO UPDATE SET reason = $7, turned_by = $8, by_tenant_admin = $9",
      {nameOf(target.kind), target.id, target.name, target.tenant, target.user, actor.now(),
       actor.reason, actor.by, !actor.reach.isWhole()});
}

Result<Revoked> revokeAndRecord(Transaction& writing, const Actor& actor,
                                const IncidentTarget& target) {
  ASSIGN_OR_RETURN(Revoked revoked, endTokens(writing, actor, target));
  AuditRecord record = incidentRecord(target, "revoke");
  record.rows = revoked.connections;
  RETURN_IF_ERROR(actor.audit(writing, std::move(record)));
  return revoked;
}

Status replaceSigningKeys(Transaction& writing, const Actor& actor) {
  ASSIGN_OR_RETURN(const auto rows,
                   writing.query("SELECT name FROM secrets WHERE name LIKE '% signing'", {}));
  for (const StateRow& row : rows) {
    const std::string jwk = JsonWebKey::generate();
    RETURN_IF_ERROR(JsonWebKey::fromPrivate(jwk));
    RETURN_IF_ERROR(
        writing.execute("UPDATE secrets SET value = $2 WHERE name = $1", {row.text(0), jwk}));
  }
  return actor.audit(writing, {.event = "keys-rotate"});
}

// A publish skips the database of a tenant that is off. The command catches up on that here, but
// lets the tenant in if its database is merely down.
Status catchUpTenantSource(Deployment& deployment, const std::string& id) {
  ASSIGN_OR_RETURN(const PublicationPtr live, deployment.live());
  ASSIGN_OR_RETURN(const Tenant tenant, deployment.read(findTenant, id));
  if (!live || tenant.source.empty()) return {};
  Status prepared = prepareSource(deployment, *live, tenant);
  if (prepared || prepared.error().code == Code::NotAllowed) return prepared;
  deployment.warn(prepared.error().message);
  return {};
}

// Catching up can change the tenant's database, which a page never does.
Status checkMissedNoPublish(Transaction& reading, const std::string& id) {
  ASSIGN_OR_RETURN(const Tenant tenant, findTenant(reading, id));
  ASSIGN_OR_RETURN(const auto off, findSwitch(reading, {TargetKind::Tenant, id}));
  ASSIGN_OR_RETURN(const auto history, listPublications(reading));
  if (tenant.source.empty() || !off || history.empty() || off->since > history.back().time)
    return {};
  return fail(Code::Conflict,
              "There was a publish while {0} was off, so its database must be checked. Run "
              "\"postern tenant enable {0}\".",
              id);
}

// Finds the target, makes `change` and revokes if asked to, all in one transaction.
Result<IncidentOutcome> actOn(Deployment& deployment, const Actor& actor, const TargetId& named,
                              Purpose purpose, bool revokes,
                              const std::function<Status(Transaction&, IncidentOutcome&)>& change) {
  IncidentOutcome outcome;
  Revoked revoked;
  RETURN_IF_ERROR(deployment.write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(outcome.target, findTarget(writing, actor, named, purpose));
    if (change) RETURN_IF_ERROR(change(writing, outcome));
    if (!revokes) return {};
    ASSIGN_OR_RETURN(revoked, revokeAndRecord(writing, actor, outcome.target));
    return {};
  }));
  outcome.connections = revoked.connections;
  tellSources(deployment, revoked, actor.now());
  // A server drops its own node's mirrors when it sees the change.
  if (purpose == Purpose::Switch && named.kind == TargetKind::Tenant && actor.isAtTerminal())
    RETURN_IF_ERROR(dropUnwantedMirrors(deployment));
  return outcome;
}

}  // namespace

Result<IncidentOutcome> turnOff(Deployment& deployment, const Actor& actor, const TargetId& named,
                                bool revokes) {
  return actOn(deployment, actor, named, Purpose::Switch, revokes,
               [&](Transaction& writing, const IncidentOutcome& outcome) {
                 return addSwitch(writing, actor, outcome.target);
               });
}

Result<IncidentOutcome> turnOn(Deployment& deployment, const Actor& actor, const TargetId& named,
                               bool revokes) {
  const bool is_tenant = named.kind == TargetKind::Tenant;
  if (is_tenant && actor.isAtTerminal()) RETURN_IF_ERROR(catchUpTenantSource(deployment, named.id));
  const auto remove_switch = [&](Transaction& writing, IncidentOutcome& outcome) -> Status {
    if (is_tenant) {
      if (!actor.isAtTerminal()) RETURN_IF_ERROR(checkMissedNoPublish(writing, named.id));
      RETURN_IF_ERROR(setTenantEnabled(writing, named.id, true));
    }
    ASSIGN_OR_RETURN(const int64_t removed,
                     writing.execute("DELETE FROM switches WHERE kind = $1 AND target = $2",
                                     {nameOf(named.kind), outcome.target.id}));
    outcome.was_off = removed > 0;
    return actor.audit(writing, incidentRecord(outcome.target, "enable"));
  };
  return actOn(deployment, actor, named, Purpose::Switch, revokes, remove_switch);
}

Result<IncidentOutcome> revokeTokens(Deployment& deployment, const Actor& actor,
                                     const TargetId& named) {
  return actOn(deployment, actor, named, Purpose::Revoke, true, nullptr);
}

Result<IncidentOutcome> rotateSigningKeys(Deployment& deployment, const Actor& actor,
                                          bool revokes) {
  return actOn(deployment, actor, {TargetKind::Everything}, Purpose::Revoke, revokes,
               [&](Transaction& writing, const IncidentOutcome& /*outcome*/) {
                 return replaceSigningKeys(writing, actor);
               });
}

Result<Revoked> lockDown(Transaction& writing, const Actor& actor) {
  RETURN_IF_ERROR(actor.requireTerminal());
  RETURN_IF_ERROR(replaceSigningKeys(writing, actor));
  RETURN_IF_ERROR(addSwitch(writing, actor, IncidentTarget::everything()));
  return revokeAndRecord(writing, actor, IncidentTarget::everything());
}

}  // namespace postern
