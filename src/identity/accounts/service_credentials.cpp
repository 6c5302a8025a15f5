// Stores API keys and pre-registered clients, the credentials that have a tenant and no user.

#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/oauth/clients.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

constexpr size_t kPublicIdBytes = 6;

Result<std::optional<Caller>> serviceCaller(Transaction& reading, const std::string& tenant_id,
                                            std::string_view kind, const std::string& id) {
  ASSIGN_OR_RETURN(auto tenant, activeTenant(reading, tenant_id));
  if (!tenant) return std::nullopt;
  return Caller{
      .tenant = std::move(*tenant), .subject = fmt::format("{}:{}", kind, id), .client = id};
}

}  // namespace

// An API key is its prefix, the digits of its public id, "_" and a secret.
std::string apiKeyId(std::string_view key) {
  if (!key.starts_with(kApiKeyPrefix)) return {};
  return "key_" + std::string(key.substr(kApiKeyPrefix.size(), 2 * kPublicIdBytes));
}

Result<std::string> addApiKey(Transaction& writing, const std::string& tenant,
                              const std::string& name, Time now) {
  RETURN_IF_ERROR(checkLabel("A key's name", name));
  RETURN_IF_ERROR(findTenant(writing, tenant));
  std::string key = newSecret(std::string(kApiKeyPrefix) + hex(randomBytes(kPublicIdBytes)) + "_");
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO api_keys (id, tenant, name, key_hash, created_at) VALUES ($1, $2, $3, $4, $5)",
      {apiKeyId(key), tenant, name, secretHash(key), now}));
  return key;
}

Result<std::vector<ServiceCredential>> listApiKeys(Transaction& reading) {
  const auto key_in = [](const StateRow& row) {
    return ServiceCredential{row.text(0), row.text(1), row.text(2), row.time(3)};
  };
  return reading.queryAs(
      key_in, "SELECT id, tenant, name, created_at FROM api_keys ORDER BY created_at, id", {});
}

Status removeApiKey(Transaction& writing, const std::string& id_or_key) {
  const std::string_view given = trim(id_or_key);
  ASSIGN_OR_RETURN(const int64_t removed,
                   writing.execute("DELETE FROM api_keys WHERE id = $1 OR key_hash = $2",
                                   {given, secretHash(given)}));
  if (removed > 0) return {};
  return fail(Code::NotFound, "There is no such API key. `postern key list` shows their ids.");
}

Result<std::optional<Caller>> activeApiKey(Transaction& reading, std::string_view key) {
  const std::string id = apiKeyId(key);
  if (!isUtf8(id)) return std::nullopt;
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT tenant, key_hash FROM api_keys WHERE id = $1", {id}));
  if (!row || !matchesHash(key, row->text(1))) return std::nullopt;
  return serviceCaller(reading, row->text(0), "key", id);
}

Result<ClientSecret> addClient(Transaction& writing, const std::string& tenant,
                               const std::string& name,
                               const std::vector<std::string>& redirect_uris, Time now) {
  RETURN_IF_ERROR(checkLabel("A client's name", name));
  RETURN_IF_ERROR(findTenant(writing, tenant));
  for (const std::string& uri : redirect_uris) {
    if (!isSafeRedirect(uri)) {
      return fail(Code::InvalidArgument, "{} cannot be a redirect URI. {}", inQuotes(uri),
                  kRedirectRule);
    }
  }
  ClientSecret added{newClientId(), newSecret(kClientSecretPrefix)};
  const Json metadata{{"client_name", name}, {"redirect_uris", redirect_uris}};
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO clients (id, tenant, metadata, secret_hash, approved, created_at) "
      "VALUES ($1, $2, $3, $4, 1, $5)",
      {added.client_id, tenant, toJson(metadata), secretHash(added.client_secret), now}));
  return added;
}

Result<std::vector<ServiceCredential>> listClients(Transaction& reading) {
  const auto client_in = [](const StateRow& row) {
    const std::string name = textMember(parseJson(row.text(2)).value_or(Json()), "client_name");
    return ServiceCredential{row.text(0), row.text(1), name, row.time(3)};
  };
  return reading.queryAs(client_in,
                         "SELECT id, tenant, metadata, created_at FROM clients "
                         "WHERE tenant IS NOT NULL ORDER BY created_at, id",
                         {});
}

Status removeClient(Transaction& writing, const std::string& id) {
  ASSIGN_OR_RETURN(const int64_t removed,
                   writing.execute("DELETE FROM clients WHERE id = $1", {id}));
  if (removed == 0) {
    return fail(Code::NotFound, "There is no such client. `postern client list` shows their ids.");
  }
  return writing.run("DELETE FROM grants WHERE client = $1", {id});
}

Result<std::optional<Caller>> activeClient(Transaction& reading, const std::string& id) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT tenant FROM clients WHERE id = $1 AND tenant IS NOT NULL", {id}));
  if (!row) return std::nullopt;
  return serviceCaller(reading, row->text(0), "client", id);
}

}  // namespace postern
