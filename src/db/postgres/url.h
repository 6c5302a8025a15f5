#pragma once

#include <string>
#include <string_view>

#include "base/redaction.h"  // TRANSITIONAL
#include "base/result.h"

namespace postern {

/// Whether the URL, with ${NAME} expanded, is "postgres://..." or "postgresql://...".
bool isPostgresUrl(std::string_view url);

/// The URL with ${NAME} expanded, if libpq can read it. A refusal quotes no part of it.
Result<std::string> checkedPostgresUrl(std::string_view url);

/// The database that the URL names; empty if it leaves that to a default.
std::string postgresDatabaseName(std::string_view url);

}  // namespace postern
