#pragma once

#include <optional>
#include <string_view>

#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

namespace postern {

/// Returns the metadata document or key set that is served at `path`, if there is one.
Result<std::optional<Json>> discoveryDocument(const AuthContext& context, std::string_view path,
                                              const Site& site);

}  // namespace postern
