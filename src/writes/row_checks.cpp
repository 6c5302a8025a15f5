#include "writes/row_checks.h"

#include "writes/effect.h"

namespace postern {
namespace {

bool hasAll(const Cells& row, const Strings& columns) {
  return std::ranges::all_of(columns, [&](const std::string& name) { return row.contains(name); });
}

// Returns the refusal of the first condition that the row was tested for and failed.
Status firstRefusal(const Permit& permit, bool Condition::*when, const RowImage& row) {
  auto passed = row.passes.begin();
  for (const Condition& condition : permit.conditions()) {
    if (condition.*when && !*passed++) return fail(condition.refusal);
  }
  return {};
}

bool comparesAny(const Filter& filter, const Strings& fields) {
  if (filter.kind == Filter::Kind::Compare) return contains(fields, filter.field->name);
  return filter.kind != Filter::Kind::Related &&
         std::ranges::any_of(filter.children,
                             [&](const Filter& child) { return comparesAny(child, fields); });
}

}  // namespace

const Condition* conditionOn(const Permit& permit, const Strings& fields) {
  for (const Condition& condition : permit.conditions()) {
    if (condition.after && comparesAny(condition.filter, fields)) return &condition;
  }
  return nullptr;
}

Result<std::vector<ForeignKey>> parentKeysOf(Editor& editor, const Entity& table) {
  ASSIGN_OR_RETURN(const TableShape* shape, editor.shapeOf(table));
  std::vector<ForeignKey> keys = shape->parents;
  for (const Relation& relation : table.relations) {
    if (relation.origin == Relation::Origin::Config && !relation.many &&
        relation.local != table.key)
      keys.push_back({table.name, relation.local, relation.target, relation.remote});
  }
  return keys;
}

Result<Filter> withRelatedJudged(const Filter& filter,
                                 const std::function<Result<Filter>(const Filter&)>& judge) {
  using Kind = Filter::Kind;
  if (filter.kind == Kind::Related) return judge(filter);
  if (filter.kind == Kind::Compare || filter.kind == Kind::Within) return filter;
  std::vector<Filter> parts;
  for (const Filter& child : filter.children) {
    ASSIGN_OR_RETURN(parts.emplace_back(), withRelatedJudged(child, judge));
  }
  if (filter.kind == Kind::Not) return Filter::negation(std::move(parts[0]));
  return filter.kind == Kind::Any ? Filter::any(std::move(parts)) : Filter::all(std::move(parts));
}

bool hasNull(const Cells& cells) {
  return std::ranges::any_of(cells, [](const auto& cell) { return cell.second == Value(); });
}

Failure noSuchRow(const Entity& table) {
  return fail(Code::NotFound, "No {} has that id. Find it with a query first.", table.name);
}

Failure noReadableParent(const std::string& fields) {
  return fail(Code::NotFound, "{} names no row that you can read. Find the right one with a query.",
              fields);
}

Failure whyUnwritten(Editor& editor, const Target& target, const RowImage& row) {
  const auto now = editor.find(target, cellsOf(row.cells, target.table->key));
  if (!now) return fail(now.error());
  if (now->size() == 1 && now->front().cells == row.cells)
    return fail(Code::NotAllowed, "The database does not let this person make that change.");
  return fail(Code::Stale, "Someone else has just changed that row. Look at it again.");
}

Result<std::vector<RowImage>> RowChecks::findWritable(const Permit& permit, const Cells& cells,
                                                      Filter filter, int64_t most) {
  std::vector<Filter> tests;
  for (const Condition& condition : permit.conditions()) {
    if (condition.before) tests.push_back(condition.filter);
  }
  ASSIGN_OR_RETURN(auto rows,
                   editor_.load(permit.target(), cells,
                                Filter::guarded(permit.target().readable, std::move(filter)), tests,
                                most, room_));
  for (const RowImage& row : rows) RETURN_IF_ERROR(firstRefusal(permit, &Condition::before, row));
  return rows;
}

Result<RowImage> RowChecks::findById(const Permit& permit, const Filter& id) {
  const std::string& name = permit.table().name;
  ASSIGN_OR_RETURN(auto rows, findWritable(permit, {}, id, 2));
  if (rows.empty()) return noSuchRow(permit.table());
  if (rows.size() > 1)
    return fail(Code::NotAllowed, "Several {} rows have that id, so none can be changed.", name);
  return std::move(rows[0]);
}

Result<bool> RowChecks::existsOnce(const void* question, const Entity& table, const Cells& cells,
                                   const Filter& filter) {
  const std::pair key(question, encodeCells(cells));
  if (!answers_.contains(key)) {
    ASSIGN_OR_RETURN(const bool exists, editor_.exists(table, cells, filter));
    answers_[key] = exists;
  }
  return answers_.at(key);
}

Status RowChecks::checkParents(const Entity& table, const Cells& row, const Strings& set) {
  ASSIGN_OR_RETURN(const std::vector<ForeignKey> keys, parentKeysOf(editor_, table));
  for (const ForeignKey& key : keys) {
    Strings named = set;
    std::erase_if(named, [&](const std::string& name) { return !contains(key.columns, name); });
    const Cells cells = renamedCells(row, key.columns, key.parent_columns);
    if (named.empty() || hasNull(cells)) continue;
    bool is_readable = false;
    if (const auto parent = planner_.parent(key.parent)) {
      ASSIGN_OR_RETURN(is_readable,
                       existsOnce(parent->table, *parent->table, cells, parent->readable));
    }
    if (!is_readable) return noReadableParent(join(named, " and "));
  }
  return {};
}

Result<Filter> RowChecks::judgeParent(const Filter& related, const Cells& row) {
  const Relation& relation = *related.relation;
  if (relation.origin == Relation::Origin::TargetKey || !hasAll(row, relation.local))
    return related;
  const Cells cells = renamedCells(row, relation.local, relation.remote);
  if (hasNull(cells)) return Filter::constant(false);
  return existsOnce(&related, *related.target, cells, related.children[0]).map(Filter::constant);
}

Result<std::vector<Filter>> RowChecks::prepareTests(const Permit& permit, const Cells& row) {
  const auto judge = [&](const Filter& related) { return judgeParent(related, row); };
  std::vector<Filter> tests;
  for (const Condition& condition : permit.conditions()) {
    if (!condition.after) continue;
    ASSIGN_OR_RETURN(Filter judged, withRelatedJudged(condition.filter, judge));
    if (judged.isConstant(false)) return fail(condition.refusal);
    tests.push_back(Filter::all({std::move(judged), condition.filter}));
  }
  return tests;
}

Status RowChecks::checkClash(const Permit& permit, const Cells& row, Strings chosen,
                             const Violation& clash) {
  const Target& target = permit.target();
  ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(*target.table));
  const Strings key = columnsNamedIn(clash, *shape);
  if (!key.empty())
    std::erase_if(chosen, [&](const std::string& name) { return !contains(key, name); });
  const Condition* condition = conditionOn(permit, chosen);
  if (condition == nullptr) return {};
  if (key.empty() || !hasAll(row, key)) return fail(condition->refusal);
  ASSIGN_OR_RETURN(const bool is_readable,
                   editor_.exists(*target.table, cellsOf(row, key), target.readable));
  return is_readable ? Status() : fail(condition->refusal);
}

Result<RowImage> RowChecks::findWritten(const Permit& permit, const Cells& written,
                                        const std::vector<Filter>& tests) {
  const Entity& table = permit.table();
  const Cells key = cellsOf(written, table.key);
  if (hasNull(key))
    return fail(Code::Constraint, "A new {} row needs a value for its key.", table.name);
  ASSIGN_OR_RETURN(auto rows,
                   editor_.load(permit.target(), key, Filter::constant(true), tests, 2, room_));
  if (rows.size() > 1)
    return fail(Code::Constraint, "Another {} row already has that key.", table.name);
  if (rows.empty()) return fail(permit.conditions().back().refusal);
  RETURN_IF_ERROR(firstRefusal(permit, &Condition::after, rows[0]));
  return std::move(rows[0]);
}

}  // namespace postern
