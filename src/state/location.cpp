#include "state/location.h"

#include "db/postgres/url.h"
#include "db/sqlite/connection.h"
#include "state/store.h"

namespace postern {

Status checkStateUrl(const std::string& url, const Path& folder) {
  const auto ignore = [](const auto& /*value*/) {};
  return isPostgresUrl(url) ? checkedPostgresUrl(url).map(ignore)
                            : sqlitePath(url, folder).map(ignore);
}

bool isSharedStateUrl(const std::string& url) { return isPostgresUrl(url); }

Result<Path> stateFileOf(const std::string& url, const Path& folder) {
  if (isPostgresUrl(url)) {
    return fail(Code::NotAllowed,
                "The state is in PostgreSQL. Back it up with \"pg_dump --schema={}\", and restore "
                "it as docs/how-to/backup.md says.",
                kStateSchema);
  }
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
}

}  // namespace postern
