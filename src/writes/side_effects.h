#pragma once

#include "sources/editor.h"

namespace postern {

/// Compares the rows that a database wrote with those that were accounted for. That finds what a
/// cascade or a trigger did, also to rows that the caller cannot see.
class SideEffects {
 public:
  /// Defers what constraints can be, until `finish`.
  Status start(Editor& editor);
  void expect(const std::string& table, RowEvent event) { ++expected_[table][event]; }

  /// One more such event may be part of a row's own write, as when a trigger stamps it.
  void tolerate(const std::string& table, RowEvent event) { ++tolerated_[table][event]; }

  /// A row was created through a view over these tables, so one of them must have gained a row.
  void requireInsert(const Strings& tables);

  /// A surplus of what this key does would be a cascade that nobody has checked.
  void watch(const ForeignKey& key, bool is_delete);
  void watch(const std::string& table, RowEvent event) { watched_[table][event] = 1; }

  /// Refuses such a cascade, and what a deferred constraint does. Gives why the change cannot be
  /// undone, if triggers wrote other rows.
  Result<std::string> finish(Editor& editor);

  /// After `finish`: whether triggers updated or deleted rows of a table that was not written.
  bool reachedOtherTables() const { return reached_other_tables_; }

 private:
  RowCounts at_start_;
  RowCounts expected_;
  RowCounts tolerated_;
  RowCounts watched_;
  RowCounts receivers_;
  int64_t required_inserts_ = 0;
  bool reached_other_tables_ = false;
};

/// The refusal of a write that the application's triggers, rules or policies left undone.
Failure passedOver();

Failure uncheckedCascade();

}  // namespace postern
