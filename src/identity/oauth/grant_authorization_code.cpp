// The second half of the code flow (RFC 6749 section 4.1.3). The first is in consent.cpp.

#include "base/crypto.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/token_endpoint.h"

namespace postern {
namespace {

// RFC 7636 sections 4.1 and 4.6.
bool answersChallenge(std::string_view verifier, std::string_view challenge) {
  constexpr size_t kShortest = 43;
  constexpr size_t kLongest = 128;
  return verifier.size() >= kShortest && verifier.size() <= kLongest &&
         constantTimeEquals(base64Url(sha256(verifier)), challenge);
}

}  // namespace

Result<Issue> exchangeCode(const ClientRequest& asking) {
  ASSIGN_OR_RETURN(const auto code, asking.required("code"));
  ASSIGN_OR_RETURN(const auto verifier, asking.required("code_verifier"));
  const std::string redirect_uri = fieldValue(asking.parameters, "redirect_uri");

  // Gives nothing for a replay, whose revocation has to commit.
  const auto redeem = [&](Transaction& writing) -> Result<std::optional<Issue>> {
    RETURN_IF_ERROR(asking.spendAssertion(writing));
    ASSIGN_OR_RETURN(const auto grant, findGrantByCode(writing, code));
    if (!grant || grant->client != asking.client.id) {
      return fail(kInvalidGrant, "This client has no such code. Authorize again.");
    }
    // OAuth 2.1 lets a client omit it. One that is sent must be identical, port and all.
    if (!redirect_uri.empty() && redirect_uri != grant->redirect_uri) {
      return fail(kInvalidGrant, "The redirect_uri differs from the authorization request's.");
    }
    if (!answersChallenge(verifier, grant->code_challenge)) {
      return fail(kInvalidGrant, "The code_verifier does not match the code_challenge.");
    }
    // RFC 6749 section 4.1.2. This comes last, so that merely seeing a code can end nothing.
    if (grant->renewed_at) {
      RETURN_IF_ERROR(
          endGrant(writing, "code_reuse", *grant, asking.site, asking.now, Code::AuthInvalid));
      return std::nullopt;
    }
    ASSIGN_OR_RETURN(Issue renewed, renewGrant(writing, asking, *grant));
    return renewed;
  };
  ASSIGN_OR_RETURN(auto issue, asking.context.store.write(redeem));
  if (!issue) {
    return fail(kInvalidGrant, "The code was used before, so its tokens are revoked.");
  }
  return std::move(*issue);
}

}  // namespace postern
