#include "identity/accounts/signing_key.h"

#include "state/secrets.h"

namespace postern {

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
