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

/// The columns from which a derived field, or a view's rows, are made.
struct Lineage {
  std::set<ColumnName> columns;
  /// False if it may be made from any column at all, as a search index or a function's result is.
  bool is_complete = true;
  /// Whether each value is that of one of the columns, unchanged.
  bool is_copy = false;
  /// The entities whose rows a table's field is computed from under no row rule, as an Airtable
  /// lookup or rollup is.
  std::set<std::string> linked_entities;

  bool operator==(const Lineage&) const = default;
};

/// The other columns whose values an entity shows. Views have such inputs, and so do generated
/// columns and tables that inherit. An ordinary table has none.
struct ViewInputs {
  Lineage rows;                           ///< Every column that it reads, for any purpose.
  std::map<std::string, Lineage> fields;  ///< A field that is absent holds values of its own.

  bool operator==(const ViewInputs&) const = default;
};

/// Pairs of columns that a view's joins or conditions make equal.
using Equalities = std::set<std::pair<ColumnName, ColumnName>>;

/// Adds each column that a join makes equal to one of the lineage's, whose value it thus reveals.
void addEqualColumns(Lineage& lineage, const Equalities& equalities);

/// Returns the inputs of `entity` with their own inputs added, to any depth. `direct` has the
/// immediate inputs of each entity.
ViewInputs withIndirectInputs(const std::string& entity,
                              const std::map<std::string, ViewInputs>& direct);

}  // namespace postern
