#pragma once

#include "identity/federation/provider_tokens.h"
#include "identity/sessions/sessions.h"

// Signs an outside issuer's people in to the pages. Such a session is based on one access token and
// ends with it, so the pages never rely on older claims than an assistant does.
namespace postern {

/// Starts a session and returns its cookie, or fails as AuthInvalid. `text` is the JWT that `token`
/// was read from.
Result<std::string> startOutsideSession(AuthContext& context, std::string_view text,
                                        const OutsideToken& token, const Site& site);

/// Returns the session, unless it has expired or its issuer or tenant has gone. `endSession` ends
/// it.
Result<std::optional<Session>> findOutsideSession(AuthContext& context, std::string_view cookie,
                                                  const Site& site);

}  // namespace postern
