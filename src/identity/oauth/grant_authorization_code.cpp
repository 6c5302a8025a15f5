// The second half of the code flow (RFC 6749 section 4.1.3). The first is in consent.cpp.

#include "base/crypto.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {
namespace {

// Checks a PKCE verifier (RFC 7636 sections 4.1 and 4.6).
bool answersChallenge(std::string_view verifier, std::string_view challenge) {
  constexpr size_t kShortest = 43;
  constexpr size_t kLongest = 128;
  return verifier.size() >= kShortest && verifier.size() <= kLongest &&
         constantTimeEquals(base64Url(sha256(verifier)), challenge);
}

}  // namespace

Result<Issue> exchangeCode(const ClientRequest& client_request) {
  ASSIGN_OR_RETURN(const auto code, client_request.required("code"));
  ASSIGN_OR_RETURN(const auto verifier, client_request.required("code_verifier"));
  const std::string redirect_uri = fieldValue(client_request.parameters, "redirect_uri");

  // For a replayed code this returns nothing and does not fail, because the revocation must commit.
  const auto redeem = [&](Transaction& writing) -> Result<std::optional<Issue>> {
    RETURN_IF_ERROR(client_request.spendAssertion(writing));
    ASSIGN_OR_RETURN(const auto grant, findGrantByCode(writing, code));
    if (!grant || grant->client != client_request.client.id) {
      return fail(kInvalidGrant, "This client has no such code. Authorize again.");
    }
    // OAuth 2.1 lets a client omit the redirect URI. If it is sent, even its port must be the same.
    if (!redirect_uri.empty() && redirect_uri != grant->redirect_uri) {
      return fail(kInvalidGrant, "The redirect_uri differs from the authorization request's.");
    }
    if (!answersChallenge(verifier, grant->code_challenge)) {
      return fail(kInvalidGrant, "The code_verifier does not match the code_challenge.");
    }
    // RFC 6749 section 4.1.2: a reused code ends its grant. This check comes last, so that someone
    // who has merely seen the code cannot end the grant.
    if (grant->renewed_at) {
      RETURN_IF_ERROR(endGrant(writing, "code_reuse", *grant, client_request.site,
                               client_request.now, Code::AuthInvalid));
      return std::nullopt;
    }
    ASSIGN_OR_RETURN(Issue renewed, renewGrant(writing, client_request, *grant));
    return renewed;
  };
  ASSIGN_OR_RETURN(auto issue, client_request.context.store.write(redeem));
  if (!issue) {
    return fail(kInvalidGrant, "The code was used before, so its tokens are revoked.");
  }
  return std::move(*issue);
}

}  // namespace postern
