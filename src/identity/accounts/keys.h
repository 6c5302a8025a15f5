#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "identity/oauth/jose.h"
#include "state/store.h"

// Makes, hashes and seals secrets, and keeps track of those that work only once.

namespace postern {

// A secret's prefix names its kind, for people and for secret scanners.
constexpr std::string_view kAccessKeyPrefix = "pst_user_";
constexpr std::string_view kApiKeyPrefix = "pst_api_";
constexpr std::string_view kClientSecretPrefix = "pst_secret_";
constexpr std::string_view kCodePrefix = "pst_code_";
constexpr std::string_view kRefreshTokenPrefix = "pst_refresh_";
constexpr size_t kSecretBytes = 24;

std::string newSecret(std::string_view prefix);

/// Returns the hash that is stored in place of a secret. Secrets are random, so a fast hash is
/// enough, and the timing of a look-up by hash does not help to guess one.
std::string secretHash(std::string_view secret);
bool matchesHash(std::string_view secret, std::string_view hash);

/// Decodes unpadded base64url and refuses other spellings, so that altered text never decodes to
/// the same bytes.
std::optional<std::string> decodeBase64Url(std::string_view text);

/// These encrypt and decrypt as `seal` and `unseal` do, in base64url for URLs and forms.
std::string sealText(std::string_view key, std::string_view plain, std::string_view purpose);
std::optional<std::string> unsealText(std::string_view key, std::string_view text,
                                      std::string_view purpose);

/// Marks a single-use value as used, and says whether this was its first use.
Result<bool> spendOnce(Transaction& writing, std::string_view value, Time expires_at);
Result<bool> isSpent(Transaction& reading, std::string_view value);

/// The name of the key that signs Postern's requests to the application's handlers.
constexpr const char* kHandlerKeyName = "handler signing";

/// A private key that is kept in the state, and is reloaded when it is rotated. It is thread-safe.
/// Calls block, and must be made outside a transaction.
class RotatingKey {
 public:
  /// `name` must end in " signing", which is how rotateSigningKeys finds it.
  RotatingKey(Store& store, std::string name) : store_(store), name_(std::move(name)) {}

  /// Returns the key, and creates it on first use. It is read again only when the store's revision
  /// has changed.
  Result<JsonWebKey> current() const;

 private:
  Store& store_;
  const std::string name_;
  mutable std::mutex mutex_;
  mutable int64_t revision_ = 0;
  mutable std::string jwk_;
  mutable JsonWebKey key_;
};

}  // namespace postern
