#include "changes/revert.h"

#include "changes/row_checks.h"
#include "changes/side_effects.h"

namespace postern {
namespace {

Failure changedSince() {
  return fail(
      Code::Stale,
      "These records, or others that depend on them, have changed since. Nothing was undone.");
}

Failure outOfReach() {
  return fail(Code::NotAllowed, "The person no longer has access to these records.");
}

class Reversal {
 public:
  Reversal(Editor& editor, std::vector<Effect> effects)
      : editor_(editor), effects_(std::move(effects)) {}

  Status run(const ChangePlanner& planner) {
    for (Effect& effect : effects_) RETURN_IF_ERROR(checkUntouched(planner, effect));
    RETURN_IF_ERROR(side_effects_.start(editor_));
    RETURN_IF_ERROR(restoreDeleted());
    for (auto effect = effects_.rbegin(); effect != effects_.rend(); ++effect) {
      if (effect->after) RETURN_IF_ERROR(takeBack(*effect));
    }
    if (const auto finished = side_effects_.finish(editor_); !finished)
      return finished.error().code == Code::NotAllowed ? changedSince() : fail(finished.error());
    for (const Effect& effect : effects_) {
      if (!effect.before) continue;
      const Target& target = targets_.at(effect.entity);
      ASSIGN_OR_RETURN(
          const bool is_readable,
          editor_.exists(*target.table, cellsOf(effect.before->cells, target.table->key),
                         target.readable));
      if (!is_readable) return outOfReach();
    }
    return {};
  }

 private:
  // Deleted rows that are not back yet, by entity and the cells that keys refer to.
  using Missing = std::map<std::string, const Effect*>;

  Status checkUntouched(const ChangePlanner& planner, Effect& effect) {
    if (!targets_.contains(effect.entity)) {
      auto target = planner.target(effect.entity);
      if (!target) return outOfReach();
      targets_.emplace(effect.entity, std::move(*target));
    }
    if (!effect.after) return {};
    const Target& target = targets_.at(effect.entity);
    ASSIGN_OR_RETURN(
        auto now,
        editor_.find(target, cellsOf(effect.after->cells, target.table->key),
                     effect.is_cascade ? Filter::constant(true) : target.readable, {}, 2));
    if (now.size() != 1 || now[0].cells != effect.after->cells) return changedSince();
    effect.after = std::move(now[0]);
    return {};
  }

  static Cells settable(Cells cells, const TableShape& shape) {
    for (const std::string& name : shape.generated) cells.erase(name);
    return cells;
  }

  // A row waits for the deleted rows that it refers to.
  Status restoreDeleted() {
    std::vector<const Effect*> waiting;
    Missing missing;
    for (const Effect& effect : effects_) {
      if (effect.after) continue;
      waiting.push_back(&effect);
      ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*targets_.at(effect.entity).table));
      for (const ForeignKey& key : shape->dependents)
        missing[key.parent +
                encodeCells(cellsOf(effect.before.value().cells, key.parent_columns))] = &effect;
    }
    while (!waiting.empty()) {
      const size_t before = waiting.size();
      for (const Effect* effect : std::exchange(waiting, {})) {
        ASSIGN_OR_RETURN(const bool is_back, restoreIfReady(*effect, missing));
        if (!is_back) waiting.push_back(effect);
      }
      if (waiting.size() == before)
        return fail(Code::NotAllowed, "These rows refer to each other in a circle.");
    }
    return {};
  }

  Result<bool> restoreIfReady(const Effect& effect, Missing& missing) {
    const Entity& table = *targets_.at(effect.entity).table;
    const Cells& row = effect.before.value().cells;
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    for (const ForeignKey& key : shape->parents) {
      const Cells cells = renamedCells(row, key.columns, key.parent_columns);
      const auto parent = missing.find(key.parent + encodeCells(cells));
      if (!hasNull(cells) && parent != missing.end() && parent->second != &effect) return false;
    }
    if (!table.key_is_certain) {  // The database would not stop a twin.
      ASSIGN_OR_RETURN(const bool is_taken,
                       editor_.exists(table, cellsOf(row, table.key), Filter::constant(true)));
      if (is_taken) return changedSince();
    }
    RETURN_IF_ERROR(editor_.restore(table, settable(row, *shape)));
    for (const ForeignKey& key : shape->dependents)
      missing.erase(key.parent + encodeCells(cellsOf(row, key.parent_columns)));
    return true;
  }

  Status takeBack(const Effect& effect) {
    const Entity& table = *targets_.at(effect.entity).table;
    const RowImage& now = effect.after.value();
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    Cells old = effect.before ? settable(effect.before->cells, *shape) : Cells();
    std::erase_if(old, [&](const auto& cell) { return now.cells.at(cell.first) == cell.second; });
    if (effect.before && old.empty()) return {};
    for (const ForeignKey& key : shape->dependents) {
      const auto is_reset = [&](const std::string& name) { return old.contains(name); };
      if (!effect.before ||
          std::any_of(key.parent_columns.begin(), key.parent_columns.end(), is_reset))
        side_effects_.watch(key, !effect.before);
    }
    side_effects_.expect(table.name, effect.before ? Updated : Deleted);
    ASSIGN_OR_RETURN(const auto written,
                     effect.before ? editor_.update(table, now, old) : editor_.remove(table, now));
    return written.size() == 1 ? Status() : whyUnwritten(editor_, targets_.at(effect.entity), now);
  }

  Editor& editor_;
  std::vector<Effect> effects_;
  std::map<std::string, Target> targets_;
  SideEffects side_effects_;
};

}  // namespace

Status revertChange(Editor& editor, const ChangePlanner& planner, std::vector<Effect> effects) {
  Status reverted = Reversal(editor, std::move(effects)).run(planner);
  if (!reverted && reverted.error().code == Code::Constraint) return changedSince();
  return reverted;
}

}  // namespace postern
