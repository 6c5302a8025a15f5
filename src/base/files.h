#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace postern {

using Path = std::filesystem::path;

/// The whole file, if it is at most `most_bytes` long.
Result<std::string> readFile(const Path& path, size_t most_bytes);

/// Writes the file whole or not at all.
Status writeFile(const Path& path, std::string_view content);

/// Makes the folder, and any above it. Only its owner can enter a new one.
Status makePrivateFolder(const Path& path);

/// Leaves rights to its owner alone, as a copy put back by hand may not have. It does nothing to a
/// path that is absent or someone else's.
void closeToOthers(const Path& path);

}  // namespace postern
