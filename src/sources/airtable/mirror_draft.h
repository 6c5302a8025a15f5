#pragma once

#include <memory>

#include "db/sqlite/connection.h"
#include "sources/airtable/mirror_files.h"

namespace postern {

/// The next version of a mirror, in a file of its own that goes unless it is finished. Rows change
/// by plain INSERT, UPDATE and DELETE, so the schema's triggers see each change.
class MirrorDraft {
 public:
  explicit MirrorDraft(const MirrorSpec& spec);
  MirrorDraft(const MirrorDraft&) = delete;
  ~MirrorDraft();

  Status startEmpty();
  Status startFromMirror();

  /// Makes the table's rows for this record what Airtable says. `table` must be bound.
  Status put(const TableLayout& table, const Json& record);

  /// Deletes the table's rows of all other records, by Airtable's ids.
  Status keepOnly(const TableLayout& table, const Strings& records);

  Status runJobs(Time now);

  /// Puts it in the mirror's place, in one step.
  Status finish(const MirrorStamp& stamp);

 private:
  struct Statements {
    std::string insert;
    std::string update;
    std::string exists;
    std::string erase;
    std::string erase_others;
  };

  Status open();
  Result<Statements> statementsFor(const TableLayout& table);
  Result<bool> run(const std::string& sql, const std::vector<Value>& values);
  Result<std::vector<Value>> rowOf(const TableLayout& table, const Json& record,
                                   const std::string& linked);
  Result<bool> writeRow(const TableLayout& table, const std::string& record, const std::string& sql,
                        std::vector<Value> row);
  Status noteMisfit(const TableLayout& table, const std::string& record, const std::string& field);

  const MirrorSpec& spec_;
  const Path file_;
  std::unique_ptr<SqliteConnection> connection_;
  std::map<std::string, Statements> statements_;
};

/// A database in memory, made by a mirror's schema.
Result<std::unique_ptr<SqliteConnection>> emptyMirror(const std::string& sql);

/// What a mirror's schema makes.
struct MirrorBlueprint {
  static Result<MirrorBlueprint> of(const std::string& sql);

  Catalog catalog;
  std::map<std::string, Strings> writable;  ///< Columns by table.
  std::map<std::string, Strings> required;  ///< Those that are NOT NULL and have no default.
};

}  // namespace postern
