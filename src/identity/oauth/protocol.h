#pragma once

#include <string>
#include <string_view>

#include "http/url.h"
#include "identity/oauth/site.h"

// What the OAuth endpoints share: errors, parameters, resources and scopes.
namespace postern {

// OAuth's errors travel as these codes. Any other is a fault of the server's own.
constexpr Code kInvalidRequest = Code::BadRequest;
constexpr Code kInvalidClient = Code::AuthInvalid;
constexpr Code kInvalidGrant = Code::NotFound;
constexpr Code kUnauthorizedClient = Code::NotAllowed;
constexpr Code kInvalidTarget = Code::UnknownEntity;
constexpr Code kInvalidRedirectUri = Code::InvalidArgument;
constexpr Code kInvalidClientMetadata = Code::InvalidConfig;
constexpr Code kBusy = Code::RateLimited;

/// The name on the wire, such as "invalid_grant"; empty for a fault of the server's own.
std::string_view oauthErrorName(Code code);

/// RFC 6749 section 5.2. A fault of the server's own is logged, and answered with 503.
Response oauthErrorResponse(const Error& error);

/// Refuses a repeated parameter (RFC 6749 section 3.1). Only `resource` may repeat.
Status checkNoRepeats(const Fields& parameters);

/// The parameters in the body of a POST.
Result<Fields> readParameters(const Request& request);

/// Whether `text` is this site's origin, in any of its spellings, followed by `path`.
bool isOwnUrl(const Site& site, std::string_view text, std::string_view path = {});

/// Refuses a `resource` that is not this server (RFC 8707 section 2). None at all means this one.
Status checkResources(const Fields& parameters, const Site& site);

/// Whether a request for `scope` includes writing. Unknown scopes are dropped, and a request for
/// no known scope is one for all of them.
bool asksToWrite(std::string_view scope, const Site& site);

}  // namespace postern
