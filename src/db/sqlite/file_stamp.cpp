#include "db/sqlite/file_stamp.h"

#include <sys/stat.h>

namespace postern {

FileStamp FileStamp::of(const Path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return {status.st_dev, status.st_ino, status.st_size,
          int64_t{status.st_ctim.tv_sec} * 1'000'000'000 + status.st_ctim.tv_nsec};
}

}  // namespace postern
