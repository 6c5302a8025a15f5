#include <deque>
#include <set>

#include "writes/apply.h"
#include "writes/row_checks.h"
#include "writes/row_writes.h"

namespace postern {
namespace {

constexpr size_t kMostReachedRows = 5000;

// Returns whether a search for the key's value finds every row that the cascade will. It may not on
// PostgreSQL, because of policies and other writers, nor on SQLite if the columns differ in
// affinity or collation.
bool isFoundExactly(const ForeignKey& key, const Entity& parent, const Entity& child) {
  if (!child.schema.empty()) return false;
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const Field* own = child.field(key.columns[i]);
    const Field* other = parent.field(key.parent_columns[i]);
    if (own == nullptr || other == nullptr || own->native != other->native) return false;
  }
  return true;
}

// Runs the steps of a delete, after following each cascade and checking the rows that it reaches.
class Deletion {
 public:
  Deletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
           TriggerCheck& triggers)
      : editor_(editor),
        planner_(planner),
        plan_(plan),
        checks_(editor, planner),
        triggers_(triggers) {}

  // All rows are checked before any is deleted, because the right to one may depend on another.
  Result<Outcome> run() {
    const Permit& permit = plan_.permit();
    editor_.deferConstraints();
    for (size_t i = 0; i < plan_.steps().size(); ++i) {
      auto row = checks_.findById(permit, plan_.steps()[i].id);
      if (!row) return inRecord(std::move(row.error()), i, plan_.steps().size());
      RETURN_IF_ERROR(lockIfParent(permit.table(), *row));
      RETURN_IF_ERROR(collect(permit, std::move(*row)));
    }
    RETURN_IF_ERROR(side_effects_.start(editor_));
    for (Effect& effect : outcome_.effects) {
      if (effect.is_cascade) continue;
      RowImage& row = effect.before.value();
      if (to_reset_.contains(nameOf(permit, row)))
        row.version.clear();  // Deleting an earlier row may reset one of this row's keys.
      ASSIGN_OR_RETURN(effect.after, rows_.remove(permit, row));
      rows_.noteBasesIn(effect);
    }
    RETURN_IF_ERROR(accountForCascades());
    RETURN_IF_ERROR(addResetRows());
    ASSIGN_OR_RETURN(const std::string cannot_undo, side_effects_.finish(editor_));
    if (!cannot_undo.empty()) outcome_.cannot_undo = cannot_undo;
    return std::move(outcome_);
  }

 private:
  using Reached = std::pair<const Permit*, RowImage>;

  static std::string nameOf(const Permit& permit, const RowImage& row) {
    const Entity& table = permit.table();
    return table.name + encodeCells(cellsOf(row.cells, table.key));
  }

  // A parent is locked before its children, as by a plain DELETE, so that the two cannot deadlock.
  Status lockIfParent(const Entity& table, const RowImage& row) {
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    const bool cascades = std::ranges::any_of(shape->dependents, [](const ForeignKey& key) {
      return key.on_delete != ForeignKey::Action::None;
    });
    return cascades ? editor_.lock(table, cellsOf(row.cells, table.key), {&row, 1}) : Status();
  }

  // Adds a row and all that cascades from it to the effects. It uses a queue, because a chain of
  // rows can be too long for recursion.
  Status collect(const Permit& permit, RowImage row) {
    std::deque<Reached> waiting;
    waiting.emplace_back(&permit, std::move(row));
    for (bool is_cascade = false; !waiting.empty(); waiting.pop_front(), is_cascade = true) {
      const auto& [right, next] = waiting.front();
      if (!to_delete_.insert(nameOf(*right, next)).second) continue;
      const Entity& table = right->table();
      outcome_.effects.push_back({table.name, next, {}, is_cascade});
      if (is_cascade) RETURN_IF_ERROR(triggers_.noteParents(table, next.cells));
      ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
      triggers_may_keep_rows_ |= shape->has_triggers || !shape->home_sql.empty();
      if (!shape->is_whole)
        outcome_.cannot_undo = "Postern may not read every column of what is deleted.";
      for (const ForeignKey& key : shape->dependents)
        RETURN_IF_ERROR(follow(key, table, next, waiting));
    }
    return {};
  }

  const Permit* permitFor(const ForeignKey& key) {
    const std::pair<std::string, WriteOperation> name(
        key.child, key.on_delete == ForeignKey::Action::Delete ? WriteOperation::Delete
                                                               : WriteOperation::Update);
    if (!permits_.contains(name)) permits_[name] = planner_.permit(name.first, name.second);
    const std::optional<Permit>& permit = permits_.at(name);
    return permit ? &*permit : nullptr;
  }

  Status follow(const ForeignKey& key, const Entity& holder, const RowImage& parent,
                std::deque<Reached>& waiting) {
    if (key.on_delete == ForeignKey::Action::None) return {};
    const bool deletes = key.on_delete == ForeignKey::Action::Delete;
    const Cells cells = renamedCells(parent.cells, key.parent_columns, key.columns);
    const Permit* permit = permitFor(key);
    // Where a search may miss rows, the database's tally catches them afterwards.
    const bool can_look = permit != nullptr && !hasNull(cells);
    if (!can_look || deletes || !isFoundExactly(key, holder, permit->table()))
      side_effects_.forbidSurplus(key, true);
    if (!can_look) return {};
    const Entity& table = permit->table();
    if (!permit->target().readable.isConstant(true)) {
      ASSIGN_OR_RETURN(const bool has_unreadable,
                       editor_.exists(table, cells, Filter::negation(permit->target().readable)));
      if (has_unreadable) return uncheckedCascade();
    }
    auto children =
        checks_.findWritable(*permit, cells, Filter::constant(true), kMostReachedRows + 1);
    if (!children && children.error().code == Code::OverLimit)
      return fail(Code::OverLimit,
                  "The {} rows that this would also {} are too large to keep for undo, at more "
                  "than {} MiB. Do it in the application.",
                  table.name, deletes ? "delete" : "change", kMostKeptBytes >> 20);
    if (!children)
      return children.error().label() == "NOT_ALLOWED" ? uncheckedCascade()
                                                       : fail(children.error());
    if (children->empty()) return {};
    reached_ += children->size();
    if (reached_ > kMostReachedRows)
      return fail(Code::OverLimit,
                  "That would reach more than {} other records. Do it in the application.",
                  kMostReachedRows);
    RETURN_IF_ERROR(editor_.lock(table, cells, *children));
    ASSIGN_OR_RETURN(const bool is_permitted,
                     editor_.wouldPermit(*permit, cells, children->size()));
    if (!is_permitted) return uncheckedCascade();
    if (!deletes) RETURN_IF_ERROR(forbidCascadesFromReset(key, table));
    outcome_.needs_approval |= !permit->isDirect();
    for (RowImage& child : *children) {
      if (deletes) {
        waiting.emplace_back(permit, std::move(child));
        continue;
      }
      side_effects_.expect(table.name, Updated);
      side_effects_.tolerate(table.name, Updated);
      const std::string name = nameOf(*permit, child);
      to_reset_.try_emplace(name, permit, std::move(child));
    }
    return {};
  }

  // Other foreign keys may refer to the columns that this key resets, and cascade in their turn.
  Status forbidCascadesFromReset(const ForeignKey& key, const Entity& child) {
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(child));
    for (const ForeignKey& onward : shape->dependents) {
      const auto is_reset = [&](const std::string& name) {
        return contains(key.columns, name) || contains(shape->generated, name);
      };
      if (std::ranges::any_of(onward.parent_columns, is_reset))
        side_effects_.forbidSurplus(onward, false);
    }
    return {};
  }

  // A trigger may keep a row in place of deleting it, marked as deleted or unchanged. Its children
  // then stay too.
  Status accountForCascades() {
    std::vector<Effect> done;
    for (Effect& effect : outcome_.effects) {
      if (effect.is_cascade && triggers_may_keep_rows_) {
        const Target target = planner_.target(effect.entity).value();
        const Cells& old = effect.before.value().cells;
        ASSIGN_OR_RETURN(auto now, editor_.find(target, cellsOf(old, target.table->key)));
        if (!now.empty() && now[0].cells == old) continue;
        if (!now.empty()) effect.after = std::move(now[0]);
      }
      if (effect.is_cascade) side_effects_.expect(effect.entity, effect.after ? Updated : Deleted);
      done.push_back(std::move(effect));
    }
    outcome_.effects = std::move(done);
    return {};
  }

  Status addResetRows() {
    for (const auto& [name, reset] : to_reset_) {
      if (to_delete_.contains(name)) continue;
      const Target& target = reset.first->target();
      ASSIGN_OR_RETURN(const auto now,
                       editor_.find(target, cellsOf(reset.second.cells, target.table->key)));
      if (now.empty()) return uncheckedCascade();  // A policy now hides the row.
      if (now[0].cells == reset.second.cells) continue;
      outcome_.effects.push_back({target.table->name, reset.second, now[0], true});
    }
    return {};
  }

  Editor& editor_;
  const WritePlanner& planner_;
  const WritePlan& plan_;
  RowChecks checks_;
  TriggerCheck& triggers_;
  SideEffects& side_effects_ = triggers_.sideEffects();
  RowWrites rows_{editor_, triggers_};
  Outcome outcome_;
  std::map<std::pair<std::string, WriteOperation>, std::optional<Permit>> permits_;
  std::set<std::string> to_delete_;
  std::map<std::string, Reached> to_reset_;  // The rows whose foreign key a cascade will reset.
  size_t reached_ = 0;
  bool triggers_may_keep_rows_ = false;
};

}  // namespace

Result<Outcome> applyDeletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                              TriggerCheck& triggers) {
  return Deletion(editor, planner, plan, triggers).run();
}

}  // namespace postern
