#include "writes/side_effects.h"

namespace postern {
namespace {

RowCounts byRoot(const RowCounts& counts, const RowTally& tally) {
  RowCounts sums;
  for (const auto& [table, own] : counts) {
    auto& sum = sums[tally.roots.contains(table) ? tally.roots.at(table) : table];
    for (size_t event = 0; event < own.size(); ++event) sum[event] += own[event];
  }
  return sums;
}

}  // namespace

Failure skippedByApplication() {
  return fail(Code::NotAllowed,
              "The application's own triggers or policies pass over that change, so nothing was "
              "written. It has to be done in the application.");
}

Failure uncheckedCascade() {
  return fail(Code::NotAllowed,
              "That would also change records that this person may not change. It has to be done "
              "in the application.");
}

Status SideEffects::start(Editor& editor) {
  editor.deferConstraints();
  ASSIGN_OR_RETURN(RowTally tally, editor.tally());
  at_start_ = std::move(tally.counts);
  return {};
}

void SideEffects::expect(const std::string& table, RowEvent event) {
  ++expected_[table][event];
  ++expected_writes_;
}

void SideEffects::requireInsert(const Strings& tables) {
  for (const std::string& table : tables) receivers_[table][Inserted] = 1;
  if (!tables.empty()) ++required_inserts_;
}

void SideEffects::forbidSurplus(const ForeignKey& key, bool is_delete) {
  if (is_delete ? key.on_delete == ForeignKey::Action::None : !key.follows_updates) return;
  forbidSurplus(key.child,
                is_delete && key.on_delete == ForeignKey::Action::Delete ? Deleted : Updated);
}

Result<std::string> SideEffects::finish(Editor& editor) {
  RETURN_IF_ERROR(editor.checkDeferred());
  ASSIGN_OR_RETURN(const RowTally tally, editor.tally());
  RowCounts expected = byRoot(expected_, tally);
  RowCounts tolerated = byRoot(tolerated_, tally);
  RowCounts forbidden = byRoot(forbidden_, tally);
  const RowCounts receivers = byRoot(receivers_, tally);
  std::string cannot_undo;
  int64_t received = 0;
  for (auto [table, surplus] : tally.counts) {
    const bool is_other = !expected.contains(table) && !tolerated.contains(table);
    if (receivers.contains(table)) received += surplus[Inserted] - at_start_[table][Inserted];
    for (size_t event = 0; event < surplus.size(); ++event)
      surplus[event] -= at_start_[table][event] + expected[table][event];
    // An update that moves a row to another partition is counted as a delete and an insert.
    const int64_t moved =
        std::max<int64_t>(std::min({surplus[Inserted], surplus[Deleted], -surplus[Updated]}), 0);
    surplus[Inserted] -= moved;
    surplus[Deleted] -= moved;
    if (surplus[Updated] > 0 || surplus[Deleted] > 0) {
      reached_other_tables_ |= is_other;
      trigger_writes_[table] = {
          std::max<int64_t>(surplus[Updated], 0), std::max<int64_t>(surplus[Deleted], 0),
          surplus[Inserted] + expected[table][Inserted],
          surplus[Updated] + expected[table][Updated], surplus[Deleted] + expected[table][Deleted]};
    }
    for (size_t event = 0; event < surplus.size(); ++event) {
      if (surplus[event] > 0 && forbidden[table][event] > 0) return uncheckedCascade();
      if (surplus[event] > tolerated[table][event])
        cannot_undo = "The database's triggers change other records too.";
    }
  }
  if (received < required_inserts_) return skippedByApplication();
  return cannot_undo;
}

}  // namespace postern
