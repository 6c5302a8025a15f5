#include "source/sqlite/statements.h"

#include <span>

namespace postern {
namespace {

using Table = SqlWriter::Table;

std::string outputSql(SqlWriter& sql, const Table& table, const Column& column) {
  const Field& field = *column.field;
  if (column.mask == Mask::Email)
    return fmt::format("postern_mask_email({})", sql.column(table, field));
  if (column.mask == Mask::Whole)
    return fmt::format("iif({} IS NULL, NULL, '***')", sql.column(table, field));
  return field.type == Type::Boolean ? sql.normalized(table, field) : sql.column(table, field);
}

std::string parentSql(SqlWriter& sql, const Table& table, const Relation& relation) {
  Strings tests;
  for (const std::string& name : relation.remote) {
    const Field& field = *table.entity->field(name);
    const std::string column = sql.column(table, field);
    const std::string mark = sql.parameter(Null{});
    tests.push_back(lacksAffinity(*table.entity, field)
                        ? fmt::format("{0} IN ({1}, CAST({1} AS TEXT))", column, mark)
                        : fmt::format("{} = {}", column, mark));
  }
  return join(tests, " AND ");
}

// True for the rows that come after the one whose order cells were `selection.after`.
std::string keysetSql(SqlWriter& sql, const Selection& selection, const Strings& terms) {
  Strings choices;
  std::string ties;
  std::string first_bound;
  for (size_t i = 0; i < terms.size(); ++i) {
    const OrderTerm& term = selection.order[i];
    const Value& value = selection.after.at(i);
    const std::string mark = sql.parameter(value);
    if (std::holds_alternative<Null>(value)) {
      if (!term.descending) choices.push_back(fmt::format("{}{} IS NOT NULL", ties, terms[i]));
    } else if (term.descending) {
      choices.push_back(fmt::format("{0}({1} < {2} OR {1} IS NULL)", ties, terms[i], mark));
      if (i == 0 && !term.field->nullable)
        first_bound = fmt::format("{} <= {} AND ", terms[i], mark);
    } else {
      choices.push_back(fmt::format("{}{} > {}", ties, terms[i], mark));
      if (i == 0 && terms.size() > 1) first_bound = fmt::format("{} >= {} AND ", terms[i], mark);
    }
    ties += fmt::format("{} IS {} AND ", terms[i], mark);
  }
  // The first bound is implied by the rest; it is there for an index to start from.
  return choices.empty() ? "0" : first_bound + "(" + join(choices, " OR ") + ")";
}

std::string groupSql(SqlWriter& sql, const Table& table, const Group& group,
                     std::span<const Hop> path) {
  if (path.empty()) {
    if (!group.bucket) return sql.normalized(table, *group.field);
    return fmt::format("postern_bucket({}, {})", sql.column(table, *group.field),
                       int(*group.bucket));
  }
  const Table parent = sql.table(*path[0].target);
  const std::string value = groupSql(sql, parent, group, path.subspan(1));
  return fmt::format("(SELECT {} FROM {} WHERE {} AND {})", value, SqlWriter::from(parent),
                     sql.link(table, *path[0].relation, parent),
                     sql.condition(parent, path[0].rule));
}

std::string measureSql(SqlWriter& sql, const Table& table, const Measure& measure) {
  if (measure.field == nullptr) return "count(*)";
  const Field& field = *measure.field;
  const std::string_view name = Measure::kNames.at(size_t(measure.op));
  switch (measure.op) {
    case Measure::Op::Count:
      return fmt::format("count({})", sql.column(table, field));
    case Measure::Op::CountDistinct:
      return fmt::format("count(DISTINCT {})", sql.normalized(table, field));
    case Measure::Op::Sum:
    case Measure::Op::Avg:
      return fmt::format("postern_{}({}, {}, {})", name, sql.column(table, field), field.scale,
                         int(field.type == Type::Decimal));
    case Measure::Op::Min:
    case Measure::Op::Max:
      break;
  }
  const std::string value = sql.normalized(table, field);
  const std::string column = sql.column(table, field);
  if (field.isNumeric())
    return fmt::format("{}({}) FILTER (WHERE {} <= 9e999)", name, value, column);
  if (field.isTemporal()) return fmt::format("{}({}) FILTER (WHERE {} <> '')", name, value, column);
  return fmt::format("{}({})", name, value);
}

}  // namespace

SqlStatement selectionSql(const Selection& selection, int64_t limit) {
  SqlWriter sql;
  const Table table = sql.table(*selection.entity);
  Strings tests;
  if (selection.relation != nullptr) tests.push_back(parentSql(sql, table, *selection.relation));
  tests.push_back(sql.condition(table, selection.filter));

  Strings outputs;
  for (const Column& column : selection.columns) outputs.push_back(outputSql(sql, table, column));
  Strings terms;
  Strings order;
  for (const OrderTerm& term : selection.order) {
    terms.push_back(term.field != nullptr ? sql.column(table, *term.field)
                                          : table.alias + "." + table.entity->row_id);
    outputs.push_back(terms.back());
    order.push_back(term.descending ? terms.back() + " DESC" : terms.back());
  }
  for (const Selection& include : selection.includes) {
    for (const std::string& name : include.relation->local)
      outputs.push_back(sql.column(table, *table.entity->field(name)));
  }
  if (!selection.after.empty()) tests.push_back(keysetSql(sql, selection, terms));
  const std::string most = sql.parameter(limit + 1);
  return sql.finish(fmt::format("SELECT {} FROM {} WHERE {}{}{} LIMIT +{}", join(outputs, ", "),
                                SqlWriter::from(table), join(tests, " AND "),
                                order.empty() ? "" : " ORDER BY ", join(order, ", "), most));
}

SqlStatement aggregationSql(const Aggregation& aggregation, int64_t limit) {
  SqlWriter sql;
  const Table table = sql.table(*aggregation.entity);
  Strings outputs;
  Strings groups;
  for (const Group& group : aggregation.groups) {
    outputs.push_back(groupSql(sql, table, group, group.path));
    groups.push_back(std::to_string(outputs.size()));
  }
  for (const Measure& measure : aggregation.measures)
    outputs.push_back(measureSql(sql, table, measure));

  Strings order;
  for (const auto& [output, descending] : aggregation.order) {
    const char* direction = descending ? " DESC" : "";
    const Measure* measure =
        output < groups.size() ? nullptr : &aggregation.measures[output - groups.size()];
    const bool may_be_text =
        measure != nullptr && (measure->op == Measure::Op::Sum || measure->op == Measure::Op::Avg);
    order.push_back(may_be_text ? fmt::format("CAST({} AS NUMERIC){}", outputs[output], direction)
                                : fmt::format("{}{}", output + 1, direction));
  }
  std::string text = fmt::format("SELECT {} FROM {} WHERE {}", join(outputs, ", "),
                                 SqlWriter::from(table), sql.condition(table, aggregation.filter));
  if (!groups.empty())
    text += fmt::format(" GROUP BY {} ORDER BY {}", join(groups, ", "), join(order, ", "));
  text += " LIMIT +" + sql.parameter(limit + 1);
  text += " OFFSET " + sql.parameter(aggregation.offset);
  return sql.finish(std::move(text));
}

}  // namespace postern
