#include "base/files.h"

#include <cerrno>
#include <cstring>
#include <fstream>

#include "base/crypto.h"

namespace postern {
namespace {

Failure cannot(std::string_view verb, const Path& path, std::string_view why) {
  return fail(Code::Unavailable, "Cannot {} {}: {}.", verb, path.string(), why);
}

}  // namespace

Result<std::string> readFile(const Path& path, size_t most_bytes) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (error) return cannot("read", path, error.message());
  if (size > most_bytes) {
    return fail(Code::OverLimit, "{} is larger than {} MiB.", path.string(), most_bytes >> 20);
  }
  std::string content(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(content.data(), std::streamsize(size))) {
    return cannot("read", path, std::strerror(errno));
  }
  return content;
}

Status writeFile(const Path& path, std::string_view content) {
  const Path draft = path.string() + "." + hex(randomBytes(4));
  std::ofstream out(draft, std::ios::binary);
  out << content;
  out.close();
  std::error_code error(out ? 0 : errno, std::generic_category());
  if (out) std::filesystem::rename(draft, path, error);
  if (out && !error) return {};
  const std::string why = error.message();
  std::filesystem::remove(draft, error);
  return cannot("write", path, why);
}

Status makePrivateFolder(const Path& path) {
  std::error_code error;
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  if (error) return cannot("create", path, error.message());
  return {};
}

void closeToOthers(const Path& path) {
  using std::filesystem::perms;
  std::error_code ignored;
  std::filesystem::permissions(path, perms::group_all | perms::others_all,
                               std::filesystem::perm_options::remove, ignored);
}

}  // namespace postern
