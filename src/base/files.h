#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/result.h"

namespace postern {

using Path = std::filesystem::path;

/// Returns the whole file, or fails if it is longer than `most_bytes`.
Result<std::string> readFile(const Path& path, size_t most_bytes);

/// Writes the file whole or not at all.
Status writeFile(const Path& path, std::string_view content);

/// Makes the folder, and any above it. Only its owner can enter a new one.
Status makePrivateFolder(const Path& path);

/// Removes the group's and others' permissions, which a file restored by hand may have. Does
/// nothing if the path is absent or belongs to another user.
void closeToOthers(const Path& path);

}  // namespace postern
