#pragma once

#include "operations/import/destination.h"

namespace postern {

/// Decides which field each column of a file fills.
class ColumnMap {
 public:
  /// Each of `maps` is COLUMN=FIELD, or COLUMN= to skip the column.
  static Result<ColumnMap> make(const Destination& destination, const Strings& maps);

  bool knows(const std::string& heading) const;

  struct Assignment {
    size_t cell;
    const Field* field;
  };

  /// Returns the assignments in the order of the header. A column that is mapped twice fills both
  /// fields.
  Result<std::vector<Assignment>> assign(const Strings& header, const ImportContext& context) const;

 private:
  struct ExplicitMap {
    std::string column;
    const Field* field;  // Null to skip the column.
  };

  explicit ColumnMap(const Destination& destination) : destination_(&destination) {}
  const Field* fieldFor(const std::string& heading) const;
  Result<std::vector<Assignment>> assignExplicitMaps(const Strings& header) const;

  const Destination* destination_;
  std::vector<ExplicitMap> explicit_maps_;
};

/// Chooses the rows that have one of the wanted values in each of some columns.
class RowChoice {
 public:
  /// Each of `conditions` is COLUMN=VALUE.
  static Result<RowChoice> make(const Strings& conditions, const Strings& header);

  bool admits(const Strings& cells) const;

 private:
  std::map<size_t, Strings> wanted_;  // The wanted values of each column, with their case folded.
};

}  // namespace postern
