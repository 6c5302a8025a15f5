#include "writes/row_writes.h"

#include <set>

#include "writes/row_checks.h"

namespace postern {
namespace {

// The number of highest keys that are compared to find a new row. A new serial number is the
// highest, so few are needed.
constexpr int64_t kNumbersCompared = 16;
constexpr int64_t kOtherKeysCompared = 10'000;

Failure newRowNotFound(const Entity& table) {
  return fail(Code::NotAllowed,
              "The application's triggers left no new {} row that could be found, so nothing was "
              "written. Give its {}, or do it in the application.",
              table.name, join(table.key, " and "));
}

}  // namespace

Result<Cells> RowWrites::insert(const Permit& permit, const Cells& values) {
  const Entity& table = permit.table();
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
  bases_.clear();
  RETURN_IF_ERROR(triggers_.noteParents(table, values));
  side_effects_.expect(table.name, Inserted);
  if (!shape->diverts && (!shape->has_triggers || table.key_is_certain)) {
    ASSIGN_OR_RETURN(auto written, editor_.insert(permit, values));
    if (written.size() != 1) return skippedByApplication();
    return std::move(written[0]);
  }
  ASSIGN_OR_RETURN(Cells row, insertAndFind(permit, values));
  RETURN_IF_ERROR(findBases(table, row));
  for (BaseRow& base : bases_) base.after = std::exchange(base.before, {});
  side_effects_.requireInsert(shape->bases);
  for (const std::string& base : shape->bases) {
    side_effects_.tolerate(base, Inserted);
    side_effects_.forbidSurplus(base, Deleted);
  }
  return row;
}

// Finds the new row as the one whose key was not there before. Isolation keeps out other writers'
// rows.
Result<Cells> RowWrites::insertAndFind(const Permit& permit, const Cells& values) {
  const Entity& table = permit.table();
  RETURN_IF_ERROR(editor_.isolate());
  Cells given = cellsOf(values, table.key);
  std::erase_if(given, [](const auto& cell) { return cell.second == Value(); });
  const bool is_numbered = std::ranges::all_of(table.key, [&](const std::string& name) {
    return given.contains(name) || table.field(name)->type == Type::Integer;
  });
  const Filter among = is_numbered ? Filter::constant(true) : permit.target().readable;
  const int64_t most = is_numbered ? kNumbersCompared : kOtherKeysCompared;
  ASSIGN_OR_RETURN(const auto old_keys, editor_.keysOf(table, given, among, most));
  const auto taken = [&] {
    editor_.violation = Violation{Violation::Kind::Taken, join(table.key, ", ")};
    return constraintFailure();
  };
  if (given.size() == table.key.size() && !old_keys.empty()) return taken();
  std::set<std::string> known;
  for (const Cells& key : old_keys) known.insert(encodeCells(key));

  ASSIGN_OR_RETURN(auto written, editor_.insert(permit, values));
  if (written.size() == 1 && !hasNull(cellsOf(written[0], table.key))) {
    if (known.contains(encodeCells(cellsOf(written[0], table.key)))) return taken();
    return std::move(written[0]);
  }
  ASSIGN_OR_RETURN(auto keys, editor_.keysOf(table, given, among, most));
  std::erase_if(keys, [&](const Cells& key) { return known.contains(encodeCells(key)); });
  if (keys.size() == 1) return std::move(keys[0]);
  if (written.size() == 1 && !table.is_view) return std::move(written[0]);  // It has no key.
  return newRowNotFound(table);
}

Result<Cells> RowWrites::update(const Permit& permit, const RowImage& row, const Cells& values) {
  const Entity& table = permit.table();
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
  RETURN_IF_ERROR(prepare(table, row));
  RETURN_IF_ERROR(triggers_.noteParents(table, values));
  ASSIGN_OR_RETURN(auto written, editor_.update(permit, row, values));
  if (written.size() == 1 && !shape->diverts) {
    side_effects_.expect(table.name, Updated);
    return std::move(written[0]);
  }
  ASSIGN_OR_RETURN(auto now, reload(permit.target(), row, written.size()));
  if (!now)
    return fail(Code::NotAllowed, "With those values the row would no longer be in {}.",
                table.name);
  RETURN_IF_ERROR(compareBases(table, Updated));
  if (now->cells != row.cells || !bases_.empty() || !written.empty()) {
    side_effects_.expect(table.name, Updated);
    return std::move(now->cells);
  }
  // A trigger may skip an update that would change nothing.
  ASSIGN_OR_RETURN(const bool is_redundant, hasValues(table, row, values));
  if (!is_redundant) return skippedByApplication();
  if (!shape->returns) side_effects_.tolerate(table.name, Updated);
  for (const std::string& base : shape->bases) side_effects_.tolerate(base, Updated);
  return std::move(now->cells);
}

Result<std::optional<RowImage>> RowWrites::remove(const Permit& permit, const RowImage& row) {
  const Entity& table = permit.table();
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
  RETURN_IF_ERROR(prepare(table, row));
  ASSIGN_OR_RETURN(const auto removed, editor_.remove(permit, row));
  std::optional<RowImage> now;
  if (removed.size() != 1 || shape->diverts) {
    ASSIGN_OR_RETURN(now, reload(permit.target(), row, removed.size()));
  }
  if (now && now->cells == row.cells) return skippedByApplication();
  RETURN_IF_ERROR(compareBases(table, Deleted));
  side_effects_.expect(table.name, now ? Updated : Deleted);
  return now;
}

// A trigger that writes in place of the statement does not check the row's version, and writes
// every row with that key. So such a write needs isolation, and a key that only one row has.
Status RowWrites::prepare(const Entity& table, const RowImage& row) {
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
  bases_.clear();
  RETURN_IF_ERROR(triggers_.noteParents(table, row.cells));
  if (!shape->diverts) return {};
  RETURN_IF_ERROR(editor_.isolate());
  ASSIGN_OR_RETURN(const auto twins,
                   editor_.keysOf(table, cellsOf(row.cells, table.key), Filter::constant(true), 2));
  if (twins.size() > 1)
    return fail(Code::NotAllowed, "Several {} rows have that id, so none can be changed.",
                table.name);
  return findBases(table, row.cells);
}

// Reads a row again, after a statement that did not report writing it.
Result<std::optional<RowImage>> RowWrites::reload(const Target& target, const RowImage& row,
                                                  size_t returned) {
  const Entity& table = *target.table;
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table));
  if (returned > 1 || (!shape->has_triggers && !shape->diverts))
    return whyUnwritten(editor_, target, row);
  ASSIGN_OR_RETURN(auto now, editor_.find(target, cellsOf(row.cells, table.key)));
  // Without isolation, another writer could have caused the difference.
  if (now.empty() || now[0].cells != row.cells) RETURN_IF_ERROR(editor_.isolate());
  return now.empty() ? std::optional<RowImage>() : std::optional(std::move(now[0]));
}

// Returns whether the row has these values already. Those that are spelt differently, such as 1.5
// and 1.50, are left to the database to compare.
Result<bool> RowWrites::hasValues(const Entity& table, const RowImage& row, const Cells& values) {
  Cells sought = values;
  std::erase_if(sought, [&](const auto& cell) {
    return row.cells.contains(cell.first) && row.cells.at(cell.first) == cell.second;
  });
  if (sought.empty()) return true;
  sought.merge(cellsOf(row.cells, table.key));
  ASSIGN_OR_RETURN(const Cells found, editor_.sample(table, sought));
  return !found.empty();
}

// Finds, in each table behind a view, the row whose primary key equals the view's key.
Status RowWrites::findBases(const Entity& view, const Cells& row) {
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(view));
  for (const std::string& name : shape->bases) {
    ASSIGN_OR_RETURN(const Entity* table, editor_.tableNamed(name));
    if (table == nullptr || table->key.size() != view.key.size()) continue;
    const bool has_same_names = std::ranges::is_permutation(table->key, view.key);
    Cells key = renamedCells(row, has_same_names ? table->key : view.key, table->key);
    ASSIGN_OR_RETURN(Cells cells, editor_.sample(*table, key));
    if (!cells.empty()) bases_.push_back({table, std::move(key), std::move(cells)});
  }
  return {};
}

// Keeps only the base rows that changed, and expects their writes. Any cascade from them is
// refused, because the view's rules say nothing of other tables' rows.
Status RowWrites::compareBases(const Entity& view, RowEvent event) {
  for (BaseRow& base : bases_) {
    ASSIGN_OR_RETURN(base.after, editor_.sample(*base.table, base.key));
  }
  std::erase_if(bases_, [](const BaseRow& base) { return base.before == base.after; });
  for (const BaseRow& base : bases_) {
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*base.table));
    // A child may have its parent's number by chance.
    const bool is_child = std::ranges::any_of(shape->parents, [&](const ForeignKey& key) {
      return key.columns != shape->key && std::ranges::any_of(bases_, [&](const BaseRow& other) {
               return &other != &base && other.table->name == key.parent;
             });
    });
    if (!is_child && base.after.empty() == (event == Deleted))
      side_effects_.expect(base.table->name, event);
  }
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(view));
  for (const std::string& name : shape->bases) {
    ASSIGN_OR_RETURN(const Entity* table, editor_.tableNamed(name));
    if (table == nullptr) continue;
    ASSIGN_OR_RETURN(const TableShape* own, editor_.shapeOf(*table));
    for (const ForeignKey& key : own->dependents)
      side_effects_.forbidSurplus(key, event == Deleted);
    if (event == Updated) side_effects_.forbidSurplus(name, Deleted);
  }
  return {};
}

void RowWrites::noteBasesIn(Effect& effect) const {
  for (const BaseRow& base : bases_) {
    const std::string& name = base.table->name;
    if (effect.before) effect.bases_before.push_back(Fingerprint::of(name, base.key, base.before));
    effect.bases_after.push_back(Fingerprint::of(name, base.key, base.after));
  }
}

}  // namespace postern
