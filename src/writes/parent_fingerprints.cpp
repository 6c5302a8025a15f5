#include <cctype>
#include <set>

#include "writes/effect.h"
#include "writes/row_checks.h"

namespace postern {
namespace {

using Reuse = ColumnShape::Reuse;

// Returns whether a key looks like a UUID, a ULID, a cuid or an ObjectId.
bool looksRandom(const Value& value) {
  constexpr size_t kShortestRandomKey = 20;
  const auto* text = std::get_if<std::string>(&value);
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return text != nullptr && text->size() >= kShortestRandomKey &&
         std::ranges::any_of(*text, is_digit) && std::ranges::all_of(*text, is_part);
}

bool hasColumnWith(Reuse reuse, const TableShape& shape, const Cells& key) {
  return std::ranges::any_of(key, [&](const auto& cell) {
    const auto column = shape.every_column.find(cell.first);
    return column != shape.every_column.end() && column->second.reuse == reuse;
  });
}

// Returns nothing if the row's key is never reused, or the row cannot be read.
Result<std::optional<ParentFingerprint>> fingerprintOf(Editor& editor, const std::string& name,
                                                       const Cells& key) {
  const std::optional<ParentFingerprint> none;
  if (std::ranges::any_of(key, [](const auto& cell) { return looksRandom(cell.second); }))
    return none;
  ASSIGN_OR_RETURN(const Entity* table, editor.tableNamed(name));
  if (table == nullptr || table->is_view) return none;
  ASSIGN_OR_RETURN(const TableShape* shape, editor.shapeOf(*table));
  if (hasColumnWith(Reuse::Never, *shape, key)) return none;
  ASSIGN_OR_RETURN(const Cells row, editor.sample(*table, key));
  if (row.empty()) return none;
  ParentFingerprint mark{Fingerprint::of(name, key, row)};
  if (hasColumnWith(Reuse::AfterHighest, *shape, key)) {
    ASSIGN_OR_RETURN(const auto highest, editor.keysOf(*table, {}, Filter::constant(true), 1));
    if (highest.at(0) != cellsOf(row, table->key)) {
      ASSIGN_OR_RETURN(const Cells later, editor.sample(*table, highest[0]));
      mark.later = Fingerprint::of(name, highest[0], later);
    }
  }
  return std::optional(std::move(mark));
}

// An edited row cannot be told from a replaced one. If the database may have reused the key by
// itself, any difference counts as a replacement. Otherwise the row counts as the same while most
// of its columns are unchanged.
Result<bool> isTheSame(Editor& editor, const ParentFingerprint& mark) {
  const Fingerprint& row = mark.row;
  ASSIGN_OR_RETURN(const Entity* table, editor.tableNamed(row.table));
  if (table == nullptr) return true;  // A migration renamed it, and its foreign keys followed.
  ASSIGN_OR_RETURN(auto changed, differencesFrom(editor, row));
  if (changed) std::erase_if(*changed, isCounterOrTimestamp);
  if (!changed || changed->empty()) return changed.has_value();
  ASSIGN_OR_RETURN(const TableShape* shape, editor.shapeOf(*table));
  const Cells own_key = cellsOf({}, shape->key);
  if (hasColumnWith(Reuse::Never, *shape, own_key))
    return std::ranges::none_of(*changed, [&](const auto& name) { return own_key.contains(name); });
  if (hasColumnWith(Reuse::AfterHighest, *shape, row.key)) {
    if (!mark.later) return false;
    ASSIGN_OR_RETURN(const auto in_later, differencesFrom(editor, *mark.later));
    if (!in_later || !in_later->empty()) return false;
  }
  return changed->size() * 2 < row.columns.size() - row.key.size();
}

}  // namespace

Status fingerprintParents(Editor& editor, const WritePlanner& planner, std::vector<Effect>& effects,
                          bool is_after) {
  std::set<std::string> seen;
  for (Effect& effect : effects) {
    effect.parents.clear();
    const std::optional<RowImage>& side = is_after ? effect.after : effect.before;
    const std::optional<RowImage>& other = is_after ? effect.before : effect.after;
    if (!side) continue;
    ASSIGN_OR_RETURN(const auto keys,
                     parentKeysOf(editor, *planner.target(effect.entity).value().table));
    for (const ForeignKey& key : keys) {
      const Cells cells = renamedCells(side->cells, key.columns, key.parent_columns);
      const bool stays =
          other && cells == renamedCells(other->cells, key.columns, key.parent_columns);
      if (stays || hasNull(cells) || !seen.insert(key.parent + encodeCells(cells)).second) continue;
      ASSIGN_OR_RETURN(auto mark, fingerprintOf(editor, key.parent, cells));
      if (mark) effect.parents.push_back(std::move(*mark));
    }
  }
  return {};
}

Result<bool> areParentsTheSame(Editor& editor, const std::vector<Effect>& effects) {
  for (const Effect& effect : effects) {
    for (const ParentFingerprint& mark : effect.parents) {
      ASSIGN_OR_RETURN(const bool is_the_same, isTheSame(editor, mark));
      if (!is_the_same) return false;
    }
  }
  return true;
}

bool isCounterOrTimestamp(const std::string& column) {
  const Strings words = split(snakeCase(column), '_');
  const Strings marks{"updated", "modified", "changed", "edited", "touched", "update", "count"};
  return std::find_first_of(words.begin(), words.end(), marks.begin(), marks.end()) != words.end();
}

Result<std::optional<Strings>> differencesFrom(Editor& editor, const Fingerprint& print) {
  ASSIGN_OR_RETURN(const Entity* table, editor.tableNamed(print.table));
  Cells row;
  if (table != nullptr) {
    ASSIGN_OR_RETURN(row, editor.sample(*table, print.key));
  }
  if (row.empty() != print.columns.empty()) return std::optional<Strings>();
  Strings names;
  for (const auto& [name, hash] : Fingerprint::of({}, {}, row).columns) {
    if (print.columns.contains(name) && print.columns.at(name) != hash) names.push_back(name);
  }
  return std::optional(std::move(names));
}

}  // namespace postern
