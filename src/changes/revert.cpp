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

class Reversal {
 public:
  Reversal(Editor& editor, const ChangePlanner& planner, const ChangePlan& plan,
           std::vector<Effect> effects)
      : editor_(editor), planner_(planner), checks_(editor, planner), effects_(std::move(effects)) {
    permits_.emplace(std::pair(plan.permit().target.table->name, plan.operation()), plan.permit());
  }

  Status run() {
    for (Effect& effect : effects_) RETURN_IF_ERROR(checkUntouched(effect));
    RETURN_IF_ERROR(side_effects_.start(editor_));
    RETURN_IF_ERROR(restoreDeleted());
    for (auto effect = effects_.rbegin(); effect != effects_.rend(); ++effect) {
      if (effect->after) RETURN_IF_ERROR(takeBack(*effect));
    }
    if (const auto finished = side_effects_.finish(editor_); !finished)
      return finished.error().code == Code::NotAllowed ? changedSince() : fail(finished.error());
    for (const Effect& effect : effects_) {
      if (!effect.before) continue;
      const Permit& permit = permitOf(effect);
      ASSIGN_OR_RETURN(
          const auto back,
          checks_.findWritable(permit, cellsOf(effect.before->cells, permit.target.table->key),
                               Filter::constant(true), 1));
      if (back.empty()) return outOfReach();
    }
    return {};
  }

 private:
  // Deleted rows that are not back yet, by entity and the cells that keys refer to.
  using Missing = std::map<std::string, const Effect*>;

  const Permit& permitOf(const Effect& effect) const {
    return permits_.at({effect.entity, effect.operation()});
  }

  Status checkUntouched(Effect& effect) {
    if (const std::pair name(effect.entity, effect.operation()); !permits_.contains(name)) {
      auto permit = planner_.permit(name.first, name.second);
      if (!permit) return outOfReach();
      permits_.emplace(name, std::move(*permit));
    }
    if (!effect.after) return {};
    const Permit& permit = permitOf(effect);
    const Target& target = permit.target;
    ASSIGN_OR_RETURN(
        auto now,
        editor_.find(target, cellsOf(effect.after->cells, target.table->key),
                     effect.is_cascade ? Filter::constant(true) : target.readable, {}, 2));
    if (now.size() != 1 || now[0].cells != effect.after->cells) return changedSince();
    effect.after = std::move(now[0]);
    if (effect.before) return {};
    ASSIGN_OR_RETURN(const auto tests, checks_.prepareTests(permit, effect.after->cells));
    RETURN_IF_ERROR(checks_.findWritten(permit, effect.after->cells, tests));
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
      ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*permitOf(effect).target.table));
      for (const ForeignKey& key : shape->dependents)
        missing[key.parent +
                encodeCells(cellsOf(effect.before.value().cells, key.parent_columns))] = &effect;
    }
    std::vector<std::pair<const Effect*, Cells>> unlinked;
    while (!waiting.empty()) {
      const size_t before = waiting.size();
      for (const Effect* effect : std::exchange(waiting, {})) {
        ASSIGN_OR_RETURN(const Cells links, linksToMissing(*effect, missing));
        if (links.empty()) {
          RETURN_IF_ERROR(restore(*effect, {}, missing));
        } else {
          waiting.push_back(effect);
        }
      }
      if (waiting.size() == before) {
        ASSIGN_OR_RETURN(unlinked.emplace_back(), breakCircle(waiting, missing));
      }
    }
    for (const auto& [effect, links] : unlinked) RETURN_IF_ERROR(relink(*effect, links));
    return {};
  }

  // The cells by which a deleted row refers to others that are not back yet.
  Result<Cells> linksToMissing(const Effect& effect, const Missing& missing) {
    const Cells& row = effect.before.value().cells;
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*permitOf(effect).target.table));
    Cells links;
    for (const ForeignKey& key : shape->parents) {
      const Cells cells = renamedCells(row, key.columns, key.parent_columns);
      const auto parent = missing.find(key.parent + encodeCells(cells));
      if (!hasNull(cells) && parent != missing.end() && parent->second != &effect)
        links.merge(cellsOf(row, key.columns));
    }
    return links;
  }

  // Restores the first row that can do without its links for now, and gives it with them.
  Result<std::pair<const Effect*, Cells>> breakCircle(std::vector<const Effect*>& waiting,
                                                      Missing& missing) {
    for (const Effect* effect : waiting) {
      ASSIGN_OR_RETURN(Cells links, linksToMissing(*effect, missing));
      const Strings& key = permitOf(*effect).target.table->key;
      if (std::any_of(key.begin(), key.end(),
                      [&](const auto& name) { return links.contains(name); }))
        continue;
      const Status restored = editor_.attempt([&]() -> Result<bool> {
        RETURN_IF_ERROR(restore(*effect, links, missing));
        return true;
      });
      if (!restored && restored.error().code == Code::Constraint) continue;
      RETURN_IF_ERROR(restored);
      std::erase(waiting, effect);
      return std::pair(effect, std::move(links));
    }
    return fail(Code::NotAllowed,
                "These rows need each other in a circle, so none can go back first.");
  }

  Status restore(const Effect& effect, const Cells& left_null, Missing& missing) {
    const Entity& table = *permitOf(effect).target.table;
    const Cells& row = effect.before.value().cells;
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    if (!table.key_is_certain) {  // The database would not stop a twin.
      ASSIGN_OR_RETURN(const bool is_taken,
                       editor_.exists(table, cellsOf(row, table.key), Filter::constant(true)));
      if (is_taken) return changedSince();
    }
    Cells values = settable(row, *shape);
    for (const auto& [name, value] : left_null) values[name] = Value();
    RETURN_IF_ERROR(editor_.restore(table, values));
    for (const ForeignKey& key : shape->dependents)
      missing.erase(key.parent + encodeCells(cellsOf(row, key.parent_columns)));
    return {};
  }

  Status relink(const Effect& effect, const Cells& links) {
    const Entity& table = *permitOf(effect).target.table;
    side_effects_.expect(table.name, Updated);
    ASSIGN_OR_RETURN(const auto written,
                     editor_.update(table, {effect.before.value().cells}, links));
    return written.size() == 1 ? Status() : outOfReach();
  }

  Status takeBack(const Effect& effect) {
    const Entity& table = *permitOf(effect).target.table;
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
    return written.size() == 1 ? Status() : whyUnwritten(editor_, permitOf(effect).target, now);
  }

  Editor& editor_;
  const ChangePlanner& planner_;
  RowChecks checks_;
  std::vector<Effect> effects_;
  std::map<std::pair<std::string, std::string>, Permit> permits_;  // By entity and operation.
  SideEffects side_effects_;
};

}  // namespace

Failure outOfReach() {
  return fail(Code::NotAllowed,
              "The person may no longer change these records. Nothing was undone.");
}

Status revertChange(Editor& editor, const ChangePlanner& planner, const ChangePlan& plan,
                    std::vector<Effect> effects) {
  Status reverted = Reversal(editor, planner, plan, std::move(effects)).run();
  if (!reverted && reverted.error().code == Code::Constraint) return changedSince();
  return reverted;
}

}  // namespace postern
