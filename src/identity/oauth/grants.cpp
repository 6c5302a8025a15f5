#include "identity/oauth/grants.h"

#include "audit/chain.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/oauth/protocol.h"

namespace postern {
namespace {

constexpr int64_t kMostGrantsPerPerson = 200;

Result<std::vector<Grant>> selectGrants(Transaction& reading, const std::string& clause,
                                        Parameters parameters) {
  const auto grant_in = [](const StateRow& row) -> Grant {
    return {row.text(0),  row.text(1),       row.text(2),  row.text(3),    row.text(4),
            row.text(5),  row.text(6),       row.text(7),  row.integer(8), row.text(9),
            row.time(10), row.timeIfSet(11), row.time(12), row.time(13),   row.integer(14) != 0};
  };
  return reading.queryAs(grant_in,
                         "SELECT id, account, client, client_name, host, redirect_uri, "
                         "scope, audience, epoch, code_challenge, created_at, renewed_at, "
                         "expires_at, ends_at, write_withheld FROM grants " +
                             clause,
                         parameters);
}

void applyGrant(const Grant& grant, Caller& caller) {
  caller.auth = "oauth";
  caller.client = grant.client;
  caller.client_name = grant.client_name;
  caller.host = grant.host;
  caller.scope = grant.scope;
  caller.write_withheld = grant.write_withheld;
  caller.audience = grant.audience;
}

}  // namespace

bool Grant::fits(const Site& site) const {
  return epoch == site.epoch && isOwnUrl(site, audience, site.settings.mcp_path);
}

Status addGrant(Transaction& writing, const Grant& grant, std::string_view code) {
  RETURN_IF_ERROR(writing.execute(
      "DELETE FROM grants WHERE account = $1 AND id NOT IN (SELECT id FROM grants WHERE "
      "account = $1 ORDER BY coalesce(renewed_at, created_at) DESC LIMIT $2)",
      {grant.account, kMostGrantsPerPerson - 1}));
  return writing.run(
      "INSERT INTO grants (id, account, client, client_name, host, redirect_uri, scope, audience, "
      "epoch, code_hash, code_challenge, created_at, expires_at, ends_at, write_withheld) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
      {grant.id, grant.account, grant.client, grant.client_name, grant.host, grant.redirect_uri,
       grant.scope, grant.audience, grant.epoch, secretHash(code), grant.code_challenge,
       grant.created_at, grant.expires_at, grant.ends_at, int64_t(grant.write_withheld)});
}

Result<std::optional<Grant>> findGrant(Transaction& reading, const std::string& id) {
  return firstOf(selectGrants(reading, "WHERE id = $1", {id}));
}

Result<std::optional<Grant>> findGrantByCode(Transaction& reading, std::string_view code) {
  return firstOf(selectGrants(reading, "WHERE code_hash = $1", {secretHash(code)}));
}

Result<std::optional<Caller>> activeGrant(Transaction& reading, const Grant& grant,
                                          const Site& site, Time now, Code refusal) {
  if (now >= grant.expires_at || !grant.fits(site)) return std::nullopt;
  ASSIGN_OR_RETURN(auto caller, activeUser(reading, grant.account));
  if (!caller) return std::nullopt;
  RETURN_IF_ERROR(checkTenantHosts(reading, caller->tenant.id, {grant.client, grant.redirect_uri},
                                   site, refusal));
  applyGrant(grant, *caller);
  return caller;
}

Status auditGrant(Transaction& writing, std::string event, const Grant& grant, const Site& site,
                  Time now, std::optional<Code> refusal) {
  // activeUser would not do here, because a grant of a disabled tenant can still be revoked.
  ASSIGN_OR_RETURN(
      const auto owner,
      writing.queryOne("SELECT tenant, id FROM users WHERE account = $1", {grant.account}));
  Caller caller;
  applyGrant(grant, caller);
  AuditRecord record{.event = std::move(event), .time = now, .surface = site.surface};
  record.setCaller(caller);
  if (owner) {
    record.tenant = owner->text(0);
    record.user = owner->text(1);
  }
  if (refusal) record.setRefusal(*refusal);
  return appendAudit(writing, record);
}

Status endGrant(Transaction& writing, std::string event, const Grant& grant, const Site& site,
                Time now, std::optional<Code> refusal) {
  RETURN_IF_ERROR(writing.execute("DELETE FROM grants WHERE id = $1", {grant.id}));
  return auditGrant(writing, std::move(event), grant, site, now, refusal);
}

Result<std::vector<Grant>> listConnections(Transaction& reading, const std::string& account,
                                           Time now) {
  return selectGrants(reading,
                      "WHERE account = $1 AND expires_at > $2 ORDER BY created_at DESC, id",
                      {account, now});
}

Status disconnect(Transaction& writing, const std::string& account, const std::string& grant_id,
                  const Site& site, Time now) {
  ASSIGN_OR_RETURN(const auto grant, findGrant(writing, grant_id));
  if (!grant || grant->account != account) {
    return fail(Code::NotFound, "You have no such connection. It may have ended already.");
  }
  return endGrant(writing, "disconnect", *grant, site, now);
}

}  // namespace postern
