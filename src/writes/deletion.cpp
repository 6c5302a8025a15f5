#include "writes/deletion.h"

#include <deque>
#include <set>

#include "writes/row_checks.h"
#include "writes/row_writes.h"

namespace postern {
namespace {

constexpr size_t kMostReachedRows = 5000;

// Whether a search for the key's value finds all that the key itself does. On PostgreSQL a policy
// or another writer can come between. SQLite matches by the parent's affinity and collation.
bool isFoundExactly(const ForeignKey& key, const Entity& parent, const Entity& child) {
  if (!child.schema.empty()) return false;
  for (size_t i = 0; i < key.columns.size(); ++i) {
    const Field* own = child.field(key.columns[i]);
    const Field* other = parent.field(key.parent_columns[i]);
    if (own == nullptr || other == nullptr || own->native != other->native) return false;
  }
  return true;
}

class Deletion {
 public:
  Deletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan)
      : editor_(editor), planner_(planner), plan_(plan), checks_(editor, planner) {}

  // Everything is looked at before anything goes: the rights to one row may rest on another.
  Result<Outcome> run() {
    const Permit& permit = plan_.permit();
    editor_.deferConstraints();
    for (size_t i = 0; i < plan_.steps().size(); ++i) {
      auto row = checks_.findById(permit, plan_.steps()[i].id);
      if (!row) return inRecord(std::move(row.error()), i, plan_.steps().size());
      RETURN_IF_ERROR(holdIfParent(*permit.target.table, *row));
      RETURN_IF_ERROR(doom(permit, std::move(*row)));
    }
    RETURN_IF_ERROR(side_effects_.start(editor_));
    for (Effect& effect : outcome_.effects) {
      if (effect.is_cascade) continue;
      RowImage& row = effect.before.value();
      if (orphans_.contains(nameOf(permit, row)))
        row.version.clear();  // An earlier one may reset it.
      ASSIGN_OR_RETURN(effect.after, rows_.remove(permit.target, row));
      rows_.noteBasesIn(effect);
    }
    RETURN_IF_ERROR(accountForCascades());
    RETURN_IF_ERROR(addOrphans());
    ASSIGN_OR_RETURN(const std::string lasting, side_effects_.finish(editor_));
    if (!lasting.empty()) outcome_.lasting = lasting;
    return std::move(outcome_);
  }

 private:
  using Reached = std::pair<const Permit*, RowImage>;

  static std::string nameOf(const Permit& permit, const RowImage& row) {
    const Entity& table = *permit.target.table;
    return table.name + encodeCells(cellsOf(row.cells, table.key));
  }

  // A parent is locked before its children, as by a plain DELETE, so that the two cannot deadlock.
  Status holdIfParent(const Entity& table, const RowImage& row) {
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
    const bool cascades = std::ranges::any_of(shape->dependents, [](const ForeignKey& key) {
      return key.on_delete != ForeignKey::Action::None;
    });
    return cascades ? editor_.hold(table, cellsOf(row.cells, table.key), {&row, 1}) : Status();
  }

  // Rows wait in a queue, since a chain of them can be longer than the stack.
  Status doom(const Permit& permit, RowImage row) {
    std::deque<Reached> waiting;
    waiting.emplace_back(&permit, std::move(row));
    for (bool is_cascade = false; !waiting.empty(); waiting.pop_front(), is_cascade = true) {
      const auto& [right, next] = waiting.front();
      if (!doomed_.insert(nameOf(*right, next)).second) continue;
      const Entity& table = *right->target.table;
      outcome_.effects.push_back({table.name, next, {}, is_cascade});
      ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
      may_spare_ |= shape->has_triggers || !shape->home_sql.empty();
      if (!shape->is_whole)
        outcome_.lasting = "Postern may not read every column of what is deleted.";
      for (const ForeignKey& key : shape->dependents)
        RETURN_IF_ERROR(follow(key, table, next, waiting));
    }
    return {};
  }

  const Permit* permitFor(const ForeignKey& key) {
    const std::pair<std::string, std::string> name(
        key.child, key.on_delete == ForeignKey::Action::Delete ? "delete" : "update");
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
    // Rows that cannot be looked for are found by their count afterwards.
    const bool can_look = permit != nullptr && !hasNull(cells);
    if (!can_look || deletes || !isFoundExactly(key, holder, *permit->target.table))
      side_effects_.watch(key, true);
    if (!can_look) return {};
    const Entity& table = *permit->target.table;
    if (!permit->target.readable.isConstant(true)) {
      ASSIGN_OR_RETURN(const bool has_unreadable,
                       editor_.exists(table, cells, Filter::negation(permit->target.readable)));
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
    RETURN_IF_ERROR(editor_.hold(table, cells, *children));
    ASSIGN_OR_RETURN(const bool is_permitted,
                     editor_.wouldPermit(table, cells, key.on_delete, children->size()));
    if (!is_permitted) return uncheckedCascade();
    if (!deletes) RETURN_IF_ERROR(watchBeyondReset(key, table));
    outcome_.needs_approval |= !permit->is_direct;
    for (RowImage& child : *children) {
      if (deletes) {
        waiting.emplace_back(permit, std::move(child));
        continue;
      }
      side_effects_.expect(table.name, Updated);
      side_effects_.tolerate(table.name, Updated);
      const std::string name = nameOf(*permit, child);
      orphans_.try_emplace(name, permit, std::move(child));
    }
    return {};
  }

  // Other keys may follow the columns that this one resets.
  Status watchBeyondReset(const ForeignKey& key, const Entity& child) {
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(child));
    for (const ForeignKey& onward : shape->dependents) {
      const auto is_reset = [&](const std::string& name) {
        return contains(key.columns, name) || contains(shape->generated, name);
      };
      if (std::any_of(onward.parent_columns.begin(), onward.parent_columns.end(), is_reset))
        side_effects_.watch(onward, false);
    }
    return {};
  }

  // A trigger may keep a row that was to go, marked as deleted or as it was. Its children then
  // stay.
  Status accountForCascades() {
    std::vector<Effect> done;
    for (Effect& effect : outcome_.effects) {
      if (effect.is_cascade && may_spare_) {
        const Target target = planner_.target(effect.entity).value();
        const Cells& old = effect.before.value().cells;
        ASSIGN_OR_RETURN(auto now, editor_.find(target, cellsOf(old, target.table->key),
                                                Filter::constant(true), {}, 1));
        if (!now.empty() && now[0].cells == old) continue;
        if (!now.empty()) effect.after = std::move(now[0]);
      }
      if (effect.is_cascade) side_effects_.expect(effect.entity, effect.after ? Updated : Deleted);
      done.push_back(std::move(effect));
    }
    outcome_.effects = std::move(done);
    return {};
  }

  Status addOrphans() {
    for (const auto& [name, orphan] : orphans_) {
      if (doomed_.contains(name)) continue;
      const Target& target = orphan.first->target;
      ASSIGN_OR_RETURN(const auto now,
                       editor_.find(target, cellsOf(orphan.second.cells, target.table->key),
                                    Filter::constant(true), {}, 1));
      if (now.empty()) return uncheckedCascade();  // It has passed out of the caller's sight.
      if (now[0].cells == orphan.second.cells) continue;
      outcome_.effects.push_back({target.table->name, orphan.second, now[0], true});
    }
    return {};
  }

  Editor& editor_;
  const WritePlanner& planner_;
  const WritePlan& plan_;
  RowChecks checks_;
  SideEffects side_effects_;
  RowWrites rows_{editor_, side_effects_};
  Outcome outcome_;
  std::map<std::pair<std::string, std::string>, std::optional<Permit>> permits_;
  std::set<std::string> doomed_;
  std::map<std::string, Reached> orphans_;  // Their key will be reset.
  size_t reached_ = 0;
  bool may_spare_ = false;
};

}  // namespace

Result<Outcome> applyDeletion(Editor& editor, const WritePlanner& planner, const WritePlan& plan) {
  return Deletion(editor, planner, plan).run();
}

}  // namespace postern
