#pragma once

#include <cstdint>

#include "base/files.h"

namespace postern {

/// Identifies the file that a path names, through any links, and when it last changed. It is all
/// zero if there is no such file.
struct FileStamp {
  static FileStamp of(const Path& path);

  bool isSameFile(const FileStamp& other) const {
    return device == other.device && inode == other.inode;
  }
  bool operator==(const FileStamp&) const = default;

  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t bytes = 0;
  int64_t changed_at_nanos = 0;
};

}  // namespace postern
