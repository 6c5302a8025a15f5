#pragma once

#include <set>

#include "writes/side_effects.h"

namespace postern {

/// Refuses a write whose triggers or rules delete or change a row that is someone else's by the
/// published rules (see WritePlanner::ownRows). They may still add rows anywhere, do as they like
/// with the caller's own rows, and keep counters and time stamps up to date in anyone's.
///
/// The database's tally shows which tables they touched. Usually that is none with owners, or only
/// counters in the written rows' parents. Otherwise the write is rolled back, the rows that it
/// touched are judged as they were before it, and it is run again.
class TriggerCheck {
 public:
  TriggerCheck(Editor& editor, const Surface& surface, const WritePlanner& planner)
      : editor_(editor), surface_(surface), planner_(planner) {}

  /// Runs `write` once or twice. Each time, it must start and finish `sideEffects()`. After a
  /// failure part may be written, so call this within Editor::attempt.
  Status run(const std::function<Status()>& write);

  SideEffects& sideEffects() { return side_effects_; }

  /// Remembers the parents of a row that is about to be written, and their parents in turn.
  Status noteParents(const Entity& table, const Cells& row);

  /// Returns whether `run` failed because someone else's row was touched.
  bool hasRefused() const { return has_refused_; }

 private:
  /// A table whose rows have owners, with the entities that tell which are the caller's. That is
  /// the table's own entity or, if it is not published, the views over it alone that have its key.
  struct OwnedTable {
    const Entity* table = nullptr;
    std::vector<Target> updatable;  ///< It is empty if triggers may update every row.
    std::vector<Target> deletable;  ///< It is empty if they may delete every row.
  };

  /// A row that a written row refers to, as it was before the write.
  struct Parent {
    Cells key;
    Cells before;
    bool is_own = false;
  };

  /// A table with owners, in which triggers changed more than the parents' counters.
  struct Suspect {
    const TableShape* shape;
    Entity by_id;  ///< The entity, with the shape's `row_id` as its key.
    const OwnedTable* owned;
    std::vector<Cells> written;                   ///< The ids of rows inserted or updated.
    std::optional<std::set<std::string>> spared;  ///< The own rows that the first run left.
    std::set<std::string> existed;                ///< Those of `written` that were there before.
    std::vector<std::pair<Cells, Cells>> others;  ///< The ids and old cells of others' among them.
    std::vector<Cells> own;                       ///< The ids of rows that triggers may delete.
    bool has_more_own = false;                    ///< There were too many to list in `own`.
  };

  Result<const OwnedTable*> ownedTable(const std::string& name);
  Result<bool> mayUpdate(const OwnedTable& owned, const Cells& id, const Cells& row);
  Status noteAncestors(const Entity& table, const Cells& row, int generations);
  Result<std::optional<Suspect>> suspectIn(const std::string& name, const TriggerWrites& writes);
  bool differsOnlyInCounters(const Suspect& suspect, const Cells& before, const Cells& after,
                             bool is_parent);
  Result<bool> parentsExplain(const Suspect& suspect, int64_t updates);
  Status inspectFirstRun(Suspect& suspect, const TriggerWrites& writes);
  Status judgeOldRows(Suspect& suspect, const TriggerWrites& writes);
  Status checkSecondRun(const Suspect& suspect, const TriggerWrites& writes);
  Result<std::vector<Cells>> writtenRows(const Entity& table);
  Result<std::vector<Cells>> deletableRows(const Suspect& suspect);
  Result<bool> policiesPermit(const Suspect& suspect, WriteOperation operation, const Cells& id);
  Failure refuse();

  Editor& editor_;
  const Surface& surface_;
  const WritePlanner& planner_;
  SideEffects side_effects_;
  std::map<std::string, std::map<std::string, Parent>> parents_;  // By table and encoded key.
  std::map<std::string, OwnedTable> owned_tables_;
  std::optional<std::set<ColumnName>> ruled_columns_;  // It is filled when first needed.
  bool has_refused_ = false;
};

}  // namespace postern
