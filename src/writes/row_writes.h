#pragma once

#include "writes/effect.h"
#include "writes/side_effects.h"

namespace postern {

/// A table's row that a write through a view has changed. Empty cells stand for no row.
struct BaseRow {
  const Entity* table;
  Cells key;
  Cells before;
  Cells after;
};

/// Writes one row at a time, finds out what the application's views, triggers and rules made of
/// that, and tells `side_effects` what to expect. It judges no rule of the caller's.
class RowWrites {
 public:
  RowWrites(Editor& editor, SideEffects& side_effects)
      : editor_(editor), side_effects_(side_effects) {}

  /// Each gives the row as it was written, or at least its key.
  Result<Cells> insert(const Target& target, const Cells& values);
  Result<Cells> update(const Target& target, const RowImage& row, const Cells& values);

  /// Gives the row as it now is, if the application marks it as deleted and keeps it.
  Result<std::optional<RowImage>> remove(const Target& target, const RowImage& row);

  /// Those of the latest write, as far as a view's key leads to them.
  const std::vector<BaseRow>& bases() const { return bases_; }
  void noteBasesIn(Effect& effect) const;

 private:
  Result<Cells> insertAndSeek(const Target& target, const Cells& values);
  Status prepare(const Entity& table, const RowImage& row);
  Result<std::optional<RowImage>> lookAgain(const Target& target, const RowImage& row,
                                            size_t returned);
  Result<bool> hasValues(const Entity& table, const RowImage& row, const Cells& values);
  Status findBases(const Entity& view, const Cells& row);
  Status compareBases(const Entity& view, RowEvent event);

  Editor& editor_;
  SideEffects& side_effects_;
  std::vector<BaseRow> bases_;
};

}  // namespace postern
