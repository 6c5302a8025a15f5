#pragma once

#include <memory>

#include "base/time_zone.h"
#include "base/value.h"
#include "db/sqlite/connection.h"
#include "sources/airtable/mirror_files.h"

namespace postern {

struct MirroredCell {
  Value value;
  /// False if something was lost: the value became null, or only the first link was kept.
  bool fits = true;
};

/// Returns the value of a bound column, given a record's "fields" by id.
MirroredCell mirrorCell(const ColumnLayout& column, const Json& cells, const TimeZone& zone);

/// Returns the day in `zone` of a time as Airtable writes it, or null if the text is no time.
Value localDayOf(std::string_view time, const TimeZone& zone);

/// Returns the stored form of a JSON value that is not an array or an object.
Value storedValue(const Json& plain);

/// The next version of a mirror, in a file of its own that is deleted unless it is finished. Rows
/// change by plain INSERT, UPDATE and DELETE, so that the schema's triggers see each change.
class MirrorDraft {
 public:
  explicit MirrorDraft(const MirrorSpec& spec);
  MirrorDraft(const MirrorDraft&) = delete;
  ~MirrorDraft();

  Status startEmpty();
  Status startFromMirror();

  /// Replaces the table's rows for this record with what Airtable sent. `table` must be bound.
  Status put(const TableLayout& table, const Json& record);

  /// Deletes the table's rows of every record whose id is not in `records`.
  Status keepOnly(const TableLayout& table, const Strings& records);

  Status runJobs(Time now);

  /// Commits the draft, and renames it over the mirror.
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

/// Returns a database in memory that a mirror's schema has filled.
Result<std::unique_ptr<SqliteConnection>> emptyMirror(const std::string& sql);

/// The tables that a mirror's schema creates.
struct MirrorBlueprint {
  static Result<MirrorBlueprint> of(const std::string& sql);

  Catalog catalog;
  std::map<std::string, Strings> writable;  ///< For each table, the columns that are not generated.
  std::map<std::string, Strings> required;  ///< Those that are NOT NULL and have no default.
};

}  // namespace postern
