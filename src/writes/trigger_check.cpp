#include "writes/trigger_check.h"

#include "writes/parent_marks.h"
#include "writes/row_checks.h"

namespace postern {
namespace {

// A comment may be counted by its post, the post's forum and the forum's site.
constexpr int kGenerationsOfParents = 3;

bool isNumberOrTime(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return !std::holds_alternative<Blob>(value);
  return !text->empty() && text->find_first_not_of("0123456789+-.: TZ") == std::string::npos;
}

// Returns whether two versions of a row differ only in counters and time stamps. These are known by
// their names. In a parent, so is a "last" value, and any number or time that is not a key.
bool differsOnlyInCounters(const TableShape& shape, const Cells& before, const Cells& after,
                           bool is_parent) {
  if (after.empty()) return false;
  return std::ranges::all_of(before, [&](const auto& cell) {
    const std::string& name = cell.first;
    if (cell.second == after.at(name) || contains(shape.generated, name) ||
        isCounterOrTimestamp(name))
      return true;
    const Strings words = split(snakeCase(name), '_');
    if (!is_parent || contains(words, "last") || contains(words, "latest")) return is_parent;
    const bool is_key = contains(words, "id") || contains(shape.key, name) ||
                        std::ranges::any_of(shape.parents, [&](const ForeignKey& key) {
                          return contains(key.columns, name);
                        });
    return !is_key && isNumberOrTime(cell.second) && isNumberOrTime(after.at(name));
  });
}

std::set<std::string> encodedIds(const std::vector<Cells>& ids) {
  std::set<std::string> encoded;
  for (const Cells& id : ids) encoded.insert(encodeCells(id));
  return encoded;
}

}  // namespace

Status TriggerCheck::run(const std::function<Status()>& write) {
  std::map<std::string, Suspect> suspects;
  RETURN_IF_ERROR(editor_.attempt([&]() -> Result<bool> {
    RETURN_IF_ERROR(write());
    for (const auto& [name, writes] : side_effects_.triggerWrites()) {
      ASSIGN_OR_RETURN(auto suspect, suspectIn(name, writes));
      if (!suspect) continue;
      RETURN_IF_ERROR(inspectFirstRun(*suspect, writes));
      suspects.emplace(name, std::move(*suspect));
    }
    return suspects.empty();
  }));
  if (suspects.empty()) return {};

  for (auto& [name, suspect] : suspects)
    RETURN_IF_ERROR(judgeOldRows(suspect, side_effects_.triggerWrites().at(name)));
  side_effects_ = SideEffects();
  parents_.clear();
  RETURN_IF_ERROR(write());
  for (const auto& [name, writes] : side_effects_.triggerWrites()) {
    if (suspects.contains(name)) {
      RETURN_IF_ERROR(checkSecondRun(suspects.at(name), writes));
    } else {
      ASSIGN_OR_RETURN(const auto unjudged, suspectIn(name, writes));
      if (unjudged) return refuse();
    }
  }
  return {};
}

Status TriggerCheck::noteParents(const Entity& table, const Cells& row) {
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
  return shape->has_triggers ? noteAncestors(table, row, kGenerationsOfParents) : Status();
}

Status TriggerCheck::noteAncestors(const Entity& table, const Cells& row, int generations) {
  ASSIGN_OR_RETURN(const auto keys, parentKeysOf(editor_, table));
  for (const ForeignKey& key : keys) {
    const Cells cells = renamedCells(row, key.columns, key.parent_columns);
    if (hasNull(cells)) continue;
    const auto own = planner_.ownRows(key.parent, WriteOperation::Update);
    if (!own || own->table->is_view) continue;
    Parent& parent = parents_[key.parent][encodeCells(cells)];
    if (parent.references++ == 0) {
      parent.key = cells;
      ASSIGN_OR_RETURN(parent.before, editor_.sample(*own->table, cells));
      if (parent.before.empty()) continue;
      ASSIGN_OR_RETURN(parent.is_own, editor_.exists(*own->table, cells, own->readable));
    }
    if (generations > 1)
      RETURN_IF_ERROR(noteAncestors(*own->table, parent.before, generations - 1));
  }
  return {};
}

Result<std::optional<TriggerCheck::Suspect>> TriggerCheck::suspectIn(const std::string& name,
                                                                     const TriggerWrites& writes) {
  const std::optional<Suspect> none;
  const auto updatable = planner_.ownRows(name, WriteOperation::Update);
  const auto deletable = planner_.ownRows(name, WriteOperation::Delete);
  const auto has_others = [](const std::optional<Target>& own) {
    return own && (!own->readable.isConstant(true) || own->table->meetsRls());
  };
  const bool may_have_deleted = writes.deleted > 0 && has_others(deletable);
  if (!deletable || (!may_have_deleted && (writes.updated == 0 || !has_others(updatable))))
    return none;
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*deletable->table));
  Suspect suspect{shape, *deletable->table,
                  updatable ? updatable->readable : Filter::constant(true), deletable->readable};
  if (shape->policy_sql.empty() && suspect.updatable.isConstant(true) &&
      suspect.deletable.isConstant(true))
    return none;  // Its only policies are those of Postern's migration.
  if (!may_have_deleted) {
    ASSIGN_OR_RETURN(const bool is_explained, parentsExplain(suspect, writes.updated));
    if (is_explained) return none;
  }
  suspect.by_id.key = shape->row_id;
  return std::optional(std::move(suspect));
}

// Each reference to a parent whose counters have moved accounts for one update.
Result<bool> TriggerCheck::parentsExplain(const Suspect& suspect, int64_t updates) {
  const auto noted = parents_.find(suspect.by_id.name);
  if (noted == parents_.end()) return false;
  for (const auto& [encoded, parent] : noted->second) {
    ASSIGN_OR_RETURN(const Cells now, editor_.sample(suspect.by_id, parent.key));
    if (now == parent.before) continue;
    const bool is_own = parent.is_own && suspect.shape->policy_sql.empty();
    if (!is_own && !differsOnlyInCounters(*suspect.shape, parent.before, now, true)) return false;
    updates -= parent.references;
  }
  return updates <= 0;
}

Result<std::vector<Cells>> TriggerCheck::writtenRows(const Entity& table) {
  ASSIGN_OR_RETURN(auto ids, editor_.writtenRows(table));
  if (std::ssize(ids) > kMostComparedRows)
    return fail(Code::OverLimit,
                "That would reach more than {} other records. Do it in the application.",
                kMostComparedRows);
  std::set<std::string> seen;
  std::erase_if(ids, [&](const Cells& id) { return !seen.insert(encodeCells(id)).second; });
  return ids;
}

Result<std::vector<Cells>> TriggerCheck::deletableRows(const Suspect& suspect) {
  return editor_.keysOf(suspect.by_id, {}, suspect.deletable, kMostComparedRows);
}

Status TriggerCheck::inspectFirstRun(Suspect& suspect, const TriggerWrites& writes) {
  RETURN_IF_ERROR(editor_.isolate());
  ASSIGN_OR_RETURN(suspect.written, writtenRows(suspect.by_id));
  if (suspect.shape->policy_sql.empty() || writes.deleted == 0) return {};
  ASSIGN_OR_RETURN(const auto left, deletableRows(suspect));
  suspect.spared = encodedIds(left);
  return {};
}

// A trigger that runs with its owner's rights passes the database's policies, so they are asked.
// They say nothing of whose a row is if the caller lacks the operation altogether.
Result<bool> TriggerCheck::policiesPermit(const Suspect& suspect, WriteOperation operation,
                                          const Cells& id) {
  const auto permit = planner_.permit(suspect.by_id.name, operation);
  if (!permit || suspect.shape->policy_sql.empty()) return true;
  const Result<bool> is_permitted = editor_.wouldPermit(*permit, id, 1);
  if (!is_permitted && is_permitted.error().code == Code::Constraint) return true;
  return is_permitted;
}

// Runs between the two runs of the write, when every row is as it was before.
Status TriggerCheck::judgeOldRows(Suspect& suspect, const TriggerWrites& writes) {
  const Entity& table = suspect.by_id;
  for (const Cells& id : suspect.written) {
    ASSIGN_OR_RETURN(Cells before, editor_.sample(table, id));
    if (before.empty()) continue;
    suspect.existed.insert(encodeCells(id));
    ASSIGN_OR_RETURN(bool is_own, editor_.exists(table, id, suspect.updatable));
    if (is_own) {
      ASSIGN_OR_RETURN(is_own, policiesPermit(suspect, WriteOperation::Update, id));
    }
    if (!is_own) suspect.others.emplace_back(id, std::move(before));
  }
  const int64_t new_ids = std::ssize(suspect.written) - std::ssize(suspect.existed);
  if (writes.deleted == 0 && new_ids <= writes.all_inserted) return {};
  ASSIGN_OR_RETURN(auto deletable, deletableRows(suspect));
  for (Cells& id : deletable) {
    if (suspect.spared && !suspect.spared->contains(encodeCells(id))) {
      ASSIGN_OR_RETURN(const bool is_own, policiesPermit(suspect, WriteOperation::Delete, id));
      if (!is_own) continue;
    }
    suspect.own.push_back(std::move(id));
  }
  return {};
}

Status TriggerCheck::checkSecondRun(const Suspect& suspect, const TriggerWrites& writes) {
  const Entity& table = suspect.by_id;
  const Filter any_row = Filter::constant(true);
  const auto parents = parents_.find(table.name);
  for (const auto& other : suspect.others) {
    const Cells& before = other.second;
    const bool is_parent =
        parents != parents_.end() && std::ranges::any_of(parents->second, [&](const auto& noted) {
          return noted.second.before == before;
        });
    ASSIGN_OR_RETURN(const Cells after, editor_.sample(table, other.first));
    if (!differsOnlyInCounters(*suspect.shape, before, after, is_parent)) return refuse();
  }

  // Deleted rows can only be counted, since policies may hide them. An insert that leaves no new id
  // behind replaced a row, and a new id without an insert replaced the id that its row had.
  ASSIGN_OR_RETURN(const auto written, writtenRows(table));
  int64_t replaced = writes.all_inserted;
  for (const Cells& id : written) {
    if (suspect.existed.contains(encodeCells(id))) continue;
    ASSIGN_OR_RETURN(const bool is_new, editor_.exists(table, id, any_row));
    if (is_new) --replaced;
  }
  const bool hides_rows = !suspect.shape->policy_sql.empty();
  if (hides_rows) replaced = std::min(replaced, std::ssize(suspect.existed));
  int64_t lost = (writes.deleted > 0 ? writes.all_deleted : 0) - replaced;
  if (lost > 0) {
    ASSIGN_OR_RETURN(const auto left, deletableRows(suspect).map(encodedIds));
    for (const Cells& id : suspect.own) {
      if (left.contains(encodeCells(id))) continue;
      ASSIGN_OR_RETURN(const bool stays, editor_.exists(table, id, any_row));
      if (!stays) --lost;
    }
  }
  // So can updates of hidden rows. Each of the call's own writes may update each visible row once,
  // and in a table of parents the rest are taken to be counters.
  const bool updated_hidden_rows =
      hides_rows && parents == parents_.end() &&
      writes.updated > std::ssize(written) * side_effects_.expectedWrites();
  return lost > 0 || updated_hidden_rows ? refuse() : Status();
}

Failure TriggerCheck::refuse() {
  has_refused_ = true;
  return uncheckedCascade();
}

}  // namespace postern
