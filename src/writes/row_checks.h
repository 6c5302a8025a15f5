#pragma once

#include "sources/editor.h"

namespace postern {

/// Tests the rows of one change against the conditions of the caller's permits.
class RowChecks {
 public:
  RowChecks(Editor& editor, const WritePlanner& planner) : editor_(editor), planner_(planner) {}

  /// Returns the readable rows that have these cells and pass `filter`. Refuses if one of them
  /// fails a condition, or if they are too large to keep.
  Result<std::vector<RowImage>> findWritable(const Permit& permit, const Cells& cells,
                                             Filter filter, int64_t most);

  /// Returns the row that a tool's `id` names, or refuses with NotFound.
  Result<RowImage> findById(const Permit& permit, const Filter& id);

  /// Refuses unless each foreign key with a column in `set` names a parent that the caller can
  /// read. A database's own policies do not check that. A key with a null in it is skipped.
  Status checkParents(const Entity& table, const Cells& row, const Strings& set);

  /// Returns the tests that the row must pass once it is written, or refuses if it fails one
  /// already. Tests of its parents are decided now, so that a new row cannot grant the right to
  /// create itself.
  Result<std::vector<Filter>> prepareTests(const Permit& permit, const Cells& row);

  /// Call this when a unique key has refused a write. If the other row is unreadable, and a
  /// condition tests a part of the key that the caller chose, it returns that condition's refusal.
  /// Otherwise a key such as (owner, title) would reveal another owner's titles.
  Status checkClash(const Permit& permit, const Cells& row, Strings chosen, const Violation& clash);

  /// Reloads the row that was just written, and refuses unless it passes the tests from
  /// prepareTests.
  Result<RowImage> findWritten(const Permit& permit, const Cells& written,
                               const std::vector<Filter>& tests);

 private:
  Result<Filter> judgeParent(const Filter& related, const Cells& row);
  Result<bool> existsOnce(const void* question, const Entity& table, const Cells& cells,
                          const Filter& filter);

  Editor& editor_;
  const WritePlanner& planner_;
  std::map<std::pair<const void*, std::string>, bool> answers_;
  int64_t room_ = kMostKeptBytes;  // The bytes of rows that the change may still load.
};

/// Returns the table's foreign keys, and the config's relations to one row as if they were keys.
Result<std::vector<ForeignKey>> parentKeysOf(Editor& editor, const Entity& table);

/// Returns the filter with each outermost test of related rows replaced by what `judge` returns.
Result<Filter> withRelatedJudged(const Filter& filter,
                                 const std::function<Result<Filter>(const Filter&)>& judge);

/// Returns the first condition on the written row that compares one of these fields, or null.
const Condition* conditionOn(const Permit& permit, const Strings& fields);

bool hasNull(const Cells& cells);

Failure noSuchRow(const Entity& table);
Failure noReadableParent(const std::string& fields);

/// Explains why a statement did not change a row that the database had shown a moment before.
Failure whyUnwritten(Editor& editor, const Target& target, const RowImage& row);

/// Returns the columns that a violation names, hidden ones included.
Strings columnsNamedIn(const Violation& violation, const TableShape& shape);

/// Words a constraint's refusal so that the caller can act on it. The message names only fields
/// that the caller can see, and quotes no value.
Error explainViolation(const Violation& violation, const Permit& permit, const TableShape& shape,
                       bool is_delete);

}  // namespace postern
