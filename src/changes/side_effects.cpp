#include "changes/side_effects.h"

namespace postern {

Failure uncheckedCascade() {
  return fail(Code::NotAllowed,
              "That would also change records that this person may not change. It has to be done "
              "in the application.");
}

Status SideEffects::start(Editor& editor) {
  ASSIGN_OR_RETURN(at_start_, editor.tally());
  return {};
}

void SideEffects::watch(const ForeignKey& key, bool is_delete) {
  if (is_delete ? key.on_delete == ForeignKey::Action::None : !key.follows_updates) return;
  watched_.emplace(key.child,
                   is_delete && key.on_delete == ForeignKey::Action::Delete ? Deleted : Updated);
}

Result<std::string> SideEffects::finish(Editor& editor) {
  ASSIGN_OR_RETURN(const RowTally written, editor.tally());
  std::string lasting;
  for (const auto& [table, counts] : written) {
    for (size_t event = 0; event < counts.size(); ++event) {
      const int64_t surplus = counts[event] - at_start_[table][event] - expected_[table][event];
      if (surplus > 0 && watched_.contains({table, event})) return uncheckedCascade();
      if (surplus > tolerated_[table][event])
        lasting = "The database's triggers change other records too.";
    }
  }
  return lasting;
}

}  // namespace postern
