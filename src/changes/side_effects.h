#pragma once

#include <set>

#include "source/editor.h"

namespace postern {

/// Compares the rows that a database wrote with those that were accounted for. That finds what a
/// cascade or a trigger did, also to rows that the caller cannot see.
class SideEffects {
 public:
  Status start(Editor& editor);
  void expect(const std::string& table, RowEvent event) { ++expected_[table][event]; }

  /// A trigger may have touched a row that is accounted for, in one more update.
  void tolerateUpdate(const std::string& table) { ++tolerated_[table][Updated]; }

  /// A surplus of what this key does would be a cascade that nobody has checked.
  void watch(const ForeignKey& key, bool is_delete);

  /// Refuses such a cascade. Gives why the change cannot be undone, if triggers wrote other rows.
  Result<std::string> finish(Editor& editor);

 private:
  RowTally at_start_;
  RowTally expected_;
  RowTally tolerated_;
  std::set<std::pair<std::string, size_t>> watched_;
};

Failure uncheckedCascade();

}  // namespace postern
