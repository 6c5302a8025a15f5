// Dynamic client registration (RFC 7591). Anyone may register, so until a person approves a client
// it is limited in size, in number and in lifetime.

#include "identity/accounts/keys.h"
#include "identity/oauth/clients.h"
#include "identity/oauth/protocol.h"

namespace postern {
namespace {

constexpr size_t kLongestRegistration = 32'768;
constexpr size_t kLongestStoredMetadata = 4'096;
constexpr int64_t kMostUnapprovedClients = 1'000;
constexpr std::chrono::hours kUnapprovedClientLifetime{24};
// This outlasts any grant, so that a client which was unused for months still finds its id valid.
constexpr std::chrono::days kApprovedClientLifetime{365};

Status makeRoomForClient(Transaction& writing) {
  ASSIGN_OR_RETURN(const auto count,
                   writing.query("SELECT count(*) FROM clients WHERE approved = 0", {}));
  const int64_t excess = count.front().integer(0) + 1 - kMostUnapprovedClients;
  if (excess <= 0) return {};
  return writing.run(
      "DELETE FROM clients WHERE id IN "
      "(SELECT id FROM clients WHERE approved = 0 ORDER BY created_at LIMIT $1)",
      {excess});
}

}  // namespace

Result<Response> registerClient(AuthContext& context, const Request& request) {
  const Json offered = request.body.size() <= kLongestRegistration
                           ? parseJson(request.body).value_or(Json())
                           : Json();
  if (!offered.is_object()) {
    return fail(kInvalidClientMetadata, "Send a JSON object of at most {} bytes.",
                kLongestRegistration);
  }
  ASSIGN_OR_RETURN(Json answer, acceptClientMetadata(offered));
  const std::string metadata = toJson(answer);
  if (metadata.size() > kLongestStoredMetadata) {
    return fail(kInvalidClientMetadata, "The redirect URIs and keys must fit in {} bytes.",
                kLongestStoredMetadata);
  }

  const Time now = context.clock.now();
  const std::string id = newClientId();
  answer["client_id"] = id;
  answer["client_id_issued_at"] = unixSeconds(now);
  std::optional<std::string> secret_hash;
  if (textMember(answer, "token_endpoint_auth_method").starts_with("client_secret")) {
    const std::string secret = newSecret(kClientSecretPrefix);
    secret_hash = secretHash(secret);
    answer["client_secret"] = secret;
    answer["client_secret_expires_at"] = 0;
  }
  // The write is buffered, so that a flood of registrations cannot keep the disk syncing.
  RETURN_IF_ERROR(
      context.store.transact(Access::WriteBuffered, [&](Transaction& writing) -> Status {
        RETURN_IF_ERROR(writing.excludeOtherWriters());
        RETURN_IF_ERROR(makeRoomForClient(writing));
        return writing.run(
            "INSERT INTO clients (id, metadata, secret_hash, approved, created_at, expires_at) "
            "VALUES ($1, $2, $3, 0, $4, $5)",
            {id, metadata, secret_hash, now, now + kUnapprovedClientLifetime});
      }));
  return jsonResponse(201, answer);
}

Status keepClient(Transaction& writing, const std::string& id, Time now) {
  ASSIGN_OR_RETURN(const int64_t kept,
                   writing.execute("UPDATE clients SET approved = 1, expires_at = CASE WHEN tenant "
                                   "IS NULL THEN $3 END WHERE id = $1 AND (expires_at IS NULL OR "
                                   "expires_at > $2)",
                                   {id, now, now + kApprovedClientLifetime}));
  if (kept == 0) return fail(kInvalidClient, "This client is no longer registered.");
  return {};
}

}  // namespace postern
