#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/text.h"

namespace postern {

/// The limit is in bytes. Microsoft Entra ID lists up to 200 groups in a token, which can then
/// exceed 10 KB.
constexpr size_t kLongestJwt = 16'384;

/// A parsed JWT. Nothing in it can be trusted until a key has verified it.
struct Jwt {
  std::string text;
  Json header;
  Json claims;
  size_t signature_size = 0;

  /// Returns a time claim in whole seconds, or nothing if it is absent or out of range.
  std::optional<int64_t> seconds(std::string_view claim) const;
};

/// Parses a compact JWT. It refuses any encoding but the canonical one, and critical extensions.
std::optional<Jwt> parseJwt(std::string_view text);

/// Returns the algorithms that `JsonWebKey::verifies` accepts. None of them is symmetric.
const Strings& signatureAlgorithms();

/// An RSA or elliptic-curve key. Thread-safe.
class JsonWebKey {
 public:
  /// Returns a new private RSA key as JWK text, or an empty text if OpenSSL fails.
  static std::string generate();

  /// Reads what `generate` wrote.
  static Result<JsonWebKey> fromPrivate(const std::string& jwk);

  /// Reads someone else's public key. It returns nothing if the key is weak, malformed or
  /// unsupported.
  static std::optional<JsonWebKey> fromPublic(const Json& jwk);

  /// Returns the public key, with its thumbprint (RFC 7638) as `kid`.
  const Json& publicJwk() const { return public_jwk_; }

  /// Signs the claims with RS256. The key must be private.
  Result<std::string> sign(const std::string& type, const Json& claims) const;

  /// Returns whether the token's algorithm suits this key and its signature is right.
  bool verifies(const Jwt& jwt) const;

 private:
  std::shared_ptr<void> key_;  // A cjose_jwk_t.
  Json public_jwk_;
};

/// Returns whether any signing key of a JWK set (RFC 7517 section 5) verifies the token.
bool verifiedByKeySet(const Jwt& jwt, const Json& key_set);

}  // namespace postern
