#include "identity/federation/redirect_sign_in.h"

#include "base/crypto.h"
#include "identity/accounts/keys.h"

namespace postern {
namespace {

std::string redirectSignInPurpose(const Site& site) {
  return "hand-over " + site.provider().issuer;
}

}  // namespace

RedirectSignIn RedirectSignIn::begin(std::string return_to) {
  return {std::move(return_to), randomToken(16), randomToken(16), randomToken()};
}

std::string RedirectSignIn::challenge() const { return base64Url(sha256(verifier)); }

std::string RedirectSignIn::seal(const AuthContext& context, const Site& site) const {
  const Json fields{{"return", return_to},
                    {"state", state},
                    {"nonce", nonce},
                    {"verifier", verifier},
                    {"expires", unixMillis(context.clock.now() + kRedirectSignInLifetime)}};
  return sealText(context.sealing_key, toJson(fields), redirectSignInPurpose(site));
}

std::optional<RedirectSignIn> RedirectSignIn::unseal(const AuthContext& context,
                                                     std::string_view sealed, const Site& site) {
  const auto fields =
      parseJson(unsealText(context.sealing_key, sealed, redirectSignInPurpose(site)).value_or(""));
  if (!fields || member(*fields, "expires") <= unixMillis(context.clock.now())) return {};
  return RedirectSignIn{textMember(*fields, "return"), textMember(*fields, "state"),
                        textMember(*fields, "nonce"), textMember(*fields, "verifier")};
}

std::string callbackAddress(const Site& site) { return site.origin + std::string(kCallbackPath); }

}  // namespace postern
