#pragma once

#include "sources/editor.h"

namespace postern {

/// What triggers and rules did to one table, beyond the writes that Postern expected there.
struct TriggerWrites {
  int64_t updated = 0;
  int64_t deleted = 0;
  int64_t all_inserted = 0;  ///< This and the next two include the expected writes.
  int64_t all_updated = 0;
  int64_t all_deleted = 0;
};

/// Compares the database's count of written rows with the writes that Postern expected. That finds
/// what a cascade or a trigger did, even to rows that the caller cannot see.
class SideEffects {
 public:
  /// Starts counting, and defers the constraints that can wait until `finish`.
  Status start(Editor& editor);
  void expect(const std::string& table, RowEvent event);

  /// Allows one more such event as part of a row's own write, as when a trigger stamps the row.
  void tolerate(const std::string& table, RowEvent event) { ++tolerated_[table][event]; }

  /// Requires that one of these tables gain a row, because one was created in a view over them.
  void requireInsert(const Strings& tables);

  /// Makes `finish` refuse any unexpected event of the kind that this key's cascade causes.
  void forbidSurplus(const ForeignKey& key, bool is_delete);
  void forbidSurplus(const std::string& table, RowEvent event) { forbidden_[table][event] = 1; }

  /// Checks the deferred constraints and the counts. If triggers wrote other rows, returns why the
  /// change cannot be undone. Otherwise it returns an empty string.
  Result<std::string> finish(Editor& editor);

  /// After `finish`, returns the tables in which triggers updated or deleted rows.
  const std::map<std::string, TriggerWrites>& triggerWrites() const { return trigger_writes_; }

  /// After `finish`, returns whether one of those is a table that Postern itself did not write.
  bool reachedOtherTables() const { return reached_other_tables_; }

  int64_t expectedWrites() const { return expected_writes_; }

 private:
  RowCounts at_start_;
  RowCounts expected_;
  RowCounts tolerated_;
  RowCounts forbidden_;
  RowCounts receivers_;
  int64_t expected_writes_ = 0;
  int64_t required_inserts_ = 0;
  std::map<std::string, TriggerWrites> trigger_writes_;
  bool reached_other_tables_ = false;
};

/// Returns the refusal of a write that the application's triggers, rules or policies skipped.
Failure skippedByApplication();

/// Returns the refusal of a write that reaches rows which the caller may not change.
Failure uncheckedCascade();

}  // namespace postern
