#include "base/text.h"
#include "identity/accounts/accounts.h"

namespace postern {
namespace {

constexpr size_t kLongestTenantId = 64;
constexpr std::string_view kTenantIdCharacters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";

Result<std::vector<Tenant>> selectTenants(Transaction& reading, const std::string& clause,
                                          Parameters parameters) {
  const auto tenant_in = [](const StateRow& row) {
    return Tenant{.id = row.text(0),
                  .source = row.text(1),
                  .shares_source = !row.isNull(3),
                  .enabled = row.integer(2) != 0};
  };
  return reading.queryAs(tenant_in,
                         "SELECT id, source, enabled, (SELECT 1 FROM tenants other WHERE "
                         "other.source = t.source AND other.id <> t.id LIMIT 1) "
                         "FROM tenants t " +
                             clause,
                         parameters);
}

}  // namespace

Status addTenant(Transaction& writing, const std::string& id, const std::string& source, Time now) {
  if (id.empty() || id.size() > kLongestTenantId ||
      id.find_first_not_of(kTenantIdCharacters) != std::string::npos) {
    return fail(Code::InvalidArgument,
                "{} cannot be a tenant's id. Use 1 to {} of A-Z, a-z, 0-9, \"_\", \".\" and \"-\".",
                inQuotes(id), kLongestTenantId);
  }
  ASSIGN_OR_RETURN(const auto alike, selectTenants(writing, "WHERE lower(id) = lower($1)", {id}));
  if (!alike.empty()) {
    return fail(Code::Conflict, "Tenant {} exists already. Choose another id.",
                inQuotes(alike.front().id));
  }
  return writing.run("INSERT INTO tenants (id, source, enabled, created_at) VALUES ($1, $2, 1, $3)",
                     {id, source, now});
}

Status setTenantEnabled(Transaction& writing, const std::string& id, bool enabled) {
  RETURN_IF_ERROR(findTenant(writing, id));
  RETURN_IF_ERROR(writing.execute("UPDATE tenants SET enabled = $2 WHERE id = $1", {id, enabled}));
  if (enabled) return {};
  return writing.run(
      "DELETE FROM sessions WHERE account IN (SELECT account FROM users WHERE tenant = $1)", {id});
}

Result<Tenant> findTenant(Transaction& reading, const std::string& id) {
  ASSIGN_OR_RETURN(auto found, selectTenants(reading, "WHERE id = $1", {id}));
  if (!found.empty()) return std::move(found.front());
  ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
  Strings ids;
  for (const Tenant& tenant : tenants) ids.push_back(tenant.id);
  return fail(Code::NotFound, "There is no tenant {}. {} `postern tenant add` makes one.",
              inQuotes(id), suggestion(id, ids));
}

Result<std::vector<Tenant>> listTenants(Transaction& reading) {
  return selectTenants(reading, "ORDER BY created_at, id", {});
}

Result<std::optional<Tenant>> activeTenant(Transaction& reading, const std::string& id) {
  return firstOf(selectTenants(reading, "WHERE id = $1 AND enabled = 1", {id}));
}

}  // namespace postern
