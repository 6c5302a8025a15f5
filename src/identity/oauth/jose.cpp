#include "identity/oauth/jose.h"

#include <cjose/cjose.h>
#include <openssl/err.h>

#include "base/crypto.h"
#include "identity/accounts/keys.h"

namespace postern {
namespace {

constexpr size_t kRsaBytes = 256;
constexpr size_t kMostRsaBytes = 1'024;
constexpr size_t kMostExponentBytes = 8;
constexpr size_t kP256Bytes = 32;
constexpr int kMostKeysTried = 8;

using OwnedJws = std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)>;

std::shared_ptr<void> importJwk(const std::string& text) {
  cjose_jwk_t* key = cjose_jwk_import(text.data(), text.size(), nullptr);
  if (key == nullptr) return {};
  return std::shared_ptr<cjose_jwk_t>(key, cjose_jwk_release);
}

std::optional<Json> decodeJwtPart(std::string_view part) {
  const auto text = decodeBase64Url(part);
  if (!text) return {};
  auto json = parseJson(*text);
  if (!json || !json->is_object()) return {};
  return std::move(*json);
}

// Returns the members that define a public key (RFC 7638 section 3.2), if their sizes are
// acceptable.
std::optional<Json> publicMembers(const Json& jwk) {
  const auto size = [&](std::string_view name) {
    return decodeBase64Url(textMember(jwk, name)).value_or("").size();
  };
  const std::string type = textMember(jwk, "kty");
  if (type == "RSA" && size("n") >= kRsaBytes && size("n") <= kMostRsaBytes && size("e") > 0 &&
      size("e") <= kMostExponentBytes) {
    return Json{{"kty", type}, {"n", member(jwk, "n")}, {"e", member(jwk, "e")}};
  }
  if (type == "EC" && textMember(jwk, "crv") == "P-256" && size("x") == kP256Bytes &&
      size("y") == kP256Bytes) {
    return Json{{"kty", type}, {"crv", "P-256"}, {"x", member(jwk, "x")}, {"y", member(jwk, "y")}};
  }
  return {};
}

}  // namespace

std::optional<int64_t> Jwt::seconds(std::string_view claim) const {
  constexpr double kFarFuture = 1e12;
  const Json& value = member(claims, claim);
  if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > kFarFuture) return {};
  return int64_t(value.get<double>());
}

std::optional<Jwt> parseJwt(std::string_view text) {
  if (text.size() > kLongestJwt || std::ranges::count(text, '.') != 2) return {};
  const Strings parts = split(text, '.');
  if (parts.size() != 3) return {};
  auto header = decodeJwtPart(parts[0]);
  auto claims = decodeJwtPart(parts[1]);
  const auto signature = decodeBase64Url(parts[2]);
  // RFC 7515 section 4.1.11: no extension is understood here.
  if (!header || !claims || !signature || header->contains("crit")) return {};
  return Jwt{std::string(text), std::move(*header), std::move(*claims), signature->size()};
}

const Strings& signatureAlgorithms() {
  static const Strings algorithms{"RS256", "PS256", "ES256"};
  return algorithms;
}

std::string JsonWebKey::generate() {
  const std::unique_ptr<cjose_jwk_t, decltype(&cjose_jwk_release)> key(
      cjose_jwk_create_RSA_random(kRsaBytes * 8, nullptr, 0, nullptr), cjose_jwk_release);
  const std::unique_ptr<char, cjose_dealloc_fn_t> text(
      key ? cjose_jwk_to_json(key.get(), true, nullptr) : nullptr, cjose_get_dealloc());
  return text ? text.get() : "";
}

Result<JsonWebKey> JsonWebKey::fromPrivate(const std::string& jwk) {
  auto key = fromPublic(parseJson(jwk).value_or(Json()));
  if (key) key->key_ = importJwk(jwk);
  if (!key || !key->key_) return fail(Code::Unavailable, "The signing key cannot be read.");
  return std::move(*key);
}

std::optional<JsonWebKey> JsonWebKey::fromPublic(const Json& jwk) {
  auto members = publicMembers(jwk);
  if (!members) return {};
  const std::string canonical = toJson(*members);
  JsonWebKey key;
  key.key_ = importJwk(canonical);
  ERR_clear_error();
  if (!key.key_) return {};
  key.public_jwk_ = std::move(*members);
  key.public_jwk_["kid"] = base64Url(sha256(canonical));
  return key;
}

Result<std::string> JsonWebKey::sign(const std::string& type, const Json& claims) const {
  const std::unique_ptr<cjose_header_t, decltype(&cjose_header_release)> header(
      cjose_header_new(nullptr), cjose_header_release);
  const auto set = [&](const char* name, const std::string& value) {
    return cjose_header_set(header.get(), name, value.c_str(), nullptr);
  };
  if (header && set("alg", "RS256") && set("typ", type) &&
      set("kid", textMember(public_jwk_, "kid"))) {
    const std::string payload = toJson(claims);
    const OwnedJws jws(
        cjose_jws_sign(static_cast<const cjose_jwk_t*>(key_.get()), header.get(),
                       reinterpret_cast<const uint8_t*>(payload.data()), payload.size(), nullptr),
        cjose_jws_release);
    const char* compact = nullptr;
    if (jws && cjose_jws_export(jws.get(), &compact, nullptr)) return std::string(compact);
  }
  return fail(Code::Unavailable, "The server cannot sign a token.");
}

bool JsonWebKey::verifies(const Jwt& jwt) const {
  // RFC 8725 section 3.1: the key decides which algorithms are allowed, and the token does not.
  const std::string algorithm = textMember(jwt.header, "alg");
  const auto* key = static_cast<const cjose_jwk_t*>(key_.get());
  const bool suits = textMember(public_jwk_, "kty") == "RSA"
                         ? (algorithm == "RS256" || algorithm == "PS256") &&
                               jwt.signature_size * 8 == cjose_jwk_get_keysize(key, nullptr)
                         : algorithm == "ES256" && jwt.signature_size == 2 * kP256Bytes;
  if (!suits) return false;
  const OwnedJws jws(cjose_jws_import(jwt.text.data(), jwt.text.size(), nullptr),
                     cjose_jws_release);
  const bool verified = jws && cjose_jws_verify(jws.get(), key, nullptr);
  ERR_clear_error();  // Errors left in this thread's OpenSSL queue would confuse its next TLS call.
  return verified;
}

bool verifiedByKeySet(const Jwt& jwt, const Json& key_set) {
  int tried = 0;
  for (const Json& jwk : member(key_set, "keys")) {
    const auto differs = [&](std::string_view name, const std::string& wanted) {
      const std::string stated = textMember(jwk, name);
      return !stated.empty() && !wanted.empty() && stated != wanted;
    };
    if (differs("kid", textMember(jwt.header, "kid")) || differs("use", "sig") ||
        differs("alg", textMember(jwt.header, "alg"))) {
      continue;
    }
    if (++tried > kMostKeysTried) break;
    if (const auto key = JsonWebKey::fromPublic(jwk); key && key->verifies(jwt)) return true;
  }
  return false;
}

}  // namespace postern
