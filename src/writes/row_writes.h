#pragma once

#include "writes/effect.h"
#include "writes/trigger_check.h"

namespace postern {

/// A table's row that a write through a view has changed. Empty cells stand for no row.
struct BaseRow {
  const Entity* table;
  Cells key;
  Cells before;
  Cells after;
};

/// Writes one row at a time, finds out what the application's views, triggers and rules made of
/// that write, and tells SideEffects what to expect. The caller's rules are left to RowChecks.
class RowWrites {
 public:
  RowWrites(Editor& editor, TriggerCheck& triggers) : editor_(editor), triggers_(triggers) {}

  /// Each of these returns the row as it was written, or at least its key.
  Result<Cells> insert(const Permit& permit, const Cells& values);
  Result<Cells> update(const Permit& permit, const RowImage& row, const Cells& values);

  /// Deletes the row. If the application only marks it as deleted, this returns it as it now is.
  Result<std::optional<RowImage>> remove(const Permit& permit, const RowImage& row);

  /// Returns the rows behind the view that the latest write changed, if the view's key leads to
  /// them.
  const std::vector<BaseRow>& bases() const { return bases_; }
  void noteBasesIn(Effect& effect) const;

 private:
  Result<Cells> insertAndFind(const Permit& permit, const Cells& values);
  Status prepare(const Entity& table, const RowImage& row);
  Result<std::optional<RowImage>> reload(const Target& target, const RowImage& row,
                                         size_t returned);
  Result<bool> hasValues(const Entity& table, const RowImage& row, const Cells& values);
  Status findBases(const Entity& view, const Cells& row);
  Status compareBases(const Entity& view, RowEvent event);

  Editor& editor_;
  TriggerCheck& triggers_;
  SideEffects& side_effects_ = triggers_.sideEffects();
  std::vector<BaseRow> bases_;
};

}  // namespace postern
