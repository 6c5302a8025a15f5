#include "db/postgres/statement.h"
#include "sources/postgres/postgres_writer.h"

namespace postern {
namespace {

std::string_view sqlTypeOf(Type type) {
  static const std::map<Type, std::string_view> names{
      {Type::Integer, "bigint"},  {Type::Real, "float8"}, {Type::Decimal, "numeric"},
      {Type::Boolean, "boolean"}, {Type::Date, "date"},   {Type::DateTime, "timestamptz"}};
  return names.contains(type) ? names.at(type) : "text";
}

}  // namespace

// PostgreSQL would compare a `timestamp` with a datetime parameter in the database's own zone.
std::string PostgresWriter::toolInput(const std::string& sql, const Field& field) const {
  const bool takes_times = named_query_ != nullptr &&
                           std::ranges::any_of(named_query_->tool->parameters, [](const auto& one) {
                             return one.field.type == Type::DateTime;
                           });
  const bool needs_zone = field.shown_zone || (takes_times && field.native == "timestamp");
  return needs_zone ? atTimeZone(sql, field.stored_zone) : sql;
}

std::string PostgresWriter::standIn(const Entity& entity, const Column& shown) const {
  if (shown.mask != Mask::None) return "NULL::text";
  return toolInput(
      fmt::format("(NULL::{}).{}", tableName(entity), quoteIdentifier(shown.field->name)),
      *shown.field);
}

std::string PostgresWriter::argumentSql(const Value& value, const Field& field) {
  const bool is_null = std::holds_alternative<Null>(value);
  return fmt::format("{}::{}", parameter(is_null ? value : Value(pgText(value))),
                     sqlTypeOf(field.type));
}

std::string PostgresWriter::declaredCell(const std::string& sql, const Field& field) const {
  if (field.type == Type::DateTime) return sql;  // It keeps its zone, or its lack of one.
  if (field.type == Type::Document || field.type == Type::Text) {
    return fmt::format("left({}({})::text, {})", field.type == Type::Text ? "" : "to_json", sql,
                       Plan::kLongestResult + 1);
  }
  if (field.type == Type::Date) {  // A time with an offset gives its day in the people's zone.
    return fmt::format(
        "CASE WHEN {0}::text ~ ':[0-9.]+[+-][0-9:]+$' THEN {1}::date ELSE {0}::date END", sql,
        atTimeZone(sql + "::timestamptz", zone_));
  }
  if (field.type == Type::Integer) return fmt::format("trim_scale({}::numeric)", sql);
  if (field.scale != Field::kNoScale)
    return fmt::format("round({}::numeric, {})", sql, field.scale);
  return fmt::format("{}::{}", sql, sqlTypeOf(field.type));
}

std::string PostgresWriter::searchSql(const Table& table, const SearchTarget& target,
                                      const std::string& terms, bool /*hides_rows*/) {
  const auto cell = [&](const std::string& name) {
    return column(table, *table.entity->field(name));
  };
  const std::string id = cell(table.entity->key.at(0));
  const std::string title = cell(target.title);
  const std::string body = cell(target.body);
  const std::string source = cell(target.source);
  return fmt::format(
      "SELECT {0} AS id, {1} AS title, {2} AS source, ts_headline('english', {3}, {4}, "
      "'StartSel=**, StopSel=**, "
      "MaxFragments=2, MaxWords=24, MinWords=12, FragmentDelimiter=…') AS snippet, ts_rank({5}, "
      "{4}, 1) AS score "
      "FROM {6} WHERE {5} @@ {4}",
      id, title, source, body,
      fmt::format("websearch_to_tsquery('english', {})", typedParameter(terms, "text")),
      postgresSearchVector(title, body), from(table));
}

std::string postgresSearchVector(const std::string& title, const std::string& body) {
  return fmt::format(
      "(setweight(to_tsvector('english', coalesce({}, '')), 'A') || to_tsvector('english', "
      "coalesce({}, '')))",
      title, body);
}

}  // namespace postern
