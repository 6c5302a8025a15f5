#pragma once

#include "operations/import/destination.h"

namespace postern {

struct LoadColumn {
  const Field* field = nullptr;
  std::string heading;      ///< The column's heading in the owner's file. It may be empty.
  bool is_for_new = false;  ///< It fills only new rows, and existing ones keep their value.
};

/// Puts rows into a destination. They are first staged in a temporary table, so that memory does
/// not grow with their number and they can be checked together. A row that matches an existing one
/// updates it, and any other is added. A refusal names the row. The caller commits.
class Loader {
 public:
  /// Returns where the row with this number came from, to begin a message.
  using Place = std::function<std::string(int64_t line)>;

  /// `match` names the fields by which existing rows are recognised, if any. Each is in `columns`
  /// or is one of the destination's tenant fields, which the loader fills in.
  Loader(const ImportContext& context, Destination& destination, std::vector<LoadColumn> columns,
         Strings match, Place place);

  Status start();

  /// Stages a row. `line` must be higher than that of the row before.
  Status add(int64_t line, std::vector<Value> values);

  Result<LoadTally> finish();

  /// Returns an SQL condition for whether some staged row has the values that `t` has in `fields`.
  /// Call it after `finish`.
  Result<std::string> wasGiven(const Strings& fields);

 private:
  // loader.cpp
  Status flush();
  Status stage(const std::vector<size_t>& columns, const OwnerTransaction::Parameters& values);
  Failure explainStaging(const Error& error);
  Result<Strings> indexTable();
  Status indexStage(const Strings& fields);
  Result<int64_t> countOf(const std::string& rows);
  Status writeAndCount(LoadTally& tally);
  Status writeAll(LoadTally& tally);
  Status write(int64_t first, int64_t last, LoadTally& tally);
  Failure explainWriting(int64_t first, int64_t last, const Error& error);
  Status advanceSequences();

  // loader_checks.cpp. Their SQL calls the staged rows `s` and the table `t`.
  Status checkRepeats();
  Status checkNoneIsForeign();
  Status checkParents();
  Status checkAllAreOwned(int64_t expected);
  Result<int64_t> countOwned();
  Result<Strings> firstWhere(const std::string& condition, const Strings& fields);

  std::optional<size_t> indexOf(const std::string& field) const;
  std::string staged(const std::string& field) const;
  std::string valueOf(size_t column) const;
  std::string equalTo(const Strings& fields) const;
  std::string matches() const;
  std::string tableHas(const std::string& condition) const;
  std::string isNew() const;
  std::vector<size_t> updatedColumns() const;
  std::string differs() const;
  std::string placeOf(int64_t line, const Strings& fields) const;

  const ImportContext& context_;
  Destination& destination_;
  OwnerTransaction& database_;
  const Entity& table_;
  const LoadSyntax& syntax_;
  const std::string name_;   // The table's name in SQL.
  const std::string stage_;  // The staging table's name in SQL.
  std::vector<LoadColumn> columns_;
  const Strings match_;
  const Place place_;
  std::vector<size_t> tenant_columns_;
  std::vector<bool> has_empty_;
  OwnerTransaction::Parameters batch_;  // Holds each row's number and then its values.
  size_t batch_bytes_ = 0;
  int64_t rows_ = 0;
  int64_t last_line_ = 0;
  int stage_indexes_ = 0;
};

}  // namespace postern
