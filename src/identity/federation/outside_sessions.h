#pragma once

#include "identity/federation/provider_tokens.h"
#include "identity/sessions/sessions.h"

// Sign-in to the pages for people of an outside issuer. Such a session rests on one access token
// and ends with it, so the pages are never more out of date than an assistant is.
namespace postern {

/// Gives the cookie. `text` is the token that `token` was read from. Otherwise AuthInvalid.
Result<std::string> startOutsideSession(AuthContext& context, std::string_view text,
                                        const OutsideToken& token, const Site& site);

/// The session, unless it has expired or its issuer or tenant has gone. `endSession` ends it.
Result<std::optional<Session>> findOutsideSession(AuthContext& context, std::string_view cookie,
                                                  const Site& site);

}  // namespace postern
