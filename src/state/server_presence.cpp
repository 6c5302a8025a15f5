#include "state/server_presence.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace postern {

ServerPresence::~ServerPresence() {
  if (folder_ >= 0) ::close(folder_);
}

// The lock is on the state's folder, since closing another descriptor of the file itself would
// release SQLite's locks. The locked byte is chosen by the file's inode, as a folder may hold
// several states.
bool ServerPresence::hasOthers() {
  const auto control = [&](int command, short type) {
    struct flock lock {
      .l_type = type, .l_whence = SEEK_SET, .l_start = locked_byte_, .l_len = 1
    };
    return ::fcntl(folder_, command, &lock) == 0 ? int(lock.l_type) : -1;
  };
  std::call_once(joined_, [&] {
    std::error_code ignored;
    const Path file = std::filesystem::canonical(state_, ignored);
    struct stat status {};
    if (::stat(file.c_str(), &status) == 0) locked_byte_ = off_t(status.st_ino % INT32_MAX);
    folder_ = ::open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    control(F_OFD_SETLK, F_RDLCK);
  });
  return control(F_OFD_GETLK, F_WRLCK) != F_UNLCK;
}

}  // namespace postern
