#pragma once

#include "sources/sql/sql_writer.h"

namespace postern {

/// Returns the table's name in SQL, with its schema.
std::string schemaAndTable(const Entity& table);

/// Writes SQL for PostgreSQL. A selection's cells are followed by one for each include. That is a
/// JSON array of the related rows, each of which is an array of its cells as text and then of its
/// own includes.
class PostgresWriter final : public SqlWriter {
 public:
  /// Dates and times in a filter are read in `zone`, whatever the session's own zone is.
  /// `named_query` is the one whose SQL will be written, if any.
  explicit PostgresWriter(TimeZone zone, const NamedQuery* named_query = nullptr)
      : zone_(zone), named_query_(named_query) {}

 private:
  std::string tableName(const Entity& entity) const override { return schemaAndTable(entity); }
  std::string parameterMark(size_t number) const override;
  std::string selectionSql(const Selection& selection, int64_t limit) override;
  std::string comparison(const Table& table, const Filter& filter) override;
  std::string normalized(const Table& table, const Field& field) override;
  std::string joinOperand(const Table& table, const Field& field, const Field& other,
                          bool is_parent) override;
  std::string operandSql(const Table& table, const Field& field, const Strings& json_path) override;
  SortKey sortKey(const Subject& subject, OrderTerm::By by, bool descending) override;
  std::string hashSql(const Subject& subject, const std::string& secret) override;
  std::string orderCell(const SortKey& key) const override;
  std::string orderTest(const SortKey& key, std::string_view sign,
                        const std::string& mark) const override;
  std::string bucketSql(const Subject& subject, Bucket bucket) override;
  std::string measureSql(const Subject& subject, Measure::Op op) override;
  std::string resultCell(const Subject& subject) const override;
  std::string limitClause(int64_t rows) override;
  std::string shownCell(const Table& table, const Column& shown) override;
  std::string versionSql(const Strings& columns) const override;
  std::string_view restoringClause() const override { return " OVERRIDING SYSTEM VALUE"; }
  std::string jsonValuesSql(const std::string& start, const Filter& within,
                            const std::string& alias) override;
  std::string jsonComparison(const std::string& value, const Filter& filter) override;
  std::string standIn(const Entity& entity, const Column& shown) const override;
  std::string toolInput(const std::string& sql, const Field& field) const override;
  std::string argumentSql(const Value& value, const Field& field) override;
  std::string declaredCell(const std::string& sql, const Field& field) const override;
  std::string searchSql(const Table& table, const SearchTarget& target, const std::string& terms,
                        bool hides_rows) override;

  std::string includeCell(const Table& parent, const Selection& include);
  std::string typedParameter(std::string text, std::string_view type, bool is_array = false);
  std::string textSearch(const std::string& subject, const Value& part);
  std::string equalInAnyCase(const std::string& subject, const std::vector<Value>& values);
  std::string slicedCell(const std::string& whole, const Column& shown);

  // Dates, times and ranges. See time_dialect.cpp.
  static std::string jsonNumberSql(const std::string& value);
  std::string shownInZone(const std::string& sql, const Field& field) const;
  std::string temporalComparison(const std::string& subject, const Filter& filter);
  std::string rangeContains(const std::string& range, const Field& field, const std::string& text);

  TimeZone zone_;
  const NamedQuery* named_query_;
};

/// Returns the value of a date or time field as text from which PostgreSQL reads the moment that it
/// means in `zone`.
std::string pgMoment(const Value& value, const Field& field, const TimeZone& zone);

/// Returns the tsvector of a PostgreSQL row, given its two columns as SQL. A GIN index on this
/// expression speeds a search up.
std::string postgresSearchVector(const std::string& title, const std::string& body);

/// Returns SQL that turns a `timestamptz` into what the clocks of `zone` read, or the reverse.
std::string atTimeZone(const std::string& sql, const TimeZone& zone);

/// Returns the text of a range or an array of `timestamptz`, with the offset of `zone` on each time
/// that has none. The text of any other field is unchanged.
std::string withOffsets(std::string_view text, const Field& field, const TimeZone& zone);

}  // namespace postern
