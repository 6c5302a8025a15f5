#pragma once

#include "writes/effect.h"

// A database may give a deleted row's key to another. A proposal or an undo that names that key
// would then tie its row to a stranger, so both keep a mark of each parent.
namespace postern {

/// Notes, as they are now, the parents that the rows have `is_after` the change or before it, and
/// not on its other side. It replaces any earlier marks.
Status markParents(Editor& editor, const WritePlanner& planner, std::vector<Effect>& effects,
                   bool is_after);

/// Whether each is, as far as can be told, still the row that it was.
Result<bool> areParentsTheSame(Editor& editor, const std::vector<Effect>& effects);

/// Whether the column's name is one that triggers and frameworks move on at any write nearby, as
/// updated_at or items_count. A difference there says nothing of the row.
bool isKeptByTriggers(const std::string& column);

/// The columns in which the row now differs; nothing if it has come or gone. One that the table
/// has gained or lost since does not count.
Result<std::optional<Strings>> differencesFrom(Editor& editor, const Fingerprint& print);

}  // namespace postern
