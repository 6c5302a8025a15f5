#include "sources/sqlite/sqlite_driver.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "sources/sqlite/schema.h"
#include "sources/sqlite/sqlite_source.h"

namespace postern {
namespace {

class SqliteDriver final : public Driver {
 public:
  bool recognises(std::string_view url) const override { return sqlitePath(url, {}).has_value(); }
  std::string_view description() const override { return "an SQLite database"; }
  const Dialect& dialect() const override { return Dialect::Sqlite; }

  std::string databaseName(const std::string& url) const override {
    return sqlitePath(url, {}).value_or(Path()).stem().string();
  }

  Result<std::string> identity(const std::string& url, const Path& folder) const override {
    ASSIGN_OR_RETURN(const Path path, sqlitePath(url, folder));
    const FileStamp stamp = FileStamp::of(path);
    if (stamp == FileStamp()) return path.string();
    return fmt::format("file {} {}", stamp.device, stamp.inode);
  }

  Result<std::optional<Path>> file(const std::string& url, const Path& folder) const override {
    ASSIGN_OR_RETURN(Path path, sqlitePath(url, folder));
    return std::optional(std::move(path));
  }

  Result<Catalog> readCatalog(const std::string& url, const Path& folder,
                              const SchemaChoice& /*choice*/) const override {
    ASSIGN_OR_RETURN(const Path path, sqlitePath(url, folder));
    return readSqliteCatalog(path);
  }

  std::unique_ptr<SqlChecker> sqlChecker(const Path& folder) const override {
    return makeSqliteSqlChecker(folder);
  }

  std::unique_ptr<Source> openSource(const SourceServices& services) const override {
    return std::make_unique<SqliteSource>(services.folder);
  }

  // The script is shared with PostgreSQL, so its schemas are taken out.
  Status createProposalTables(Editor& editor) const override {
    std::string script(asset("sources/sql/proposal_tables.sql"));
    for (const char* schema : {" public.", " postern."}) boost::replace_all(script, schema, " ");
    return editor.runScript(script);
  }

  const Loading* loading() const override { return &sqliteLoading(); }
};

}  // namespace

const Driver& sqliteDriver() {
  static const SqliteDriver driver;
  return driver;
}

}  // namespace postern
