#include "writes/trigger_check.h"

#include "writes/effect.h"
#include "writes/row_checks.h"

namespace postern {
namespace {

// A comment may be counted by its post, the post's forum and the forum's site.
constexpr int kGenerationsOfParents = 3;

bool sharesWord(const Strings& words, std::string_view list) {
  return std::ranges::any_of(split(list, ' '),
                             [&](const auto& one) { return contains(words, one); });
}

bool isPlural(const std::string& word) {
  return word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us");
}

// Returns whether a column is a counter or a time stamp, by its name and the name of its type.
// Flags and states are often stored as integers or times too, so a name that says nothing is
// neither.
bool isCounterColumn(const std::string& name, const std::string& type, bool is_parent) {
  const Strings words = split(snakeCase(name), '_');
  const auto is_type = [&](std::string_view parts) {
    return std::ranges::any_of(
        split(parts, ' '), [&](const auto& part) { return type.find(part) != std::string::npos; });
  };
  if (words.empty() || is_type("bool [") || sharesWord(words, "id by is has can")) return false;
  if (contains(words, "count")) return true;
  const bool is_last = is_parent && sharesWord(words, "last latest");
  const bool is_time =
      is_type("date time") || sharesWord({words.back()}, "at on date time timestamp ts");
  if (is_time && !sharesWord(words, "deleted removed archived") &&
      (is_last || isCounterOrTimestamp(name) ||
       (is_parent && sharesWord(words, "activity bumped commented replied"))))
    return true;
  if (sharesWord({words.back()}, "updated modified update") &&
      (words.size() == 1 || sharesWord(words, "last date time")))
    return true;
  if (is_last &&
      sharesWord({words.back()}, "activity active seen message comment reply post preview"))
    return true;
  if (!is_parent ||
      sharesWord(words,
                 "status state type flags permissions allow show hide enabled disabled locked"))
    return false;
  const bool has_fraction = is_type("real floa doub numeric dec money");
  if (!has_fraction && !type.empty() && !is_type("int")) return false;
  return (!is_time && (is_type("real floa doub") || std::ranges::any_of(words, isPlural))) ||
         sharesWord(
             words,
             "cnt num counter total subtotal sum amount balance quantity qty stock "
             "size raised spent score rating rank karma reputation avg average progress version");
}

// Returns the columns that the row, tenant and field rules of any role read.
std::set<ColumnName> ruledColumns(const Surface& surface) {
  std::set<ColumnName> columns;
  const NameObserver note = [&](const Entity& owner, const Field* field, const Relation*) {
    if (field != nullptr) columns.insert({owner.name, field->name});
  };
  for (const auto& [name, exposure] : surface.exposures) {
    for (const auto& [role, policy] : exposure.policies()) {
      for (const Json* rule : exposure.rulesFor(role)) {
        const auto is_rule_of = [&](const Check& check) { return &check.rule == rule; };
        if (std::ranges::none_of(exposure.checks, is_rule_of))
          (void)surface.parseRule(*rule, name, role, note);  // It is known to parse.
      }
    }
  }
  for (const auto& [name, by_role] : surface.followed_rules) {
    for (const auto& [role, rules] : by_role) {
      for (const Json& rule : rules) (void)surface.parseRule(rule, name, role, note);
    }
  }
  return columns;
}

Failure tooManyToCompare() {
  return fail(Code::OverLimit,
              "Checking the application's triggers would take comparing more than {} records. Do "
              "it in the application.",
              kMostComparedRows);
}

std::vector<Cells> withoutRepeats(std::vector<Cells> ids) {
  std::set<std::string> seen;
  std::erase_if(ids, [&](const Cells& id) { return !seen.insert(encodeCells(id)).second; });
  return ids;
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

// Returns null if the rules give the table's rows no owners.
Result<const TriggerCheck::OwnedTable*> TriggerCheck::ownedTable(const std::string& name) {
  const auto [entry, is_new] = owned_tables_.try_emplace(name);
  OwnedTable& owned = entry->second;
  const auto add = [&](const std::string& entity, WriteOperation operation,
                       std::vector<Target>& targets) {
    auto own = planner_.ownRows(entity, operation);
    if (own && (!own->readable.isConstant(true) || own->table->meetsRls()))
      targets.push_back(std::move(*own));
  };
  const auto add_entity = [&](const std::string& entity) {
    add(entity, WriteOperation::Update, owned.updatable);
    add(entity, WriteOperation::Delete, owned.deletable);
  };
  if (const auto published =
          is_new ? planner_.ownRows(name, WriteOperation::Delete) : std::nullopt) {
    owned.table = published->table;
    if (!owned.table->is_view) add_entity(name);
  } else if (is_new) {
    for (const auto& [view_name, view] : planner_.catalog().entities) {
      if (!view.is_view || view.key.empty()) continue;
      // A view that a migration has broken must not stop writes to other tables.
      const auto shape = editor_.shapeOf(view);
      if (!shape && !isTransient(shape.error())) continue;
      RETURN_IF_ERROR(shape);
      if ((*shape)->bases != Strings{name}) continue;
      ASSIGN_OR_RETURN(owned.table, editor_.tableNamed(name));
      if (owned.table != nullptr && owned.table->key == view.key) add_entity(view_name);
    }
  }
  return owned.updatable.empty() && owned.deletable.empty() ? nullptr : &owned;
}

Result<bool> TriggerCheck::mayUpdate(const OwnedTable& owned, const Cells& id, const Cells& row) {
  for (const Target& own : owned.updatable) {
    const Entity& entity = *own.table;
    Result<bool> is_own =
        editor_.exists(entity, entity.is_view ? cellsOf(row, entity.key) : id, own.readable);
    if (!is_own || *is_own) return is_own;
  }
  return owned.updatable.empty();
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
    ASSIGN_OR_RETURN(const OwnedTable* owned, ownedTable(key.parent));
    if (owned == nullptr) continue;
    Parent& parent = parents_[key.parent][encodeCells(cells)];
    if (parent.key.empty()) {
      parent.key = cells;
      ASSIGN_OR_RETURN(parent.before, editor_.sample(*owned->table, cells));
      if (parent.before.empty()) continue;
      ASSIGN_OR_RETURN(parent.is_own, mayUpdate(*owned, cells, parent.before));
    }
    if (generations > 1)
      RETURN_IF_ERROR(noteAncestors(*owned->table, parent.before, generations - 1));
  }
  return {};
}

Result<std::optional<TriggerCheck::Suspect>> TriggerCheck::suspectIn(const std::string& name,
                                                                     const TriggerWrites& writes) {
  const std::optional<Suspect> none;
  ASSIGN_OR_RETURN(const OwnedTable* owned, ownedTable(name));
  if (owned == nullptr) return none;
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*owned->table));
  // Row-level security may be on for the sake of Postern's migration alone, which hides no row.
  const auto has_others = [&](const std::vector<Target>& targets) {
    return std::ranges::any_of(targets, [&](const Target& own) {
      return !own.readable.isConstant(true) || !shape->policy_sql.empty();
    });
  };
  const bool may_have_deleted = writes.deleted > 0 && has_others(owned->deletable);
  if (!may_have_deleted && (writes.updated == 0 || !has_others(owned->updatable))) return none;
  Suspect suspect{shape, *owned->table, owned};
  if (!may_have_deleted) {
    ASSIGN_OR_RETURN(const bool is_explained, parentsExplain(suspect, writes.all_updated));
    if (is_explained) return none;
  }
  suspect.by_id.key = shape->row_id;
  return std::optional(std::move(suspect));
}

// Returns whether two versions of a row differ only in counters and time stamps. A key is never
// one, and nor is a column that a rule or a policy for reading depends on.
bool TriggerCheck::differsOnlyInCounters(const Suspect& suspect, const Cells& before,
                                         const Cells& after, bool is_parent) {
  if (after.empty()) return false;
  if (!ruled_columns_) ruled_columns_ = ruledColumns(surface_);
  const TableShape& shape = *suspect.shape;
  const Entity& table = *suspect.owned->table;
  Strings fixed = columnsNamedIn({.words = shape.policy_sql}, shape);
  for (const ForeignKey& key : shape.parents)
    fixed.insert(fixed.end(), key.columns.begin(), key.columns.end());
  for (const ColumnName& column : *ruled_columns_) {
    const auto has_column = [&](const Target& own) { return own.table->name == column.entity; };
    if (std::ranges::any_of(suspect.owned->updatable, has_column)) fixed.push_back(column.field);
  }
  return std::ranges::all_of(before, [&](const auto& cell) {
    const std::string& name = cell.first;
    if (cell.second == after.at(name)) return true;
    if (contains(fixed, name) || contains(shape.key, name) || table.linksBy(name)) return false;
    // A published field's type sees through a PostgreSQL domain.
    const Field* field = table.field(name);
    const bool is_plain = field != nullptr && (field->isNumeric() || field->isTemporal());
    const std::string type = is_plain ? std::string(typeName(field->type))
                                      : lowerAscii(shape.every_column.at(name).type);
    return contains(shape.generated, name) || isCounterColumn(name, type, is_parent);
  });
}

// Returns whether the parents account for all of a table's updates. A parent that has changed
// proves one update only, however many rows or keys refer to it. One that came or went proves none.
Result<bool> TriggerCheck::parentsExplain(const Suspect& suspect, int64_t updates) {
  const auto noted = parents_.find(suspect.by_id.name);
  if (noted == parents_.end()) return false;
  std::set<std::string> changed;
  for (const auto& [encoded, parent] : noted->second) {
    ASSIGN_OR_RETURN(const Cells now, editor_.sample(suspect.by_id, parent.key));
    if (now == parent.before) continue;
    if (now.empty() || parent.before.empty()) return false;
    const bool is_own = parent.is_own && suspect.shape->policy_sql.empty();
    if (!is_own && !differsOnlyInCounters(suspect, parent.before, now, true)) return false;
    changed.insert(encodeCells(now));
  }
  return updates <= std::ssize(changed);
}

Result<std::vector<Cells>> TriggerCheck::writtenRows(const Entity& table) {
  ASSIGN_OR_RETURN(auto ids, editor_.writtenRows(table));
  if (std::ssize(ids) > kMostComparedRows) return tooManyToCompare();
  return withoutRepeats(std::move(ids));
}

// The list is incomplete if it is longer than kMostComparedRows.
Result<std::vector<Cells>> TriggerCheck::deletableRows(const Suspect& suspect) {
  const std::vector<Target> every_row{{&suspect.by_id, nullptr, {}, Filter::constant(true)}};
  std::vector<Cells> ids;
  for (const Target& own :
       suspect.owned->deletable.empty() ? every_row : suspect.owned->deletable) {
    ASSIGN_OR_RETURN(const auto found,
                     editor_.keysOf(own.table->is_view ? *own.table : suspect.by_id, {},
                                    own.readable, kMostComparedRows + 1));
    ids.insert(ids.end(), found.begin(), found.end());
  }
  return withoutRepeats(std::move(ids));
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
    ASSIGN_OR_RETURN(bool is_own, mayUpdate(*suspect.owned, id, before));
    if (is_own) {
      ASSIGN_OR_RETURN(is_own, policiesPermit(suspect, WriteOperation::Update, id));
    }
    if (!is_own) suspect.others.emplace_back(id, std::move(before));
  }
  const int64_t new_ids = std::ssize(suspect.written) - std::ssize(suspect.existed);
  if (writes.deleted == 0 && new_ids <= writes.all_inserted) return {};
  ASSIGN_OR_RETURN(auto deletable, deletableRows(suspect));
  suspect.has_more_own = std::ssize(deletable) > kMostComparedRows;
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
    if (!differsOnlyInCounters(suspect, before, after, is_parent)) return refuse();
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
  if (lost > 0 && suspect.has_more_own) return tooManyToCompare();
  // Updates of hidden rows can only be counted too. Each of the call's own writes may update each
  // visible row once. In a table that holds its parents, any others are taken to be counters.
  const bool updated_hidden_rows =
      hides_rows && parents == parents_.end() &&
      writes.updated > std::ssize(written) * std::max<int64_t>(side_effects_.expectedWrites(), 1);
  return lost > 0 || updated_hidden_rows ? refuse() : Status();
}

Failure TriggerCheck::refuse() {
  has_refused_ = true;
  return uncheckedCascade();
}

}  // namespace postern
