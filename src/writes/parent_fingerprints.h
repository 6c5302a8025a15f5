#pragma once

#include "writes/effect.h"

// A database may give a deleted row's key to a new row. A proposal or an undo that names that key
// would then link its row to an unrelated parent, so both keep a fingerprint of each parent.
namespace postern {

/// Replaces the effects' `parents` with fingerprints taken now. With `is_after` they are of the
/// parents that the change gives its rows, and otherwise of those that it takes from them.
Status fingerprintParents(Editor& editor, const WritePlanner& planner, std::vector<Effect>& effects,
                          bool is_after);

/// Returns whether each fingerprinted parent is still the same row, as far as can be told.
Result<bool> areParentsTheSame(Editor& editor, const std::vector<Effect>& effects);

/// Returns whether a column is named like updated_at or items_count. Triggers and frameworks change
/// such columns at any nearby write, so a difference in one does not mean that the row was edited.
bool isCounterOrTimestamp(const std::string& column);

/// Returns the columns in which the row now differs, or nothing if the row has appeared or gone. A
/// column that the table has gained or lost since is ignored.
Result<std::optional<Strings>> differencesFrom(Editor& editor, const Fingerprint& print);

}  // namespace postern
