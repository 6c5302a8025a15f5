#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace postern {

/// Returns whether the URL, with ${NAME} expanded, is "postgres://..." or "postgresql://...".
bool isPostgresUrl(std::string_view url);

/// Returns the URL with ${NAME} expanded, if libpq can read it. A refusal quotes no part of it.
Result<std::string> checkedPostgresUrl(std::string_view url);

/// Returns the name of the URL's database, or nothing if the URL leaves that to a default.
std::string postgresDatabaseName(std::string_view url);

}  // namespace postern
