#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/text.h"

namespace postern {

/// In bytes. Microsoft Entra ID lists up to 200 groups in a token, which then passes 10 KB.
constexpr size_t kLongestJwt = 16'384;

/// A JWT in compact form, taken apart. Nothing in it is to be believed until a key verifies it.
struct Jwt {
  std::string text;
  Json header;
  Json claims;
  size_t signature_size = 0;

  /// A time claim in whole seconds; nothing if it is absent or absurd.
  std::optional<int64_t> seconds(std::string_view claim) const;
};

/// Refuses any spelling but the canonical one, and headers with critical extensions.
std::optional<Jwt> parseJwt(std::string_view text);

/// The algorithms that `JsonWebKey::verifies` knows. None is symmetric.
const Strings& signatureAlgorithms();

/// An RSA or elliptic-curve key. Thread-safe.
class JsonWebKey {
 public:
  /// A new private RSA key as JWK text, or empty text if OpenSSL fails.
  static std::string generate();

  /// Reads what `generate` wrote.
  static Result<JsonWebKey> fromPrivate(const std::string& jwk);

  /// Someone else's signing key; nothing if it is weak, malformed or of another kind.
  static std::optional<JsonWebKey> fromPublic(const Json& jwk);

  /// The public half, with its thumbprint (RFC 7638) as `kid`.
  const Json& publicJwk() const { return public_jwk_; }

  /// Signs with RS256. Needs a private key.
  Result<std::string> sign(const std::string& type, const Json& claims) const;

  /// Whether the algorithm suits this key and the signature is right.
  bool verifies(const Jwt& jwt) const;

 private:
  std::shared_ptr<void> key_;  // A cjose_jwk_t.
  Json public_jwk_;
};

/// Whether any signing key of a JWK set (RFC 7517 section 5) verifies the token.
bool verifiedByKeySet(const Jwt& jwt, const Json& key_set);

}  // namespace postern
