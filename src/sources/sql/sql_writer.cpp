#include "sources/sql/sql_writer.h"

#include <utility>

#include "base/text.h"
#include "query/catalog/decimal.h"

namespace postern {
namespace {

// SQLite would read TRUE and FALSE as columns, if a table had columns of those names.
constexpr const char* kAlways = "1 = 1";
constexpr const char* kNever = "1 = 0";
constexpr size_t kMostEarlyTests = 4;
constexpr size_t kMostNestedRelations = 2;
constexpr size_t kUsualUses = 32;
constexpr size_t kUsualParameters = 4;

// Returns whether a caller's test may run before the rule, where an index can use it. It may if it
// is cheap and cannot fail.
bool isHarmless(const Filter& test, const Entity& entity) {
  if (test.kind != Filter::Kind::Compare || test.field->isStructured()) return false;
  if (test.op == Filter::Op::Contains || test.op == Filter::Op::InAnyCase) return false;
  return !entity.computes || (test.op == Filter::Op::In && contains(entity.key, test.field->name));
}

bool mayFailToSort(const Selection& selection) {
  const Entity& entity = *selection.entity;
  return std::any_of(selection.order.begin(), selection.order.end(), [&](const OrderTerm& term) {
    return !term.breaksTies() &&
           (entity.computes || term.operand.field->isStructured() || !term.operand.path.empty());
  });
}

std::string onlyWhere(const std::string& admitted, const std::string& test) {
  return fmt::format("CASE WHEN {} THEN {} END", admitted, test);
}

}  // namespace

bool spellsJsonNumber(const std::string& text) {
  constexpr size_t kLongestNumber = 100;
  return text.size() <= kLongestNumber && isNumberText(text) &&
         text.find_first_of("eE") == std::string::npos;
}

bool isLowerBound(Filter::Op op) {
  return op == Filter::Op::Greater || op == Filter::Op::GreaterOrEqual;
}

std::string_view orderingSign(Filter::Op op) {
  switch (op) {
    case Filter::Op::Greater:
      return ">";
    case Filter::Op::GreaterOrEqual:
      return ">=";
    case Filter::Op::Less:
      return "<";
    default:
      return "<=";
  }
}

SqlStatement SqlWriter::statementFor(const Plan& plan) {
  statement_.uses.reserve(kUsualUses);
  statement_.parameters.reserve(kUsualParameters);
  return finish(plan.selection() != nullptr ? selectionSql(*plan.selection(), plan.limit())
                                            : aggregationSql(*plan.aggregation(), plan.limit()));
}

SqlStatement SqlWriter::finish(std::string text) {
  statement_.text = std::move(text);
  return std::move(statement_);
}

SqlWriter::Table SqlWriter::table(const Entity& entity) {
  statement_.uses.push_back({&entity, nullptr});
  return {&entity, concat("t", std::to_string(tables_++))};
}

std::string SqlWriter::from(const Table& table) const {
  return concat(tableName(*table.entity), " AS ", table.alias);
}

std::string SqlWriter::column(const Table& table, const Field& field) {
  statement_.uses.push_back({table.entity, &field});
  // COLLATE BINARY keeps SQLite from searching an index that was built under the missing collation.
  if (field.lacksCollation())
    return concat(table.alias, ".", quoteIdentifier(field.name), " COLLATE BINARY");
  if (field.name.find('"') == std::string::npos)
    return concat(table.alias, ".\"", field.name, "\"");
  return concat(table.alias, ".", quoteIdentifier(field.name));
}

std::string SqlWriter::parameter(Value value) {
  statement_.parameters.push_back(std::move(value));
  return parameterMark(statement_.parameters.size());
}

std::string SqlWriter::condition(const Table& table, const Filter& filter) {
  switch (filter.kind) {
    case Filter::Kind::Compare:
      return table.entity == nullptr ? jsonComparison(table.alias + ".value", filter)
                                     : comparison(table, filter);
    case Filter::Kind::Within:
      return within(table, filter);
    case Filter::Kind::Related:
      return related({filter.owner, table.alias}, filter);
    case Filter::Kind::Guarded:
      return guarded(table, filter.children[0], filter.children[1]);
    case Filter::Kind::Not:
      return fmt::format("NOT coalesce({}, {})", condition(table, filter.children[0]), kNever);
    case Filter::Kind::User:
      std::abort();  // bindRule has replaced every such test, and no result would be safe here.
    case Filter::Kind::All:
    case Filter::Kind::Any:
      break;
  }
  const bool all = filter.kind == Filter::Kind::All;
  if (filter.children.empty()) return all ? kAlways : kNever;
  Strings parts;
  for (const Filter& child : filter.children) parts.push_back(condition(table, child));
  return concat("(", join(parts, all ? " AND " : " OR "), ")");
}

// A database evaluates the terms of an AND in any order. A caller's test that failed or was slow on
// a row that the rule denies would reveal that row, so all but a few harmless tests are put inside
// a CASE on the rule.
std::string SqlWriter::guarded(const Table& table, const Filter& rule, const Filter& request) {
  const std::string admitted = condition(table, rule);
  Strings early;
  Strings late;
  for (const Filter& test :
       request.kind == Filter::Kind::All ? std::span(request.children) : std::span(&request, 1)) {
    const bool is_early = early.size() < kMostEarlyTests && isHarmless(test, *table.entity);
    (is_early ? early : late).push_back(condition(table, test));
  }
  early.push_back(admitted);
  if (!late.empty()) {
    early.push_back(onlyWhere(admitted, join(late, " AND ")));
  }
  return concat("(", join(early, " AND "), ")");
}

std::pair<Strings, Strings> SqlWriter::joinOperands(const Table& origin, const Relation& relation,
                                                    const Table& target) {
  const bool starts_at_parent = relation.origin == Relation::Origin::TargetKey;
  std::pair<Strings, Strings> sides;
  for (size_t i = 0; i < relation.local.size(); ++i) {
    const Field& local = *origin.entity->field(relation.local[i]);
    const Field& remote = *target.entity->field(relation.remote[i]);
    sides.first.push_back(joinOperand(origin, local, remote, starts_at_parent));
    sides.second.push_back(joinOperand(target, remote, local, !starts_at_parent));
  }
  return sides;
}

std::string SqlWriter::link(const Table& origin, const Relation& relation, const Table& target) {
  auto [children, parents] = joinOperands(origin, relation, target);
  if (relation.origin == Relation::Origin::TargetKey) children.swap(parents);
  // The parent goes on the left, since SQLite compares by the left side's collation.
  for (size_t i = 0; i < parents.size(); ++i) parents[i] += " = " + children[i];
  return join(parents, " AND ");
}

std::string SqlWriter::within(const Table& origin, const Filter& filter) {
  const Table values{nullptr, fmt::format("t{}", tables_++)};
  const std::string start =
      filter.field != nullptr ? normalized(origin, *filter.field) : origin.alias + ".value";
  const std::string from = jsonValuesSql(start, filter, values.alias);
  return fmt::format("EXISTS (SELECT 1 FROM {} WHERE {})", from,
                     condition(values, filter.children[0]));
}

std::string SqlWriter::onlyIfShown(const Table& table, const Column& shown, std::string sql) {
  if (!shown.shown_if || shown.shown_if->isConstant(true)) return sql;
  return onlyWhere(condition(table, *shown.shown_if), sql);
}

std::string SqlWriter::cellSql(const Table& table, const Column& shown) {
  if (!shown.shown_if) return shownCell(table, shown);
  return onlyIfShown(table, shown, shownCell(table, shown));
}

Strings SqlWriter::shownCells(const Table& table, const Selection& selection) {
  Strings cells;
  cells.reserve(selection.columns.size() + selection.order.size());
  for (const Column& shown : selection.columns) cells.push_back(cellSql(table, shown));
  return cells;
}

// A parent is looked up by its key, with EXISTS. Children may have no index, so they are gathered
// once, with IN. SQLite's parser takes only a dozen nested subqueries, so deeper ones are moved
// into a WITH on the outermost.
std::string SqlWriter::related(const Table& origin, const Filter& filter) {
  const Relation& relation = *filter.relation;
  const Table target = table(*filter.target);
  const bool is_outermost = depth_ == 0;
  const bool is_named = nesting_ == kMostNestedRelations;
  const size_t outer_nesting = std::exchange(nesting_, is_named ? 1 : nesting_ + 1);
  ++depth_;
  std::string inner = condition(target, filter.children[0]);
  --depth_;
  nesting_ = outer_nesting;
  std::string rows = from(target);
  if (is_named) {
    Strings keys;
    for (const std::string& name : relation.remote) {
      std::string key =
          concat(column(target, *filter.target->field(name)), " AS ", quoteIdentifier(name));
      if (!contains(keys, key)) keys.push_back(std::move(key));
    }
    named_subqueries_.push_back(fmt::format("{} AS NOT MATERIALIZED (SELECT {} FROM {} WHERE {})",
                                            target.alias, join(keys, ", "), rows, inner));
    rows = target.alias;
    inner = kAlways;
  }
  std::string with;
  if (is_outermost && !named_subqueries_.empty())
    with = concat("WITH ", join(std::exchange(named_subqueries_, {}), ", "), " ");
  if (relation.origin != Relation::Origin::TargetKey && !relation.many) {
    // OFFSET keeps PostgreSQL from planning each deep subquery in two ways, which would double the
    // time with every step.
    return fmt::format("EXISTS ({}SELECT 1 FROM {} WHERE {} AND {}{})", with, rows,
                       link(origin, relation, target), inner,
                       depth_ >= kMostNestedRelations ? " LIMIT 1 OFFSET 0" : "");
  }
  const auto [local, remote] = joinOperands(origin, relation, target);
  return fmt::format("({}) IN ({}SELECT {} FROM {} WHERE {})", join(local, ", "), with,
                     join(remote, ", "), rows, inner);
}

std::string SqlWriter::orderTest(const SortKey& key, std::string_view sign,
                                 const std::string& mark) const {
  return concat(key.sql, " ", sign, " ", mark);
}

// Returns a condition for the rows that come after the row whose sort keys were `after`.
std::string SqlWriter::keyset(std::span<const SortKey> keys, const std::vector<Value>& after) {
  Strings choices;
  std::string ties;
  std::string first_bound;
  for (size_t i = 0; i < keys.size(); ++i) {
    const SortKey& key = keys[i];
    if (std::holds_alternative<Null>(after.at(i))) {
      ties += key.sql + " IS NULL AND ";
      continue;
    }
    const std::string mark = parameter(after[i]);
    const std::string is_past = orderTest(key, key.descending ? "<" : ">", mark);
    choices.push_back(key.nullable ? fmt::format("{}({} OR {} IS NULL)", ties, is_past, key.sql)
                                   : ties + is_past);
    // The other terms imply this bound, but it gives an index a place to start.
    if (i == 0 && keys.size() > 1 && !key.nullable)
      first_bound = orderTest(key, key.descending ? "<=" : ">=", mark) + " AND ";
    ties += orderTest(key, "=", mark) + " AND ";
  }
  return choices.empty() ? kNever : first_bound + "(" + join(choices, " OR ") + ")";
}

// NULLS LAST is written only for a key that can be null, since it may keep an index from being
// used.
std::string SqlWriter::orderClause(std::span<const SortKey> keys) {
  Strings terms;
  for (const SortKey& key : keys) {
    terms.push_back(
        concat(key.sql, key.descending ? " DESC" : "", key.nullable ? " NULLS LAST" : ""));
  }
  return keys.empty() ? "" : " ORDER BY " + join(terms, ", ");
}

std::string SqlWriter::throughParents(const Table& table, const Operand& operand,
                                      std::span<const Hop> path) {
  if (path.empty()) return operandSql(table, *operand.field, operand.json_path);
  const Table parent = this->table(*path[0].target);
  const std::string value = throughParents(parent, operand, path.subspan(1));
  return fmt::format("(SELECT {} FROM {} WHERE {} AND {} LIMIT 1)", value, from(parent),
                     link(table, *path[0].relation, parent), condition(parent, path[0].rule));
}

SqlWriter::Subject SqlWriter::subject(const Table& table, const Operand& operand) {
  const Field& field = *operand.field;
  const bool is_json = !operand.json_path.empty();
  std::string sql = throughParents(table, operand, operand.path);
  if (operand.path.empty())
    return {std::move(sql), table.entity, &field, is_json, field.nullable || is_json};
  // In SQLite the value of a subquery has no collation.
  if (!is_json && (field.collation() == "nocase" || field.collation() == "rtrim"))
    sql = concat(sql, " COLLATE ", field.collation());
  return {std::move(sql), operand.path.back().target, &field, is_json};
}

SqlWriter::SortKey SqlWriter::termKey(const Table& table, const OrderTerm& term) {
  if (term.by == OrderTerm::By::Hash) return {hashSql(subject(table, term.operand), term.text)};
  if (term.by != OrderTerm::By::RowId)
    return sortKey(subject(table, term.operand), term.by, term.descending);
  std::string row_id = concat(table.alias, ".", term.text);
  if (term.operand.field == nullptr) return {std::move(row_id), false, false};
  return {onlyWhere(column(table, *term.operand.field) + " IS NULL", row_id)};
}

std::vector<SqlWriter::SortKey> SqlWriter::sortKeys(const Table& table,
                                                    const Selection& selection) {
  std::vector<SortKey> keys;
  keys.reserve(selection.order.size());
  for (const OrderTerm& term : selection.order) keys.push_back(termKey(table, term));
  return keys;
}

std::string SqlWriter::selectionTail(const Table& table, const Selection& selection,
                                     const std::string& link, std::span<const SortKey> keys,
                                     int64_t limit) {
  std::string tests = link.empty() ? "" : link + " AND ";
  const std::string admitted = condition(table, selection.filter);
  tests += admitted;
  if (!selection.after.empty()) {
    const std::string rest = keyset(keys, selection.after);
    tests += " AND " + (mayFailToSort(selection) && !selection.filter.isConstant(true)
                            ? onlyWhere(admitted, rest)
                            : rest);
  }
  return concat("FROM ", from(table), " WHERE ", tests, orderClause(keys), limitClause(limit + 1));
}

std::string SqlWriter::aggregationSql(const Aggregation& aggregation, int64_t limit) {
  const Table source = table(*aggregation.entity);
  const size_t groups = aggregation.groups.size();
  Strings results;
  Strings grouping;
  std::vector<Subject> outputs(aggregation.outputs.size());
  for (size_t i = 0; i < groups; ++i) {
    const GroupKey& group = aggregation.groups[i];
    outputs[i] = subject(source, group.operand);
    std::string identity = group.bucket ? bucketSql(outputs[i], *group.bucket)
                                        : sortKey(outputs[i], OrderTerm::By::Identity, false).sql;
    std::string value = group.bucket ? "" : groupValue(outputs[i]);
    grouping.push_back(value.empty() ? std::to_string(i + 1) : identity);
    results.push_back(value.empty() ? std::move(identity) : std::move(value));
  }
  for (size_t i = groups; i < outputs.size(); ++i) {
    const Measure& measure = aggregation.measures[i - groups];
    if (measure.operand.field != nullptr) outputs[i] = subject(source, measure.operand);
    results.push_back(measure.operand.field != nullptr ? measureSql(outputs[i], measure.op)
                                                       : "count(*)");
  }
  Strings cells;
  for (size_t i = 0; i < outputs.size(); ++i) {
    results[i] += fmt::format(" AS c{}", i);
    outputs[i].sql = fmt::format("g.c{}", i);
    outputs[i].nullable = true;
    cells.push_back(aggregation.storedOperand(i) != nullptr ? resultCell(outputs[i])
                                                            : outputs[i].sql);
  }
  std::vector<SortKey> keys;
  for (const Aggregation::Order& term : aggregation.order) {
    const Subject& output = outputs[term.output];
    const bool adds = term.output >= groups && aggregation.measures[term.output - groups].adds();
    keys.push_back(aggregation.storedOperand(term.output) != nullptr
                       ? sortKey(output, term.by, term.descending)
                       : SortKey{adds ? sumKey(output.sql) : output.sql, term.descending});
    cells.push_back(orderCell(keys.back()));
  }
  const std::string rows = condition(source, aggregation.filter);
  const std::string rest = aggregation.after.empty() ? kAlways : keyset(keys, aggregation.after);
  // A LIMIT keeps the database from moving the cursor's test into the subquery, beside the rule.
  const std::string fence = aggregation.after.empty() ? "" : limitClause(INT64_MAX);
  return fmt::format("SELECT {} FROM (SELECT {} FROM {} WHERE {}{}{}{}) AS g WHERE {}{}{}",
                     join(cells, ", "), join(results, ", "), from(source), rows,
                     groups == 0 ? "" : " GROUP BY ", join(grouping, ", "), fence, rest,
                     orderClause(keys), limitClause(limit + 1));
}

}  // namespace postern
