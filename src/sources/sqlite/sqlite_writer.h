#pragma once

#include "sources/sql/sql_writer.h"

namespace postern {

/// Writes SQL for SQLite. Each include has a statement of its own, so a selection's cells are
/// followed by the fields that link each of its includes.
class SqliteWriter final : public SqlWriter {
 public:
  /// Days, and times without an offset, are read in `zone`. SQL that is only checked needs no zone.
  explicit SqliteWriter(TimeZone zone = {}) : zone_(zone) {}

  /// Returns the statement of an include. Its first parameters are left for the linking fields of a
  /// row of `parent`.
  SqlStatement statementForInclude(const Entity& parent, const Selection& include);

 private:
  std::string tableName(const Entity& entity) const override;
  std::string parameterMark(size_t number) const override;
  std::string selectionSql(const Selection& selection, int64_t limit) override;
  std::string comparison(const Table& table, const Filter& filter) override;
  std::string normalized(const Table& table, const Field& field) override;
  std::string joinOperand(const Table& table, const Field& field, const Field& other,
                          bool is_parent) override;
  std::string operandSql(const Table& table, const Field& field, const Strings& json_path) override;
  SortKey sortKey(const Subject& subject, OrderTerm::By by, bool descending) override;
  std::string hashSql(const Subject& subject, const std::string& secret) override;
  std::string groupValue(const Subject& subject) const override;
  std::string bucketSql(const Subject& subject, Bucket bucket) override;
  std::string measureSql(const Subject& subject, Measure::Op op) override;
  std::string resultCell(const Subject& subject) const override;
  std::string sumKey(const std::string& sql) const override;
  std::string limitClause(int64_t rows) override;
  std::string shownCell(const Table& table, const Column& shown) override;
  std::string versionSql(const Strings& /*columns*/) const override { return "''"; }
  // A table's own ON CONFLICT REPLACE would delete the conflicting row, even if it is someone
  // else's.
  std::string_view conflictClause() const override { return " OR ABORT"; }
  std::string jsonValuesSql(const std::string& start, const Filter& within,
                            const std::string& alias) override;
  std::string jsonComparison(const std::string& value, const Filter& filter) override;
  std::string standIn(const Entity& entity, const Column& shown) const override;
  std::string argumentSql(const Value& value, const Field& field) override;
  std::string declaredCell(const std::string& sql, const Field& field) const override;
  std::string searchSql(const Table& table, const SearchTarget& target, const std::string& terms,
                        bool hides_rows) override;

  std::string select(const Table& table, const Selection& selection, const std::string& link,
                     int64_t limit);
  std::string linkToParent(const Entity& parent, const Relation& relation, const Table& table);
  std::string membership(const std::string& subject, std::vector<Value> values);
  std::string equalInAnyCase(const std::string& subject, std::vector<Value> values);
  std::string storedComparison(const Subject& subject, const Filter& filter);
  std::string ordering(const Subject& subject, const std::string& value, const Filter& filter);
  std::string slicedCell(const Table& table, const Column& shown);
  std::string unreadable(const Subject& subject, bool as_dates);

  // Dates and times. See time_dialect.cpp.
  std::string zoneMark();
  std::string unitSql(const Subject& subject) const;
  std::string readingOf(const Subject& subject);
  std::string instantSql(const Subject& subject);
  std::string temporalComparison(const Subject& subject, const Filter& filter);
  Strings boundsOnText(const Subject& subject, const Filter& filter);

  const TimeZone zone_;
  std::string zone_mark_;
};

/// Returns the name of the FTS5 table that indexes an SQLite table.
std::string searchIndexName(const std::string& table);

/// Returns SQL that builds that index from the existing rows, and keeps it current with triggers.
std::string sqliteSearchIndex(const SearchTarget& target);

}  // namespace postern
