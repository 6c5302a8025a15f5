#pragma once

#include <map>
#include <set>
#include <string>

namespace postern {

/// A column of a table or view. An empty `field` stands for the rows themselves, as in count(*).
struct ColumnName {
  std::string entity;
  std::string field;

  auto operator<=>(const ColumnName&) const = default;  // NOLINT(modernize-use-nullptr): misread
};

/// The columns that something is made from.
struct Lineage {
  std::set<ColumnName> columns;
  /// False if it may be made from any column at all, as a search index or a function's result is.
  bool is_complete = true;
  /// Whether each value is that of one of the columns, unchanged.
  bool is_copy = false;

  bool operator==(const Lineage&) const = default;
};

/// What an entity shows of other columns. Views do, and so do generated columns and PostgreSQL's
/// tables that inherit. It is empty for an ordinary table.
struct ViewInputs {
  Lineage rows;                           ///< All that it reads, for any purpose.
  std::map<std::string, Lineage> fields;  ///< A field that is absent holds values of its own.

  bool operator==(const ViewInputs&) const = default;
};

/// Pairs of columns that a view's joins or conditions make equal.
using Equalities = std::set<std::pair<ColumnName, ColumnName>>;

/// Adds each column that is equal to one of the lineage's, since that one then gives its value.
void addEqualColumns(Lineage& lineage, const Equalities& equalities);

/// Gives the inputs of `entity` with their own inputs added, to any depth. `direct` has the inputs
/// of each entity that has some.
ViewInputs withIndirectInputs(const std::string& entity,
                              const std::map<std::string, ViewInputs>& direct);

}  // namespace postern
