#pragma once

#include <string>
#include <string_view>

#include "http/url.h"
#include "identity/oauth/site.h"

// The errors, and the checks of parameters, resources and scopes, that the OAuth endpoints share.
namespace postern {

// Each OAuth error is carried in a Result as one of these codes. Any other code is a server fault.
constexpr Code kInvalidRequest = Code::BadRequest;
constexpr Code kInvalidClient = Code::AuthInvalid;
constexpr Code kInvalidGrant = Code::NotFound;
constexpr Code kUnauthorizedClient = Code::NotAllowed;
constexpr Code kInvalidTarget = Code::UnknownEntity;
constexpr Code kInvalidRedirectUri = Code::InvalidArgument;
constexpr Code kInvalidClientMetadata = Code::InvalidConfig;
constexpr Code kBusy = Code::RateLimited;

/// Returns the error's name in OAuth, such as "invalid_grant", or an empty text for a server fault.
std::string_view oauthErrorName(Code code);

/// Returns the error response of RFC 6749 section 5.2. A server fault is logged, and answered with
/// 503.
Response oauthErrorResponse(const Error& error);

/// Refuses a repeated parameter (RFC 6749 section 3.1). Only `resource` may repeat.
Status checkNoRepeats(const Fields& parameters);

/// Reads the parameters in the body of a POST.
Result<Fields> readParameters(const Request& request);

/// Returns whether `text` is this site's origin, in any of its spellings, followed by `path`.
bool isOwnUrl(const Site& site, std::string_view text, std::string_view path = {});

/// Refuses a `resource` that is not this server (RFC 8707 section 2). The parameter is optional.
Status checkResources(const Fields& parameters, const Site& site);

/// Returns whether a request for `scope` includes writing. Unknown scopes are ignored, and a
/// request that names no known scope asks for all of them.
bool asksToWrite(std::string_view scope, const Site& site);

}  // namespace postern
