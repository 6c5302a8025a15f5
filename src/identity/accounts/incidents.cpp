#include "identity/accounts/incidents.h"

#include <set>

#include "audit/chain.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/accounts/labels.h"
#include "identity/oauth/access_tokens.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

AuditRecord incidentRecord(const IncidentTarget& target, std::string_view verb) {
  return {.event = fmt::format("{}-{}", target.kind, verb),
          .tool = target.kind == "tool" ? target.id : "",
          .tenant = target.tenant,
          .user = target.user,
          .client = target.kind == "client"       ? target.id
                    : target.kind == "connection" ? target.name
                                                  : ""};
}

// Each client that is known here, with each of its hosts. With an `id`, only that one.
Result<std::set<std::pair<std::string, std::string>>> knownClients(Transaction& reading,
                                                                   const std::string& id) {
  std::set<std::pair<std::string, std::string>> known;
  const auto add = [&](const std::string& client, const std::string& redirect) {
    known.emplace(client, hostOfConnection(client, redirect));
  };
  ASSIGN_OR_RETURN(
      const auto used,
      reading.query("SELECT client, redirect_uri FROM grants WHERE $1 IN ('', client) UNION "
                    "SELECT client, redirect_uri FROM outside_connections WHERE $1 IN ('', client) "
                    "UNION SELECT id, '' FROM api_keys WHERE $1 IN ('', id)",
                    {id}));
  for (const StateRow& row : used) add(row.text(0), row.text(1));
  ASSIGN_OR_RETURN(const auto registered,
                   reading.query("SELECT id, metadata FROM clients WHERE $1 IN ('', id)", {id}));
  for (const StateRow& row : registered) {
    add(row.text(0), "");
    const Json metadata = parseJson(row.text(1)).value_or(Json());
    for (const Json& uri : member(metadata, "redirect_uris"))
      add(row.text(0), uri.get<std::string>());
  }
  if (!id.empty()) add(id, "");
  return known;
}

// What a target means among the rows of `c`, which belong to the people in `p`. $1 is its id.
std::string reachOf(const IncidentTarget& target) {
  if (target.kind == "tenant") return "p.tenant = $1";
  if (target.kind == "user") return "p.account = $1";
  if (target.kind == "connection") return "c.id = $1";
  return target.kind == "everything" ? "$1 = ''" : "$1 <> ''";
}

bool isOfClient(const IncidentTarget& target, const std::string& client,
                const std::string& redirect) {
  return target.kind != "client" || target.id == client ||
         target.id == hostOfConnection(client, redirect);
}

Status endPageSessions(Transaction& writing, const IncidentTarget& target, const AdminAct& act) {
  if (target.kind == "client" || target.kind == "connection") return {};
  const std::string spared = secretHash(act.own_cookie);
  for (const auto& [sessions, people] :
       {std::pair("sessions", "users"), std::pair("outside_sessions", "outside_people")}) {
    RETURN_IF_ERROR(
        writing.execute(fmt::format("DELETE FROM {} WHERE cookie_hash <> $2 AND account "
                                    "IN (SELECT account FROM {} p WHERE {})",
                                    sessions, people, reachOf(target)),
                        {target.id, spared}));
  }
  if (target.kind == "user") return {};
  return writing.enqueue("DELETE FROM admin_passes WHERE secret_hash <> $2 AND $1 IN ('', tenant)",
                         {target.id, spared});
}

Status revokeGrants(Transaction& writing, const IncidentTarget& target, Revoked& revoked) {
  ASSIGN_OR_RETURN(const auto rows,
                   writing.query("SELECT c.id, client, redirect_uri FROM grants c JOIN users p ON "
                                 "p.account = c.account WHERE " +
                                     reachOf(target),
                                 {target.id}));
  for (const StateRow& row : rows) {
    if (!isOfClient(target, row.text(1), row.text(2))) continue;
    RETURN_IF_ERROR(writing.enqueue("DELETE FROM grants WHERE id = $1", {row.text(0)}));
    ++revoked.connections;
  }
  return {};
}

Status revokeOutsideTokens(Transaction& writing, const IncidentTarget& target, Time now,
                           Revoked& revoked) {
  ASSIGN_OR_RETURN(const auto rows,
                   writing.query("SELECT c.id, client, redirect_uri, p.tenant, p.id FROM "
                                 "outside_connections c JOIN outside_people p ON p.account = "
                                 "c.account WHERE disconnected = 0 AND " +
                                     reachOf(target),
                                 {target.id}));
  for (const StateRow& row : rows) {
    if (!isOfClient(target, row.text(1), row.text(2))) continue;
    RETURN_IF_ERROR(writing.enqueue(
        "UPDATE outside_connections SET disconnected = 1, ended_at = $2 WHERE id = $1",
        {row.text(0), now}));
    ++revoked.connections;
    revoked.outsiders.push_back({row.text(3), row.text(4), row.text(1)});
  }
  // For tokens that were never shown here. They tell whole seconds, so this second's end too.
  const Time end = now + std::chrono::seconds(1);
  if (target.kind == "user")
    return writing.enqueue("UPDATE outside_people SET removed_at = $2 WHERE account = $1",
                           {target.id, end});
  if (target.kind != "tenant" && target.kind != "everything") return {};
  return writing.enqueue("UPDATE tenants SET revoked_at = $2 WHERE $1 IN ('', id)",
                         {target.id, end});
}

Status revokeServiceTokens(Transaction& writing, const IncidentTarget& target, Time now) {
  ASSIGN_OR_RETURN(const auto clients, listClients(writing));
  for (const ServiceCredential& client : clients) {
    if (target.kind == "everything" || (target.kind == "tenant" && target.id == client.tenant) ||
        (target.kind == "client" && target.id == client.id))
      RETURN_IF_ERROR(revokeClientTokens(writing, client.id, now));
  }
  return {};
}

}  // namespace

Status AdminAct::audit(Transaction& writing, AuditRecord record) const {
  RETURN_IF_ERROR(checkLabel("A reason", reason));
  record.time = now;
  record.auth = auth;
  record.by = by;
  record.reason = reason;
  return appendAudit(writing, record);
}

Result<IncidentTarget> IncidentTarget::ofTool(const std::string& name, const Strings& tools) {
  if (contains(tools, name)) return IncidentTarget{"tool", name, name};
  return fail(Code::NotFound, "No tool {} is published. {}", inQuotes(name),
              suggestion(name, tools));
}

Result<IncidentTarget> IncidentTarget::ofClient(Transaction& reading,
                                                const std::string& id_or_host) {
  RETURN_IF_ERROR(checkLabel("A client", id_or_host));
  ASSIGN_OR_RETURN(const auto known, knownClients(reading, ""));
  ASSIGN_OR_RETURN(const auto off,
                   reading.queryOne("SELECT 1 FROM switches WHERE kind = 'client' AND target = $1",
                                    {id_or_host}));
  const bool is_known = std::ranges::any_of(
      known, [&](const auto& one) { return one.first == id_or_host || one.second == id_or_host; });
  if (!id_or_host.empty() && (is_known || off || id_or_host.starts_with("https://")))
    return IncidentTarget{"client", id_or_host, id_or_host};
  return fail(Code::NotFound,
              "No client, API key or host goes by {}. Give the \"client\" or \"host\" of a record "
              "in the trail.",
              inQuotes(id_or_host));
}

Result<Strings> hostsOfClient(Transaction& reading, const std::string& client) {
  Strings hosts;
  if (client.empty()) return hosts;
  ASSIGN_OR_RETURN(const auto known, knownClients(reading, client));
  for (const auto& [id, host] : known) hosts.push_back(host);
  return hosts;
}

Result<std::vector<SwitchRecord>> listSwitches(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows,
                   reading.query("SELECT kind, target, name, tenant, user_id, since, reason, "
                                 "turned_by, by_tenant_admin FROM switches ORDER BY since, name",
                                 {}));
  std::vector<SwitchRecord> switches;
  for (const StateRow& row : rows) {
    switches.push_back({{row.text(0), row.text(1), row.text(2), row.text(3), row.text(4)},
                        row.time(5),
                        row.text(6),
                        row.text(7),
                        row.integer(8) != 0});
  }
  return switches;
}

Status turnOff(Transaction& writing, const IncidentTarget& target, const AdminAct& act) {
  if (target.kind == "tenant") RETURN_IF_ERROR(setTenantEnabled(writing, target.id, false));
  if (target.kind == "tenant" || target.kind == "user")
    RETURN_IF_ERROR(endPageSessions(writing, target, act));
  RETURN_IF_ERROR(act.audit(writing, incidentRecord(target, "disable")));
  return writing.enqueue(
      "INSERT INTO switches VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (kind, target) "
      "DO UPDATE SET reason = $7, turned_by = $8, by_tenant_admin = $9",
      {target.kind, target.id, target.name, target.tenant, target.user, act.now, act.reason, act.by,
       act.by_tenant_admin});
}

Result<bool> turnOn(Transaction& writing, const IncidentTarget& target, const AdminAct& act) {
  if (target.kind == "tenant") RETURN_IF_ERROR(setTenantEnabled(writing, target.id, true));
  ASSIGN_OR_RETURN(const int64_t removed,
                   writing.execute("DELETE FROM switches WHERE kind = $1 AND target = $2",
                                   {target.kind, target.id}));
  RETURN_IF_ERROR(act.audit(writing, incidentRecord(target, "enable")));
  return removed > 0;
}

Result<Revoked> revokeTokens(Transaction& writing, const IncidentTarget& target,
                             const AdminAct& act) {
  if (target.kind == "tool") return fail(Code::BadRequest, "A tool has no tokens to revoke.");
  if (target.kind == "tenant") RETURN_IF_ERROR(findTenant(writing, target.id));
  Revoked revoked;
  RETURN_IF_ERROR(revokeGrants(writing, target, revoked));
  RETURN_IF_ERROR(revokeOutsideTokens(writing, target, act.now, revoked));
  RETURN_IF_ERROR(revokeServiceTokens(writing, target, act.now));
  RETURN_IF_ERROR(endPageSessions(writing, target, act));
  AuditRecord record = incidentRecord(target, "revoke");
  record.rows = revoked.connections;
  RETURN_IF_ERROR(act.audit(writing, std::move(record)));
  return revoked;
}

Status rotateSigningKeys(Transaction& writing, const AdminAct& act) {
  ASSIGN_OR_RETURN(const auto rows,
                   writing.query("SELECT name FROM secrets WHERE name LIKE '% signing'", {}));
  for (const StateRow& row : rows) {
    const std::string jwk = JsonWebKey::generate();
    RETURN_IF_ERROR(JsonWebKey::fromPrivate(jwk));
    RETURN_IF_ERROR(
        writing.execute("UPDATE secrets SET value = $2 WHERE name = $1", {row.text(0), jwk}));
  }
  return act.audit(writing, {.event = "keys-rotate"});
}

}  // namespace postern
