#pragma once

#include "sources/editor.h"

namespace postern {

/// Applies a caller's conditions to the rows of one change.
class RowChecks {
 public:
  RowChecks(Editor& editor, const WritePlanner& planner) : editor_(editor), planner_(planner) {}

  /// The readable rows that have these cells and pass `filter`. Refuses if one of them may not be
  /// written as it stands, or if the change cannot keep so much.
  Result<std::vector<RowImage>> findWritable(const Permit& permit, const Cells& cells,
                                             Filter filter, int64_t most);

  /// The row that a tool's `id` names, or NotFound.
  Result<RowImage> findById(const Permit& permit, const Filter& id);

  /// Each key that has a column among `set`, and all its columns in `row`, must name a parent that
  /// the caller can read. No policy of a database holds its foreign keys to that.
  Status checkParents(const Entity& table, const Cells& row, const Strings& set);

  /// Judges what can be judged of a row before it is written, and gives the tests for afterwards.
  /// Its parents are judged now, so that a new row cannot vouch for itself.
  Result<std::vector<Filter>> prepareTests(const Permit& permit, const Cells& row);

  /// For a write that a unique key has refused. Where the caller chose a part of that key which a
  /// condition tests, and the other row is not theirs to read, this gives the condition's refusal.
  /// Otherwise a key such as (owner, title) would tell which titles another owner has.
  Status checkClash(const Permit& permit, const Cells& row, Strings chosen, const Violation& clash);

  /// The row that was just written, as it now stands, if it passes those tests.
  Result<RowImage> findWritten(const Permit& permit, const Cells& written,
                               const std::vector<Filter>& tests);

 private:
  Result<Filter> judgeParent(const Filter& related, const Cells& row);
  Result<bool> existsOnce(const void* question, const Entity& table, const Cells& cells,
                          const Filter& filter);

  Editor& editor_;
  const WritePlanner& planner_;
  std::map<std::pair<const void*, std::string>, bool> answers_;
  int64_t room_ = kMostKeptBytes;  // For the rows that the change keeps.
};

/// The table's foreign keys, and the relations to one row that the config adds.
Result<std::vector<ForeignKey>> parentKeysOf(Editor& editor, const Entity& table);

/// The filter with what `judge` makes of each of its own tests of related rows.
Result<Filter> withRelatedJudged(const Filter& filter,
                                 const std::function<Result<Filter>(const Filter&)>& judge);

/// The first condition on a written row that compares one of these fields; null if there is none.
const Condition* conditionOn(const Permit& permit, const Strings& fields);

bool hasNull(const Cells& cells);

Failure noSuchRow(const Entity& table);
Failure noReadableParent(const std::string& fields);

/// For when a database would not change a row that it had shown a moment ago.
Failure whyUnwritten(Editor& editor, const Target& target, const RowImage& row);

}  // namespace postern
