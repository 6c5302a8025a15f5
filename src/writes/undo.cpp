#include "writes/apply.h"
#include "writes/effect.h"
#include "writes/row_checks.h"
#include "writes/row_writes.h"

namespace postern {
namespace {

Failure changedSince() {
  return fail(
      Code::Stale,
      "These records, or others that depend on them, have changed since. Nothing was undone.");
}

Failure migratedSince(std::string_view what) {
  return fail(Code::Conflict,
              "A migration has changed the database's schema since: {}. So this can no longer be "
              "undone here. Nothing was changed.",
              what);
}

// Checks that a change's rows are as it left them, and then writes its opposite.
class Undo {
 public:
  Undo(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
       std::vector<Effect> effects, TriggerCheck& triggers)
      : editor_(editor),
        planner_(planner),
        permit_(planner.undoPermit(plan.permit())),
        checks_(editor, planner),
        effects_(std::move(effects)),
        side_effects_(triggers.sideEffects()),
        rows_(editor, triggers) {}

  Status run() {
    editor_.violation.reset();
    Status done = putBack();
    if (done || done.error().code != Code::Constraint) return done;
    using Kind = Violation::Kind;
    const Kind kind = editor_.violation ? editor_.violation->kind : Kind::Taken;
    if (kind == Kind::Taken || kind == Kind::Reference) return changedSince();
    if (kind == Kind::Raised)
      return fail(Code::NotAllowed,
                  "The application's own triggers refuse to put this back. Nothing was undone.");
    // These rows were accepted once, so the constraint must be new.
    return migratedSince(
        fmt::format("a new column or constraint refuses the old {} rows", permit_.table().name));
  }

 private:
  // The deleted rows that are not restored yet, by entity and by the cells that keys refer to.
  using Missing = std::map<std::string, const Effect*>;

  Status putBack() {
    for (Effect& effect : effects_) RETURN_IF_ERROR(checkUntouched(effect));
    // This is reported last, because a rule that now refuses is the more useful reason.
    ASSIGN_OR_RETURN(const bool are_parents_the_same, areParentsTheSame(editor_, effects_));
    RETURN_IF_ERROR(side_effects_.start(editor_));
    RETURN_IF_ERROR(restoreDeleted());
    for (auto effect = effects_.rbegin(); effect != effects_.rend(); ++effect) {
      if (effect->after) RETURN_IF_ERROR(undoCreateOrUpdate(*effect));
    }
    if (const auto finished = side_effects_.finish(editor_); !finished)
      return finished.error().code == Code::NotAllowed ? changedSince() : fail(finished.error());
    // The change itself reached none of those rows, so they have come since, and may be anyone's.
    if (side_effects_.reachedOtherTables()) return changedSince();
    for (const Effect& effect : effects_) {
      if (!effect.before) continue;
      const Permit& permit = permitOf(effect);
      ASSIGN_OR_RETURN(
          const auto back,
          checks_.findWritable(permit, cellsOf(effect.before->cells, permit.table().key),
                               Filter::constant(true), 1));
      if (back.empty()) return are_parents_the_same ? noLongerPermitted() : changedSince();
      RETURN_IF_ERROR(checkBasesAreBack(effect));
    }
    return are_parents_the_same ? Status() : changedSince();
  }

  const Permit& permitOf(const Effect& effect) const {
    return effect.is_cascade ? permits_.at({effect.entity, effect.operation()}) : permit_;
  }

  Status checkUntouched(Effect& effect) {
    const std::pair name(effect.entity, effect.operation());
    if (effect.is_cascade && !permits_.contains(name)) {
      auto permit = planner_.permit(name.first, name.second);
      if (!permit) return noLongerPermitted();
      permits_.emplace(name, planner_.undoPermit(std::move(*permit)));
    }
    if (!effect.types.empty()) types_[effect.entity] = effect.types;
    for (const Fingerprint& base : effect.bases_after) {
      ASSIGN_OR_RETURN(const auto changed, differencesFrom(editor_, base));
      if (!changed || !changed->empty()) return changedSince();
    }
    if (!effect.after) return checkSameTypes(permitOf(effect).table());
    const Permit& permit = permitOf(effect);
    const Target& target = permit.target();
    // A row that a delete marked or reset may be unreadable until it is put back.
    auto now = editor_.find(
        target, cellsOf(effect.after->cells, target.table->key),
        permit_.operation() == WriteOperation::Delete ? Filter::constant(true) : target.readable,
        2);
    if (!now && now.error().code != Code::OverLimit) return fail(now.error());
    if (!now || now->size() != 1) return changedSince();
    RETURN_IF_ERROR(checkSameRow(effect, now->front().cells));
    effect.after = std::move(now->front());
    if (effect.before) return {};
    ASSIGN_OR_RETURN(const auto tests, checks_.prepareTests(permit, effect.after->cells));
    RETURN_IF_ERROR(checks_.findWritten(permit, effect.after->cells, tests));
    return {};
  }

  // A migration that changed a column's type may have converted its values, but not the kept ones.
  Status checkSameTypes(const Entity& table, const std::string& only_column = {}) {
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    for (const auto& [column, type] : types_[table.name]) {
      if (!only_column.empty() && column != only_column) continue;
      const auto now = shape->every_column.find(column);
      if (!type.empty() && now != shape->every_column.end() && now->second.type != type)
        return migratedSince(fmt::format("a column of {} has another type", table.name));
    }
    return {};
  }

  // A column that was added since matters only if the row is to be deleted, and someone filled it.
  Status checkSameRow(const Effect& effect, const Cells& now) {
    const Entity& table = permitOf(effect).table();
    const Cells& left = effect.after.value().cells;
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    for (const auto& [column, value] : now) {
      if (left.contains(column)) {
        if (left.at(column) == value) continue;
        RETURN_IF_ERROR(checkSameTypes(table, column));
        return changedSince();
      }
      if (effect.before || value == Value() || contains(shape->generated, column)) continue;
      ASSIGN_OR_RETURN(const bool is_unfilled,
                       editor_.holdsDefault(table, cellsOf(now, table.key), column));
      if (!is_unfilled) return changedSince();
    }
    return {};
  }

  // A view may leave out columns or compute them, so what is put back through it can differ.
  Status checkBasesAreBack(const Effect& effect) {
    for (const Fingerprint& base : effect.bases_before) {
      ASSIGN_OR_RETURN(auto changed, differencesFrom(editor_, base));
      if (changed && effect.after) std::erase_if(*changed, isCounterOrTimestamp);
      if (!changed || !changed->empty())
        return fail(Code::NotAllowed,
                    "{} cannot put the row back exactly as it was. Nothing was undone.",
                    effect.entity);
    }
    return {};
  }

  static Cells settable(Cells cells, const TableShape& shape) {
    for (const std::string& name : shape.generated) cells.erase(name);
    return cells;
  }

  // Restores each row after the deleted rows that it refers to.
  Status restoreDeleted() {
    std::vector<const Effect*> waiting;
    Missing missing;
    for (const Effect& effect : effects_) {
      if (effect.after) continue;
      waiting.push_back(&effect);
      ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(permitOf(effect).table()));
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

  // Returns the cells by which a deleted row refers to others that are not restored yet.
  Result<Cells> linksToMissing(const Effect& effect, const Missing& missing) {
    const Cells& row = effect.before.value().cells;
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(permitOf(effect).table()));
    Cells links;
    for (const ForeignKey& key : shape->parents) {
      const Cells cells = renamedCells(row, key.columns, key.parent_columns);
      const auto parent = missing.find(key.parent + encodeCells(cells));
      if (!hasNull(cells) && parent != missing.end() && parent->second != &effect)
        links.merge(cellsOf(row, key.columns));
    }
    return links;
  }

  // Restores the first row whose links may be null for now. Returns it with the links to set later.
  Result<std::pair<const Effect*, Cells>> breakCircle(std::vector<const Effect*>& waiting,
                                                      Missing& missing) {
    for (const Effect* effect : waiting) {
      ASSIGN_OR_RETURN(Cells links, linksToMissing(*effect, missing));
      const Strings& key = permitOf(*effect).target().table->key;
      if (std::ranges::any_of(key, [&](const auto& name) { return links.contains(name); }))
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
    // Keys that cannot be null make a circle only under a deferred constraint.
    const Effect* first = waiting.front();
    const Status restored = restore(*first, {}, missing);
    if (!restored && restored.error().code == Code::Constraint)
      return fail(Code::NotAllowed,
                  "These rows need each other in a circle, so none can go back first.");
    RETURN_IF_ERROR(restored);
    std::erase(waiting, first);
    return std::pair(first, Cells());
  }

  Status restore(const Effect& effect, const Cells& left_null, Missing& missing) {
    const Entity& table = permitOf(effect).table();
    const Cells& row = effect.before.value().cells;
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    if (!table.key_is_certain) {  // The database would accept a duplicate key.
      ASSIGN_OR_RETURN(const bool is_taken,
                       editor_.exists(table, cellsOf(row, table.key), Filter::constant(true)));
      if (is_taken) return changedSince();
    }
    Cells values = settable(row, *shape);
    for (const auto& [name, value] : left_null) values[name] = Value();
    RETURN_IF_ERROR(editor_.restore(
        permitOf(effect), {.cells = std::move(values), .home = effect.before.value().home}));
    for (const ForeignKey& key : shape->dependents)
      missing.erase(key.parent + encodeCells(cellsOf(row, key.parent_columns)));
    return {};
  }

  Status relink(const Effect& effect, const Cells& links) {
    if (links.empty()) return {};
    const Entity& table = permitOf(effect).table();
    side_effects_.expect(table.name, Updated);
    ASSIGN_OR_RETURN(const auto written,
                     editor_.update(permitOf(effect), {effect.before.value().cells}, links));
    return written.size() == 1 ? Status() : noLongerPermitted();
  }

  Status undoCreateOrUpdate(const Effect& effect) {
    const Entity& table = permitOf(effect).table();
    const RowImage& now = effect.after.value();
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    Cells old = effect.before ? settable(effect.before->cells, *shape) : Cells();
    std::erase_if(old, [&](const auto& cell) {
      return now.cells.contains(cell.first) && now.cells.at(cell.first) == cell.second;
    });
    if (effect.before && old.empty()) return {};
    for (const ForeignKey& key : shape->dependents) {
      const auto is_reset = [&](const std::string& name) { return old.contains(name); };
      if (!effect.before || std::ranges::any_of(key.parent_columns, is_reset))
        side_effects_.forbidSurplus(key, !effect.before);
    }
    if (effect.before) {
      RETURN_IF_ERROR(rows_.update(permitOf(effect), now, old));
    } else {
      RETURN_IF_ERROR(rows_.remove(permitOf(effect), now));
    }
    return {};
  }

  Editor& editor_;
  const WritePlanner& planner_;
  const Permit permit_;
  RowChecks checks_;
  std::vector<Effect> effects_;
  // The rights that cascades need.
  std::map<std::pair<std::string, WriteOperation>, Permit> permits_;
  // The old types, by entity and column.
  std::map<std::string, std::map<std::string, std::string>> types_;
  SideEffects& side_effects_;
  RowWrites rows_;
};

}  // namespace

Failure noLongerPermitted() {
  return fail(Code::NotAllowed,
              "The person may no longer change these records. Nothing was undone.");
}

Status checkNotMigrated(Editor& editor, const std::vector<Effect>& effects) {
  for (const Effect& effect : effects) {
    ASSIGN_OR_RETURN(const Entity* table, editor.tableNamed(effect.entity));
    if (table == nullptr)
      return migratedSince(fmt::format("the table {} was renamed or dropped", effect.entity));
    ASSIGN_OR_RETURN(const TableShape* shape, editor.shapeOf(*table));
    const Cells& kept = effect.before ? effect.before->cells : effect.after.value().cells;
    const auto is_there = [&](const auto& cell) {
      return shape->every_column.contains(cell.first);
    };
    if (!std::ranges::all_of(kept, is_there))
      return migratedSince(fmt::format("a column of {} was renamed or dropped", effect.entity));
  }
  return {};
}

Status undoWrite(Editor& editor, const Surface& surface, const WritePlanner& planner,
                 const WritePlan& plan, const std::vector<Effect>& effects) {
  TriggerCheck triggers(editor, surface, planner);
  Status undone =
      triggers.run([&] { return Undo(editor, planner, plan, effects, triggers).run(); });
  // The change itself passed this check, so the rows that triggers now reach have come since.
  return triggers.hasRefused() ? changedSince() : undone;
}

}  // namespace postern
