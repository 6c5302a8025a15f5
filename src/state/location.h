#pragma once

#include <string>

#include "base/files.h"

// What a state's URL says, without opening the state. A relative path starts from `folder`.
namespace postern {

/// Refuses a URL that names neither an SQLite file nor a PostgreSQL database.
Status checkStateUrl(const std::string& url, const Path& folder);

/// Returns whether the URL names a state that several machines can share.
bool isSharedStateUrl(const std::string& url);

/// Returns the absolute path of the state's file, to back up or restore. A shared state has no
/// file, and is refused with advice on what to do instead.
Result<Path> stateFileOf(const std::string& url, const Path& folder);

}  // namespace postern
