#include "identity/accounts/keys.h"

#include "base/crypto.h"

namespace postern {

std::string newSecret(std::string_view prefix) {
  return std::string(prefix) + hex(randomBytes(kSecretBytes));
}

std::string secretHash(std::string_view secret) { return hex(sha256(secret)); }

bool matchesHash(std::string_view secret, std::string_view hash) {
  return constantTimeEquals(secretHash(secret), hash);
}

std::optional<std::string> decodeBase64Url(std::string_view text) {
  if (text.find_first_of("+/=") != std::string_view::npos) return {};
  return decodeBase64(text);
}

std::string sealText(std::string_view key, std::string_view plain, std::string_view purpose) {
  return base64Url(seal(key, plain, purpose));
}

std::optional<std::string> unsealText(std::string_view key, std::string_view text,
                                      std::string_view purpose) {
  const auto sealed = decodeBase64Url(text);
  return sealed ? unseal(key, *sealed, purpose) : std::nullopt;
}

Result<bool> spendOnce(Transaction& writing, std::string_view value, Time expires_at) {
  ASSIGN_OR_RETURN(const int64_t added,
                   writing.execute("INSERT INTO spent_values (value_hash, expires_at) "
                                   "VALUES ($1, $2) ON CONFLICT DO NOTHING",
                                   {secretHash(value), expires_at}));
  return added == 1;
}

Result<bool> isSpent(Transaction& reading, std::string_view value) {
  return reading.hasRow("SELECT 1 FROM spent_values WHERE value_hash = $1", {secretHash(value)});
}

// The revision is read before the key, so the cached key is never older than its revision.
Result<JsonWebKey> RotatingKey::current() const {
  ASSIGN_OR_RETURN(const int64_t revision, store_.revision());
  const std::lock_guard lock(mutex_);
  if (revision == revision_) return key_;
  ASSIGN_OR_RETURN(const auto row,
                   store_.readOne("SELECT value FROM secrets WHERE name = $1", {name_}));
  std::string jwk = row ? row->text(0) : "";
  if (!row) {
    ASSIGN_OR_RETURN(jwk, store_.write([&](Transaction& writing) -> Result<std::string> {
      ASSIGN_OR_RETURN(std::string made, storedSecret(writing, name_, JsonWebKey::generate));
      RETURN_IF_ERROR(JsonWebKey::fromPrivate(made));
      return made;
    }));
  }
  if (jwk != jwk_) {
    ASSIGN_OR_RETURN(key_, JsonWebKey::fromPrivate(jwk));
    jwk_ = std::move(jwk);
  }
  revision_ = revision;
  return key_;
}

}  // namespace postern
