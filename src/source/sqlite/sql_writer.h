#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace postern {

/// One statement. Names in it come from the surface and are quoted; values are parameters.
struct SqlStatement {
  /// A field whose declared type the statement relies on. Null for the entity alone.
  struct Use {
    const Entity* entity;
    const Field* field;
  };

  std::string text;
  std::vector<Value> parameters;
  std::vector<Use> uses;
};

/// The SQL parts that queries and aggregates share. Every column is qualified, so a missing one is
/// an error and never a string or another table's.
class SqlWriter {
 public:
  /// An entity under an alias of its own.
  struct Table {
    const Entity* entity;
    std::string alias;
  };

  Table table(const Entity& entity);
  static std::string from(const Table& table);
  std::string column(const Table& table, const Field& field);

  /// The column with the meaning of its declared type: flags as 0 or 1, decimals as they are shown.
  std::string normalized(const Table& table, const Field& field);

  std::string parameter(Value value);
  std::string condition(const Table& table, const Filter& filter);

  /// True where `target`'s row is related to `origin`'s.
  std::string link(const Table& origin, const Relation& relation, const Table& target);

  SqlStatement finish(std::string text);

 private:
  std::string related(const Table& origin, const Filter& filter);
  std::string comparison(const Table& table, const Filter& filter);
  std::string temporalComparison(const std::string& column_sql, const Filter& filter);
  std::string membership(const std::string& subject, std::vector<Value> values);

  SqlStatement statement_;
  int tables_ = 0;
};

std::string quoteIdentifier(std::string_view name);

/// Whether SQLite may leave a number as text, or text as a number, in this column.
bool lacksAffinity(const Entity& entity, const Field& field);

}  // namespace postern
