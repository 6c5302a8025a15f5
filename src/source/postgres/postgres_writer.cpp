#include "source/postgres/postgres_writer.h"

#include "base/concat.h"
#include "postgres/statement.h"
#include "source/postgres/types.h"

namespace postern {
namespace {

// Text as bytes, which any function takes whatever the column's collation.
std::string plainText(const std::string& sql) {
  return fmt::format(R"(({})::text COLLATE "C")", sql);
}

std::string maskedEmail(const std::string& sql) {
  return fmt::format(
      "CASE WHEN {0} ~ '^[^@ ]*@[A-Za-z0-9-]*[.][A-Za-z0-9.-]*$' THEN CASE WHEN {0} ~ "
      "'^[A-Za-z0-9][^@][^@]' THEN left({0}, 1) ELSE '' END || '***@' || split_part({0}, '@', 2) "
      "WHEN {0} IS NOT NULL THEN '***' END",
      plainText(sql));
}

struct Operands {
  Strings texts;
  std::string_view type;
};

// The values as the type that they are compared as, which is wider where the field's would round.
Operands operandsOf(const Filter& filter) {
  const Field& field = *filter.field;
  Operands operands{{}, pgTypeOf(field).parameter};
  for (const Value& value : filter.values) {
    if (!field.isTemporal()) {
      if (field.type == Type::Integer && !std::holds_alternative<int64_t>(value))
        operands.type = "numeric";
      operands.texts.push_back(pgText(value));
      continue;
    }
    const Instant instant = instantOf(viewOf(value)).value();  // valueFromJson has checked.
    if (field.type == Type::Date && instant != std::chrono::floor<std::chrono::days>(instant))
      operands.type = "timestamp";
    operands.texts.push_back(pgMoment(instant));
  }
  return operands;
}

}  // namespace

std::string pgMoment(Instant instant) {
  const int64_t micros = (instant - std::chrono::floor<std::chrono::days>(instant)).count();
  const int64_t seconds = micros / 1'000'000;
  return fmt::format("{} {:02}:{:02}:{:02}.{:06}+00", bucketOf(instant, Bucket::Day),
                     seconds / 3600, seconds / 60 % 60, seconds % 60, micros % 1'000'000);
}

std::string PostgresWriter::versionSql(const Strings& columns) const {
  return fmt::format("sha256(convert_to(ROW({})::text, 'UTF8'))", join(columns, ", "));
}

std::string PostgresWriter::tableName(const Entity& entity) const {
  return concat(quoteIdentifier(entity.schema), ".", quoteIdentifier(entity.table));
}

std::string PostgresWriter::parameterMark(size_t number) const {
  return concat("$", std::to_string(number));
}

// Not a parameter, so that a kept plan knows how few rows it needs.
std::string PostgresWriter::limitClause(int64_t rows) {
  return concat(" LIMIT ", std::to_string(rows));
}

// With the published type, so that a column of another type is an error and not a looser test.
std::string PostgresWriter::typedParameter(std::string text, std::string_view type, bool is_array) {
  const std::string mark = parameter(std::move(text));
  return type.empty() ? mark : concat(mark, "::", type, is_array ? "[]" : "");
}

std::string PostgresWriter::normalized(const Table& table, const Field& field) {
  std::string sql = column(table, field);
  const PgType& type = pgTypeOf(field);
  if (field.type != Type::Array && type.reading == "{}") return sql;
  if (field.type != Type::Array) return fmt::format(fmt::runtime(type.reading), sql);
  if (type.name == "money") return fmt::format("to_jsonb({}::numeric[]::text[])", sql);
  return fmt::format("to_jsonb({}{})", sql, type.type == Type::Decimal ? "::text[]" : "");
}

std::string PostgresWriter::joinOperand(const Table& table, const Field& field, const Field& other,
                                        bool /*is_parent*/) {
  if (field.native == "citext" || other.native == "citext")
    return fmt::format("lower({}::text)", column(table, field));
  const bool are_comparable = field.native == other.native ||
                              (field.isNumeric() && other.isNumeric()) ||
                              (field.isTemporal() && other.isTemporal());
  return normalized(table, field) + (are_comparable ? "" : "::text");
}

// The database's own lower() knows only ASCII under some locales.
std::string PostgresWriter::textSearch(const std::string& subject, const Value& part) {
  const LetterCases cases = letterCasesOf(pgText(part));
  const std::string others = typedParameter(cases.others, "text");
  const std::string lowers = typedParameter(cases.lowers, "text");
  return fmt::format("strpos(translate({}, {}, {}), {}) > 0", plainText(subject), others, lowers,
                     typedParameter(cases.lowered, "text"));
}

std::string PostgresWriter::comparison(const Table& table, const Filter& filter) {
  const Field& field = *filter.field;
  std::string subject = normalized(table, field);
  if (filter.op == Filter::Op::Exists)
    return (field.isStructured() ? column(table, field) : subject) + " IS NOT NULL";
  if (filter.op == Filter::Op::Contains)
    return textSearch(field.native == "json" ? column(table, field) : subject, filter.values[0]);
  Operands operands = operandsOf(filter);
  const std::string_view type =
      field.type == Type::Array && operands.type.empty() ? "text" : operands.type;
  const bool is_list = field.type == Type::Array || operands.texts.size() != 1;
  std::string value =
      typedParameter(is_list ? pgArray(operands.texts) : operands.texts[0], type, is_list);
  if (field.type == Type::Array) subject = fmt::format("{}::{}[]", column(table, field), type);
  // citext's own operators are found only where its schema is in the search path.
  if (pgTypeOf(field).name == "citext") {
    subject =
        fmt::format("lower({}::text){}", subject, field.type == Type::Array ? "::text[]" : "");
    value = fmt::format("lower({}::text){}", value, is_list ? "::text[]" : "");
  }
  if (field.type == Type::Array) return fmt::format("{} && {}", subject, value);
  if (is_list) return fmt::format("{} = ANY({})", subject, value);
  return concat(subject, " ", filter.op == Filter::Op::In ? "=" : orderingSign(filter.op), " ",
                value);
}

SqlWriter::SortKey PostgresWriter::sortKey(const Table& table, const OrderTerm& term) {
  const std::string sql = normalized(table, *term.field);
  if (!term.scrambling.empty())
    return {fmt::format("sha256(convert_to({} || {}::text, 'UTF8'))",
                        typedParameter(term.scrambling, "text"), sql)};
  return {sql, term.descending, term.field->nullable};
}

// An index has its nulls the other way round, so they are placed only where there can be some.
std::string PostgresWriter::orderDirection(const SortKey& key) const {
  if (!key.nullable) return key.descending ? " DESC" : "";
  return key.descending ? " DESC NULLS LAST" : " NULLS FIRST";
}

std::string PostgresWriter::shownCell(const Table& table, const Column& shown) {
  const Field& field = *shown.field;
  if (shown.mask == Mask::Email) return maskedEmail(column(table, field));
  if (shown.mask == Mask::Whole)
    return fmt::format("CASE WHEN num_nulls({}) = 0 THEN '***' END", column(table, field));
  if (field.type == Type::Document) return column(table, field);
  return resultCell(normalized(table, field), field);
}

Strings PostgresWriter::shownCells(const Table& table, const Selection& selection) {
  Strings cells;
  cells.reserve(selection.columns.size() + selection.order.size());
  for (const Column& shown : selection.columns) cells.push_back(cellSql(table, shown));
  return cells;
}

std::string PostgresWriter::includeCell(const Table& parent, const Selection& include) {
  const Table child = table(*include.entity);
  Strings cells = shownCells(child, include);
  for (const Selection& nested : include.includes) cells.push_back(includeCell(child, nested));
  const std::string linked = link(parent, *include.relation, child);
  return fmt::format(
      "to_json(ARRAY(SELECT ARRAY[({})::text] {}))", join(cells, ")::text, ("),
      selectionTail(child, include, linked, sortKeys(child, include), Plan::kMostRelated));
}

std::string PostgresWriter::selectionSql(const Selection& selection, int64_t limit) {
  const Table source = table(*selection.entity);
  Strings cells = shownCells(source, selection);
  const std::vector<SortKey> keys = sortKeys(source, selection);
  for (const SortKey& key : keys) cells.push_back(key.sql);
  for (const Selection& include : selection.includes) cells.push_back(includeCell(source, include));
  return concat("SELECT ", join(cells, ", "), " ",
                selectionTail(source, selection, "", keys, limit));
}

std::string PostgresWriter::bucketSql(const Table& table, const Field& field, Bucket bucket) {
  constexpr std::array kFormats{"YYYY", R"(YYYY-"Q"Q)", "YYYY-MM", "YYYY-MM-DD", "YYYY-MM-DD"};
  std::string moment = column(table, field) +
                       (field.native == "timestamptz" ? " AT TIME ZONE 'UTC'" : "::timestamp");
  if (bucket == Bucket::Week) moment = fmt::format("date_trunc('week', {})", moment);
  return fmt::format("to_char({}, '{}')", moment, kFormats.at(size_t(bucket)));
}

std::string PostgresWriter::measureSql(const Table& table, const Measure& measure) {
  using Op = Measure::Op;
  if (measure.field == nullptr) return "count(*)";
  const Field& field = *measure.field;
  const std::string_view name = Measure::kNames.at(size_t(measure.op));
  std::string value = normalized(table, field);
  if (measure.op == Op::Count) return fmt::format("count({})", column(table, field));
  if (measure.op == Op::CountDistinct) return fmt::format("count(DISTINCT {})", value);
  // A real counts as the decimal that is shown for it, so that sums do not drift.
  if (measure.adds() && field.type == Type::Real) value += "::text::numeric";
  if (measure.op == Op::Avg && field.type == Type::Decimal) {
    const std::string places = fmt::format("coalesce(scale(sum({})), 0)", value);
    return fmt::format("round(round(sum({0}), {1} + 24) / count({0}), {1} + 4)", value, places);
  }
  if (field.type == Type::Boolean)
    return fmt::format("bool_{}({})", measure.op == Op::Min ? "and" : "or", value);
  if (field.type == Type::Uuid) return fmt::format("{}({})::uuid", name, plainText(value));
  if (pgTypeOf(field).has_extremes && field.type != Type::Array)
    return fmt::format("{}({})", name, value);
  return fmt::format("(array_agg({0} ORDER BY {0} {1} NULLS LAST))[1]", value,
                     measure.op == Op::Min ? "ASC" : "DESC");
}

// The padding of char(n) is no part of its value, nor is the mask that a cast adds to an address.
std::string PostgresWriter::resultCell(const std::string& sql, const Field& output) const {
  if (output.native == "inet") return fmt::format("abbrev({})", sql);
  return output.native == "bpchar" ? sql + "::text" : sql;
}

std::string PostgresWriter::resultKey(const std::string& sql, const Field& /*output*/,
                                      bool /*adds*/) const {
  return sql;
}

}  // namespace postern
