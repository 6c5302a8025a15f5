#include "identity/federation/outside_connections.h"

#include "audit/chain.h"
#include "base/crypto.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/federation/claims.h"
#include "identity/federation/outside_people.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

constexpr int64_t kMostNewConnectionsInADay = 200;
// A verified token is cached for at most this long, so that a key which the issuer withdraws soon
// stops working.
constexpr std::chrono::minutes kLongestOutsideCaching{1};

Result<std::vector<OutsideConnection>> selectOutsideConnections(Transaction& reading,
                                                                const std::string& clause,
                                                                Parameters parameters) {
  const auto connection_in = [](const StateRow& row) -> OutsideConnection {
    return {row.text(0),         row.text(1),         row.text(2),         row.text(3),
            row.text(4),         row.integer(5) != 0, row.integer(6),      row.time(7),
            row.integer(8) != 0, row.time(9),         row.integer(10) != 0};
  };
  return reading.queryAs(connection_in,
                         "SELECT id, client, session_id, client_name, redirect_uri, "
                         "writes, epoch, created_at, disconnected, ended_at, withdrawn "
                         "FROM outside_connections " +
                             clause,
                         parameters);
}

Result<std::optional<OutsideConnection>> findOutsideConnection(Transaction& reading,
                                                               const std::string& account,
                                                               const std::string& id) {
  return firstOf(
      selectOutsideConnections(reading, "WHERE id = $1 AND account = $2", {id, account}));
}

Result<OutsideConnection> ownOutsideConnection(Transaction& reading, const Session& session,
                                               const std::string& id) {
  // The id comes from a form, and the store takes nothing but text.
  ASSIGN_OR_RETURN(auto connection,
                   findOutsideConnection(reading, session.account, decodeBase64(id) ? id : ""));
  if (!connection) return fail(Code::NotFound, "You have no such connection.");
  return std::move(*connection);
}

std::string outsideConnectionId(const std::string& account, const std::string& client,
                                const std::string& session) {
  return base64Url(sha256(toJson(Strings{account, client, session})));
}

Status storeOutsideConnection(Transaction& writing, const std::string& account,
                              const OutsideConnection& one) {
  return writing.run(
      "INSERT INTO outside_connections (id, account, client, session_id, client_name, "
      "redirect_uri, writes, epoch, created_at, disconnected, ended_at, withdrawn) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 0, 0, 0) ON CONFLICT (id) DO UPDATE SET "
      "client_name = $5, redirect_uri = $6, writes = $7, epoch = $8, created_at = $9, "
      "disconnected = 0, withdrawn = 0",
      {one.id, account, one.client, one.session, one.client_name, one.redirect_uri, one.writes,
       one.epoch, one.created_at});
}

void applyConnection(const OutsideConnection& connection, bool writes, const Site& site,
                     Caller& caller) {
  caller.auth = "oauth";
  caller.client = connection.client;
  caller.client_name = connection.client_name;
  caller.host = hostOfConnection(connection.client, connection.redirect_uri);
  caller.scope = writes ? site.allScopes() : site.readScope();
  caller.audience = site.provider().audience.empty() ? site.audience() : site.provider().audience;
}

Status auditOutsideConnection(Transaction& writing, std::string event, Caller caller,
                              const OutsideConnection& connection, const Site& site, Time now) {
  applyConnection(connection, connection.writes, site, caller);
  AuditRecord record{.event = std::move(event), .time = now, .surface = site.surface};
  record.setCaller(caller);
  return appendAudit(writing, record);
}

// Returns when all of the person's connections were last ended at once, by an admin or a publish.
Result<Time> lastGeneralEnd(Transaction& reading, const std::string& account, const Site& site) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT (SELECT removed_at FROM outside_people WHERE account = $1), "
                       "(SELECT published_at FROM publications WHERE number = $2 AND number > 1), "
                       "(SELECT revoked_at FROM tenants WHERE id = "
                       "(SELECT tenant FROM outside_people WHERE account = $1))",
                       {account, site.epoch}));
  return std::max({row.value().time(0), row->time(1), row->time(2)});
}

// Returns whether a new connection needs the person's approval on Postern's page. Supabase accepts
// an assistant's own token for consent, so an assistant could approve itself again, as any client.
// Once one of the person's connections has ended, Supabase's consent is therefore not enough.
Result<bool> needsApproval(Transaction& reading, const std::string& account, const Site& site) {
  if (site.provider().approved_only) return true;
  if (!site.provider().isSupabase()) return false;
  return reading.hasRow(
      "SELECT 1 FROM outside_connections WHERE account = $1 AND "
      "(ended_at > 0 OR epoch NOT IN (0, $2)) LIMIT 1",
      {account, site.epoch});
}

// Returns whether the token's session began before a disconnect or a change of surface. That can be
// so even if Postern has never seen the session.
bool beganBeforeAnEnd(const OutsideToken& token, const std::vector<OutsideConnection>& earlier,
                      Time general_end, const Site& site) {
  Time end = general_end;
  bool any_ended = false;
  bool consent_ended = false;
  for (const OutsideConnection& one : earlier) {
    end = std::max(end, one.ended_at);
    any_ended |= !one.isActive(site);
    consent_ended |= !one.isActive(site) && one.session.empty();
    // The ended connection had no session id, so this token may come from the same grant.
    if (one.session.empty() && !one.isConsent() && one.epoch != 0 && !one.isActive(site))
      return true;
  }
  if (any_ended && token.session.empty()) return true;
  // Tokens give times in whole seconds. A token from the very second of the end passes, unless its
  // consent has ended.
  const Time began = any_ended ? token.signed_in_by : token.granted_by;
  return consent_ended ? began <= end : began < std::chrono::floor<std::chrono::seconds>(end);
}

Result<OutsideConnection> openOutsideConnection(Transaction& writing, const OutsidePerson& person,
                                                const Caller& caller, const OutsideToken& token,
                                                const Site& site, Time now) {
  const std::string& account = person.account;
  ASSIGN_OR_RETURN(const auto recent, writing.queryOne("SELECT count(*) FROM outside_connections "
                                                       "WHERE account = $1 AND created_at > $2",
                                                       {account, now - std::chrono::days(1)}));
  if (recent.value().integer(0) >= kMostNewConnectionsInADay) {
    return fail(Code::AuthInvalid, "You have made too many connections today.");
  }
  ASSIGN_OR_RETURN(const auto earlier,
                   selectOutsideConnections(writing, "WHERE account = $1 AND client = $2",
                                            {account, token.client}));
  OutsideConnection connection{.id = outsideConnectionId(account, token.client, token.session),
                               .client = token.client,
                               .session = token.session,
                               .client_name = token.client,
                               .writes = token.writes,
                               .created_at = now};
  bool is_approved = false;
  for (const OutsideConnection& consent : earlier) {
    if (!consent.isConsent()) continue;
    is_approved = consent.isActive(site);
    connection.client_name = consent.client_name;
    connection.redirect_uri = consent.redirect_uri;
    connection.writes = is_approved && consent.writes;
  }
  ASSIGN_OR_RETURN(const Time general_end, lastGeneralEnd(writing, account, site));
  ASSIGN_OR_RETURN(const bool needs_approval, needsApproval(writing, account, site));
  if ((is_approved || !needs_approval) && !beganBeforeAnEnd(token, earlier, general_end, site)) {
    connection.epoch = site.epoch;
    RETURN_IF_ERROR(auditOutsideConnection(writing, "connect", caller, connection, site, now));
  }
  RETURN_IF_ERROR(storeOutsideConnection(writing, account, connection));
  return connection;
}

// A client can ask the issuer for more scope later, and /connect must not call it read-only.
Status markAsWriting(Transaction& writing, const std::string& id) {
  return writing.run("UPDATE outside_connections SET writes = 1 WHERE id = $1 AND writes = 0",
                     {id});
}

Failure outsideConnectionEnded(const Site& site) {
  if (site.provider().isSupabase()) {
    return fail(Code::AuthInvalid,
                "This connection was ended, or the tools have changed. A refresh does not restore "
                "it: sign the assistant out, and connect again.");
  }
  return fail(Code::AuthInvalid,
              "This connection is not approved for the tools now on offer, and a refresh does not "
              "change that. Allow it at {}/connect.",
              site.origin);
}

}  // namespace

Result<Caller> admitOutsideToken(AuthContext& context, std::string_view bearer, const Site& site,
                                 NetworkWait network_wait) {
  ASSIGN_OR_RETURN(const OutsideToken token,
                   readAssistantToken(context, bearer, site, network_wait));
  ASSIGN_OR_RETURN(const OutsidePerson person, outsidePersonOf(token.claims, site.provider()));
  RETURN_IF_ERROR(checkClaimedRole(token.claims, site.provider(), site.roles));
  const std::string id = outsideConnectionId(person.account, token.client, token.session);
  const Time now = context.clock.now();
  Caller caller;
  std::optional<OutsideConnection> connection;
  bool needs_write = false;
  const auto read_state = [&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(caller, outsideCaller(reading, person));
    ASSIGN_OR_RETURN(connection, findOutsideConnection(reading, person.account, id));
    ASSIGN_OR_RETURN(const bool is_known, isRemembered(reading, person));
    needs_write = !connection || (connection->isActive(site) &&
                                  (!is_known || (token.writes && !connection->writes)));
    return {};
  };
  const auto write_state = [&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(read_state(writing));
    if (!needs_write) return {};
    RETURN_IF_ERROR(rememberPerson(writing, person));
    if (connection) return token.writes ? markAsWriting(writing, id) : Status();
    ASSIGN_OR_RETURN(connection, openOutsideConnection(writing, person, caller, token, site, now));
    return {};
  };
  RETURN_IF_ERROR(context.store.read(read_state));
  if (needs_write) RETURN_IF_ERROR(context.store.write(write_state));
  if (!connection || !connection->isActive(site)) return outsideConnectionEnded(site);
  RETURN_IF_ERROR(context.store.read([&](Transaction& reading) {
    return checkTenantHosts(reading, caller.tenant.id,
                            {connection->client, connection->redirect_uri}, site,
                            Code::AuthInvalid);
  }));

  // Supabase has no scope for writing, so there the consent page decides.
  applyConnection(*connection, site.provider().isSupabase() ? connection->writes : token.writes,
                  site, caller);
  caller.expires_at = std::min(token.expires_at, now + kLongestOutsideCaching);
  return caller;
}

Result<std::vector<OutsideConnection>> listOutsideConnections(Transaction& reading,
                                                              const std::string& account) {
  return selectOutsideConnections(reading, "WHERE account = $1 ORDER BY created_at DESC, id",
                                  {account});
}

Result<std::string> disconnectOutside(Transaction& writing, const Session& session,
                                      const std::string& id, const Site& site, Time now) {
  ASSIGN_OR_RETURN(const auto connection, ownOutsideConnection(writing, session, id));
  const bool whole_client = site.provider().isSupabase();
  RETURN_IF_ERROR(
      writing.execute(fmt::format("UPDATE outside_connections SET disconnected = 1, ended_at = $3 "
                                  "WHERE account = $1 AND {} = $2",
                                  whole_client ? "client" : "id"),
                      {session.account, whole_client ? connection.client : id, now}));
  RETURN_IF_ERROR(
      auditOutsideConnection(writing, "disconnect", session.caller, connection, site, now));
  return connection.client;
}

Status allowOutsideConnection(Transaction& writing, const Session& session, const std::string& id,
                              const Site& site, Time now) {
  ASSIGN_OR_RETURN(OutsideConnection connection, ownOutsideConnection(writing, session, id));
  connection.epoch = site.epoch;
  RETURN_IF_ERROR(storeOutsideConnection(writing, session.account, connection));
  return auditOutsideConnection(writing, "consent", session.caller, connection, site, now);
}

Status recordOutsideConsent(Transaction& writing, const Session& session, OutsideConnection asked,
                            bool approved, const Site& site, Time now) {
  if (approved) {
    asked.id = outsideConnectionId(session.account, asked.client, "");
    asked.epoch = site.epoch;
    asked.created_at = now;
    RETURN_IF_ERROR(storeOutsideConnection(writing, session.account, asked));
    RETURN_IF_ERROR(writing.execute(
        "UPDATE outside_connections SET writes = $3 WHERE account = $1 AND client = $2",
        {session.account, asked.client, asked.writes}));
  }
  return auditOutsideConnection(writing, approved ? "consent" : "denial", session.caller, asked,
                                site, now);
}

Status markWithdrawn(Transaction& writing, const std::string& account, const std::string& client,
                     Time now) {
  return writing.run(
      "UPDATE outside_connections SET withdrawn = 1, disconnected = 1, ended_at = $3 "
      "WHERE account = $1 AND client = $2",
      {account, client, now});
}

}  // namespace postern
