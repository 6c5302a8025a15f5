#pragma once

#include "base/files.h"
#include "sources/source.h"

namespace postern {

/// Implements Source::edit on a connection of its own, which holds the file's write lock
/// throughout.
Status editSqliteFile(const Path& file, std::chrono::milliseconds patience, const EditWork& work,
                      const TimeZone& zone);

}  // namespace postern
