#include "sources/airtable/mirror_draft.h"

#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <sqlite3.h>

#include "base/crypto.h"
#include "sources/sqlite/functions.h"
#include "sources/sqlite/schema.h"

namespace postern {
namespace {

constexpr std::string_view kMirrorOwnTables = R"(
  CREATE TABLE postern_mirror (base TEXT, as_of INTEGER, full_as_of INTEGER, shape TEXT);
  CREATE TABLE postern_misfits (entity, record, field, PRIMARY KEY (entity, record, field));)";

struct DeclaredColumn {
  std::string name;
  bool is_nullable;
  bool has_default;
};

// Returns the columns of a table, other than generated ones.
Result<std::vector<DeclaredColumn>> declaredColumns(SqliteConnection& connection,
                                                    const std::string& table) {
  ASSIGN_OR_RETURN(const auto rows, askSchema(connection, R"(
      SELECT name, NOT "notnull", dflt_value IS NOT NULL OR (pk AND lower(type) = 'integer')
      FROM pragma_table_info(?1))",
                                              table));
  std::vector<DeclaredColumn> columns;
  for (const Strings& row : rows) columns.push_back({row[0], row[1] == "1", row[2] == "1"});
  return columns;
}

MirroredCell cellFrom(const ColumnLayout& column, const Json& record, const std::string& linked,
                      const MirrorSpec& spec) {
  if (column.from == ColumnLayout::From::Stored)
    return mirrorCell(column, member(record, "fields"), spec.time_zone);
  if (column.from == ColumnLayout::From::Record) return {textMember(record, "id")};
  if (column.from == ColumnLayout::From::Linked) return {linked};
  if (column.from == ColumnLayout::From::Pair) return {textMember(record, "id") + ":" + linked};
  if (column.from == ColumnLayout::From::Constant)
    return {column.constant == "{{tenant}}" ? spec.tenant : storedValue(column.constant)};
  const std::string created = textMember(record, "createdTime");
  return {column.type == Type::Date ? localDayOf(created, spec.time_zone) : created};
}

// Returns whether SQLite's message on a failed constraint names the column.
bool namesColumn(std::string words, const std::string& column) {
  std::replace_if(
      words.begin(), words.end(), [](unsigned char c) { return !std::isalnum(c) && c != '_'; },
      ' ');
  return contains(split(words.substr(std::min(words.find("failed") + 6, words.size())), ' '),
                  column);
}

}  // namespace

MirrorDraft::MirrorDraft(const MirrorSpec& spec)
    : spec_(spec), file_(spec.file.string() + "." + hex(randomBytes(4))) {}

MirrorDraft::~MirrorDraft() {
  connection_.reset();
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
}

// Foreign keys are off, since a link may name a record that is read later or is gone.
Status MirrorDraft::open() {
  ASSIGN_OR_RETURN(connection_, SqliteConnection::open(file_, SqliteConnection::Mode::Create));
  defineSqlFunctions(*connection_);
  using std::filesystem::perms;
  std::error_code ignored;  // A failure is harmless, since the folder is private too.
  std::filesystem::permissions(file_, perms::owner_read | perms::owner_write, ignored);
  return connection_->executeScript(
      "PRAGMA foreign_keys = OFF; PRAGMA journal_mode = MEMORY; PRAGMA secure_delete = ON; BEGIN");
}

Status MirrorDraft::startEmpty() {
  RETURN_IF_ERROR(makePrivateFolder(file_.parent_path()));
  RETURN_IF_ERROR(open());
  RETURN_IF_ERROR(connection_->executeScript(spec_.schema));
  return connection_->executeScript(kMirrorOwnTables);
}

Status MirrorDraft::startFromMirror() {
  if (std::error_code error; !std::filesystem::copy_file(spec_.file, file_, error))
    return fail(Code::Unavailable, "Cannot copy {}: {}.", spec_.file.string(), error.message());
  return open();
}

// `insert` and `update` take a value for each of the layout's columns. `exists` and `erase` take a
// record's id, and `erase_others` a JSON list of ids.
Result<MirrorDraft::Statements> MirrorDraft::statementsFor(const TableLayout& table) {
  Strings names;
  Strings values;
  Strings changes;
  Strings differences;
  std::string owner;
  std::string is_same_record;
  for (const ColumnLayout& column : table.columns) {
    const std::string& name = names.emplace_back(quoteIdentifier(column.name));
    const std::string& mark = values.emplace_back(fmt::format("?{}", names.size()));
    if (column.from == ColumnLayout::From::Record && owner.empty()) {
      owner = name;
      is_same_record = fmt::format("{} = {}", name, mark);
    } else {
      changes.push_back(fmt::format("{} = {}", name, mark));
      differences.push_back(fmt::format("{} IS NOT {} COLLATE BINARY", name, mark));
    }
  }
  // A column that is not mapped is null, whatever its default. One that is NOT NULL and has no
  // default was left out because it is hidden, and gets 0.
  ASSIGN_OR_RETURN(const auto declared, declaredColumns(*connection_, table.entity));
  for (const DeclaredColumn& column : declared) {
    if (contains(names, quoteIdentifier(column.name))) continue;
    if (!column.is_nullable && column.has_default) continue;
    names.push_back(quoteIdentifier(column.name));
    values.emplace_back(column.is_nullable ? "NULL" : "0");
  }
  const std::string name = quoteIdentifier(table.entity);
  return Statements{
      fmt::format("INSERT INTO {} ({}) VALUES ({})", name, join(names, ", "), join(values, ", ")),
      changes.empty() ? "SELECT 1"
                      : fmt::format("UPDATE {} SET {} WHERE {} AND 1 IN ({})", name,
                                    join(changes, ", "), is_same_record, join(differences, ", ")),
      fmt::format("SELECT 1 FROM {} WHERE {} = ?1", name, owner),
      fmt::format("DELETE FROM {} WHERE {} = ?1", name, owner),
      fmt::format("DELETE FROM {} WHERE {} NOT IN (SELECT value FROM json_each(?1))", name, owner)};
}

// Returns whether the statement gave a row.
Result<bool> MirrorDraft::run(const std::string& sql, const std::vector<Value>& values) {
  ASSIGN_OR_RETURN(auto statement, connection_->prepare(sql));
  for (int i = 0; i < statement.parameterCount(); ++i)
    statement.bind(i + 1, viewOf(values.at(size_t(i))));
  Result<bool> outcome = statement.step();
  if (!outcome && sqlite3_errcode(connection_->handle()) == SQLITE_CONSTRAINT &&
      connection_->inTransaction())
    outcome.error().code = Code::Constraint;
  return outcome;
}

Status MirrorDraft::noteMisfit(const TableLayout& table, const std::string& record,
                               const std::string& field) {
  RETURN_IF_ERROR(run("INSERT OR IGNORE INTO postern_misfits VALUES (?1, ?2, ?3)",
                      {table.entity, record, field}));
  return {};
}

// Returns no values if one does not fit and a null in its place would pass a rule.
Result<std::vector<Value>> MirrorDraft::rowOf(const TableLayout& table, const Json& record,
                                              const std::string& linked) {
  const std::string id = textMember(record, "id");
  std::vector<Value> row;
  for (const ColumnLayout& column : table.columns) {
    MirroredCell cell = cellFrom(column, record, linked, spec_);
    if (!cell.fits) RETURN_IF_ERROR(noteMisfit(table, id, column.name));
    if (!cell.fits && column.is_negated) return std::vector<Value>();
    row.push_back(std::move(cell.value));
  }
  return row;
}

// Writes a row, with null for each value that the schema refuses. Returns false if the row is
// refused even then.
Result<bool> MirrorDraft::writeRow(const TableLayout& table, const std::string& record,
                                   const std::string& sql, std::vector<Value> row) {
  for (bool has_changed = !row.empty(); has_changed;) {
    Result<bool> written = run(sql, row);
    if (written) return true;
    if (written.error().code != Code::Constraint) return written;
    has_changed = false;
    for (size_t i = 0; i < row.size(); ++i) {
      const ColumnLayout& column = table.columns[i];
      if (column.from != ColumnLayout::From::Stored || column.is_negated || row[i] == Value() ||
          !namesColumn(written.error().detail, column.name))
        continue;
      row[i] = {};
      has_changed = true;
      RETURN_IF_ERROR(noteMisfit(table, record, column.name));
    }
  }
  RETURN_IF_ERROR(noteMisfit(table, record, ""));
  return false;
}

Status MirrorDraft::put(const TableLayout& table, const Json& record) {
  if (!statements_.contains(table.entity)) {
    ASSIGN_OR_RETURN(Statements made, statementsFor(table));
    statements_[table.entity] = std::move(made);
  }
  const Statements& sql = statements_[table.entity];
  const std::string id = textMember(record, "id");
  RETURN_IF_ERROR(
      run("DELETE FROM postern_misfits WHERE entity = ?1 AND record = ?2", {table.entity, id}));
  if (table.each.name.empty()) {
    ASSIGN_OR_RETURN(const bool exists, run(sql.exists, {id}));
    ASSIGN_OR_RETURN(auto row, rowOf(table, record, ""));
    ASSIGN_OR_RETURN(const bool is_written,
                     writeRow(table, id, exists ? sql.update : sql.insert, std::move(row)));
    if (exists && !is_written) RETURN_IF_ERROR(run(sql.erase, {id}));
    return {};
  }
  RETURN_IF_ERROR(run(sql.erase, {id}));
  std::set<std::string> seen;
  for (const Json& linked : member(member(record, "fields"), table.each.id)) {
    if (!linked.is_string() || !seen.insert(linked.get<std::string>()).second) continue;
    ASSIGN_OR_RETURN(auto row, rowOf(table, record, linked.get<std::string>()));
    RETURN_IF_ERROR(writeRow(table, id, sql.insert, std::move(row)));
  }
  return {};
}

Status MirrorDraft::keepOnly(const TableLayout& table, const Strings& records) {
  ASSIGN_OR_RETURN(const Statements sql, statementsFor(table));
  RETURN_IF_ERROR(run(sql.erase_others, {toJson(records)}));
  return {};
}

Status MirrorDraft::runJobs(Time now) {
  const Value today = localDayOf(formatTime(now), spec_.time_zone);
  return connection_->executeScript(
      boost::replace_all_copy(spec_.layout.jobs, fmt::format(" ({}) ", kTodayInJobs),
                              fmt::format(" ('{}') ", std::get<std::string>(today))));
}

Status MirrorDraft::finish(const MirrorStamp& stamp) {
  RETURN_IF_ERROR(connection_->execute("DELETE FROM postern_mirror"));
  RETURN_IF_ERROR(
      run("INSERT INTO postern_mirror VALUES (?1, ?2, ?3, ?4)",
          {stamp.base, unixMillis(stamp.as_of), unixMillis(stamp.full_as_of), stamp.shape}));
  RETURN_IF_ERROR(connection_->execute("COMMIT"));
  connection_.reset();
  std::error_code error;
  std::filesystem::rename(file_, spec_.file, error);
  if (error)
    return fail(Code::Unavailable, "Cannot write {}: {}.", spec_.file.string(), error.message());
  return {};
}

Result<std::unique_ptr<SqliteConnection>> emptyMirror(const std::string& sql) {
  auto empty = emptyDatabase();
  if (const Status made = empty->executeScript(fmt::format("BEGIN;\n{}\n;COMMIT", sql)); !made)
    return fail(Code::InvalidConfig, "This SQL fails on an empty mirror: {}.", made.error().detail);
  return empty;
}

Result<MirrorBlueprint> MirrorBlueprint::of(const std::string& sql) {
  ASSIGN_OR_RETURN(const auto empty, emptyMirror(sql));
  MirrorBlueprint blueprint;
  ASSIGN_OR_RETURN(blueprint.catalog, readSqliteCatalog(*empty));
  for (const auto& [name, entity] : blueprint.catalog.entities) {
    ASSIGN_OR_RETURN(const auto columns, declaredColumns(*empty, name));
    for (const DeclaredColumn& column : columns) {
      blueprint.writable[name].push_back(column.name);
      if (!column.is_nullable && !column.has_default)
        blueprint.required[name].push_back(column.name);
    }
  }
  return blueprint;
}

}  // namespace postern
