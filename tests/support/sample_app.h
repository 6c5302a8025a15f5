#pragma once

#include <sqlite3.h>

#include "config/compiler.h"
#include "query/policy/publication.h"
#include "sources/sqlite/schema.h"
#include "support/basics.h"

namespace postern {

/// An application in a temporary folder: an SQLite file, app.db, that `schema` fills.
class SampleApp {
 public:
  explicit SampleApp(const std::string& schema) {
    sqlite3* handle = nullptr;
    sqlite3_open((folder() / "app.db").c_str(), &handle);
    database_ = std::make_unique<SqliteConnection>(handle);
    must(database_->executeScript("PRAGMA synchronous = OFF; " + schema));
  }

  const Path& folder() const { return folder_.path(); }

  /// The application's own connection, which no rule governs.
  SqliteConnection& database() { return *database_; }

  /// Compiles a config that has these members beside "source", as in R"("entities": {...})".
  Result<Draft> compile(std::string_view members) {
    RETURN_IF_ERROR(writeFile(folder() / kConfigName,
                              fmt::format(R"({{"source": "sqlite:app.db", {}}})", members)));
    ASSIGN_OR_RETURN(const Config config, readConfig(folder()));
    ASSIGN_OR_RETURN(Catalog catalog, readSqliteCatalog(*database_));
    return compileSurface(config, std::move(catalog));
  }

  /// The same config as a first publication. It must have no mistake.
  PublicationPtr publish(std::string_view members) {
    Draft draft = must(compile(members));
    return must(Publication::make(1, 1, std::move(draft.settings), std::move(draft.surface)));
  }

 private:
  TempFolder folder_;
  std::unique_ptr<SqliteConnection> database_;
};

/// The assistant of a person in the default tenant, with both scopes of `publication`.
inline Caller assistantOf(const Publication& publication, const std::string& id,
                          const std::string& role = "user",
                          std::map<std::string, std::string> data = {}) {
  const std::string tenant(kDefaultTenant);
  return {.tenant = {tenant},
          .user = User{id, id, tenant, role, id + "@example.com", std::move(data)},
          .subject = id,
          .auth = "oauth",
          .client = "sample-client",
          .scope = fmt::format("{0}:read {0}:write", publication.surface().scope_prefix)};
}

}  // namespace postern
