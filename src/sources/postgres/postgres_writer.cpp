#include "sources/postgres/postgres_writer.h"

#include "base/text.h"
#include "db/postgres/statement.h"
#include "query/plan/cursor.h"
#include "sources/postgres/types.h"

namespace postern {
namespace {

// Returns the value as text under the "C" collation. Some functions refuse other collations.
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

// Removes the padding of char(n), and the netmask that a cast would add to an address.
std::string asShown(const std::string& sql, const Field& field) {
  if (field.native == "inet") return fmt::format("abbrev({})", sql);
  return field.native == "bpchar" ? sql + "::text" : sql;
}

// Returns just enough of the value to show whether it has more than `bytes`.
std::string startOf(const std::string& sql, Type type, size_t bytes) {
  return type == Type::Blob ? fmt::format("substr({}, 1, {})", sql, bytes + 1)
                            : fmt::format("left(({})::text, {})", sql, bytes + 1);
}

}  // namespace

std::string PostgresWriter::versionSql(const Strings& columns) const {
  return fmt::format("sha256(convert_to(ROW({})::text, 'UTF8'))", join(columns, ", "));
}

std::string schemaAndTable(const Entity& table) {
  return concat(quoteIdentifier(table.schema), ".", quoteIdentifier(table.table));
}

std::string PostgresWriter::parameterMark(size_t number) const {
  return concat("$", std::to_string(number));
}

// The limit is not a parameter, so that the planner knows how few rows it needs.
std::string PostgresWriter::limitClause(int64_t rows) {
  return concat(" LIMIT ", std::to_string(rows));
}

// The parameter is cast to the published type, so that a column whose type has changed gives an
// error and not a looser test.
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

// This uses translate(), since under some locales lower() knows only ASCII.
std::string PostgresWriter::textSearch(const std::string& subject, const Value& part) {
  const LetterCases cases = letterCasesOf(pgText(part));
  const std::string others = typedParameter(cases.others, "text");
  const std::string lowers = typedParameter(cases.lowers, "text");
  return fmt::format("strpos(translate({}, {}, {}), {}) > 0", plainText(subject), others, lowers,
                     typedParameter(cases.lowered, "text"));
}

std::string PostgresWriter::equalInAnyCase(const std::string& subject,
                                           const std::vector<Value>& values) {
  std::string all;
  Strings lowered;
  for (const Value& value : values) {
    all += pgText(value);
    lowered.push_back(letterCasesOf(pgText(value)).lowered);
  }
  const LetterCases cases = letterCasesOf(all);
  const std::string others = typedParameter(cases.others, "text");
  const std::string lowers = typedParameter(cases.lowers, "text");
  return fmt::format("translate({}, {}, {}) = ANY({})", plainText(subject), others, lowers,
                     typedParameter(pgArray(lowered), "text", true));
}

std::string PostgresWriter::comparison(const Table& table, const Filter& filter) {
  const Field& field = *filter.field;
  if (filter.op == Filter::Op::Unreadable) return "false";  // A column holds only its own type.
  std::string subject = normalized(table, field);
  if (filter.op == Filter::Op::Exists)
    return (field.isStructured() ? column(table, field) : subject) + " IS NOT NULL";
  if (filter.op == Filter::Op::Contains) {
    if (field.isRange()) return rangeContains(subject, field, pgText(filter.values[0]));
    return textSearch(field.native == "json" ? column(table, field) : subject, filter.values[0]);
  }
  if (filter.op == Filter::Op::InAnyCase) {
    if (field.type != Type::Array) return equalInAnyCase(subject, filter.values);
    return fmt::format("EXISTS (SELECT FROM unnest({}::text[]) AS items(item) WHERE {})",
                       column(table, field), equalInAnyCase("items.item", filter.values));
  }
  if (field.isTemporal()) return temporalComparison(subject, filter);
  std::string_view type = pgTypeOf(field).parameter;
  if (field.type == Type::Array && type.empty()) type = "text";
  Strings texts;
  for (const Value& wanted : filter.values) {
    // An integer parameter would round a fraction.
    if (field.type == Type::Integer && !std::holds_alternative<int64_t>(wanted)) type = "numeric";
    texts.push_back(withOffsets(pgText(wanted), field, zone_));
  }
  const bool is_list = field.type == Type::Array || texts.size() != 1;
  std::string value = typedParameter(is_list ? pgArray(texts) : texts[0], type, is_list);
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

// If there are several values at the path, they are given as a list.
std::string PostgresWriter::operandSql(const Table& table, const Field& field,
                                       const Strings& json_path) {
  std::string sql = normalized(table, field);
  if (json_path.empty()) return sql;
  std::string path = "lax $";
  for (const std::string& key : json_path) path += "." + toJson(key);
  return fmt::format(
      "(SELECT CASE WHEN jsonb_array_length(m.found) > 1 THEN m.found ELSE nullif(m.found -> 0, "
      "'null') END FROM jsonb_path_query_array({}, {}) AS m(found))",
      sql, typedParameter(path, "jsonpath"));
}

SqlWriter::SortKey PostgresWriter::sortKey(const Subject& subject, OrderTerm::By by,
                                           bool descending) {
  const Field& field = *subject.field;
  if (subject.is_json && by == OrderTerm::By::Meaning)
    return {jsonNumberSql(subject.sql), descending};
  const bool is_long = field.mayBeLong();
  if (by == OrderTerm::By::Bytes)
    return {plainText(subject.sql), descending, subject.nullable, is_long};
  // citext's own operators are found only where its schema is in the search path.
  return {subject.sql, descending, subject.nullable, is_long, field.native == "citext"};
}

std::string PostgresWriter::hashSql(const Subject& subject, const std::string& secret) {
  return fmt::format("sha256(convert_to({} || {}::text, 'UTF8'))", typedParameter(secret, "text"),
                     subject.sql);
}

std::string PostgresWriter::orderCell(const SortKey& key) const {
  return key.may_be_long ? startOf(key.sql, Type::Text, CursorCodec::kLongestPlace) : key.sql;
}

// Where "<" may not be found, both sides are wrapped in arrays, which compare their items as ORDER
// BY does, whatever the search path. COALESCE gives the parameter the key's type, and turns a
// domain into its base type.
std::string PostgresWriter::orderTest(const SortKey& key, std::string_view sign,
                                      const std::string& mark) const {
  if (!key.may_lack_operators) return SqlWriter::orderTest(key, sign, mark);
  return fmt::format(
      "(num_nulls({0}) = 0 AND ARRAY[COALESCE({0}, NULL)] {1} ARRAY[COALESCE({2}, {0})])", key.sql,
      sign, mark);
}

std::string PostgresWriter::shownCell(const Table& table, const Column& shown) {
  const Field& field = *shown.field;
  if (shown.mask == Mask::Email) return maskedEmail(column(table, field));
  if (shown.mask == Mask::Whole)
    return fmt::format("CASE WHEN num_nulls({}) = 0 THEN '***' END", column(table, field));
  std::string whole = field.type == Type::Document
                          ? column(table, field)
                          : shownInZone(asShown(normalized(table, field), field), field);
  if (shown.form == Column::Form::Size || shown.form == Column::Form::Slice)
    return slicedCell(whole, shown);
  if (shown.form == Column::Form::Measured)
    return fmt::format("convert_to(octet_length({})::text, 'UTF8')", whole);
  if (shown.form == Column::Form::Start && field.mayBeLong())
    return startOf(whole, field.type, shown.most_bytes);
  return whole;
}

// A slice of text is given as the bytes of its UTF-8, since it may end inside a character.
std::string PostgresWriter::slicedCell(const std::string& whole, const Column& shown) {
  const bool is_blob = shown.field->type == Type::Blob;
  if (shown.form == Column::Form::Size) {
    if (is_blob) return fmt::format("octet_length({})", whole);
    return fmt::format(
        "CASE WHEN getdatabaseencoding() = 'UTF8' THEN octet_length(({0})::text) ELSE "
        "octet_length(convert_to(({0})::text, 'UTF8')) END",
        whole);
  }
  constexpr size_t kLargestStoredValue = size_t{1} << 30;
  const size_t start = std::min(shown.first_byte, kLargestStoredValue);
  const std::string bytes =
      is_blob ? whole
              : fmt::format("convert_to(left(({})::text, {}), 'UTF8')", whole,
                            typedParameter(std::to_string(start + shown.most_bytes), "int4"));
  return fmt::format("substr({}, {}, {})", bytes, typedParameter(std::to_string(start + 1), "int4"),
                     shown.most_bytes);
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
  for (const SortKey& key : keys) cells.push_back(orderCell(key));
  for (const Selection& include : selection.includes) cells.push_back(includeCell(source, include));
  return concat("SELECT ", join(cells, ", "), " ",
                selectionTail(source, selection, "", keys, limit));
}

std::string PostgresWriter::measureSql(const Subject& subject, Measure::Op op) {
  using Op = Measure::Op;
  const Field& field = *subject.field;
  std::string value = subject.sql;
  // Only JSON can hold a value that is not of the type in which it is read.
  if (op == Op::UnreadableNumbers || op == Op::UnreadableDates)
    return fmt::format("count({}) - count({})", value, jsonNumberSql(value));
  if (op == Op::Count) return fmt::format("count({})", value);
  if (op == Op::CountDistinct) return fmt::format("count(DISTINCT {})", value);
  const std::string_view name = Measure::kNames.at(size_t(op));
  const std::string_view direction = op == Op::Min ? "ASC" : "DESC";
  const bool adds = op == Op::Sum || op == Op::Avg;
  if (subject.is_json) {
    if (adds) return fmt::format("{}({})", name, jsonNumberSql(value));
    return fmt::format("(array_agg({0} ORDER BY {1} {2} NULLS LAST, {0} {2} NULLS LAST))[1]", value,
                       sortKey(subject, OrderTerm::By::Meaning, false).sql, direction);
  }
  // A real counts as the decimal that is shown for it, so that sums do not drift.
  if (adds && field.type == Type::Real) value += "::text::numeric";
  if (op == Op::Avg && field.type == Type::Decimal) {
    const std::string places = fmt::format("coalesce(scale(sum({})), 0)", value);
    return fmt::format("round(round(sum({0}), {1} + 24) / count({0}), {1} + 4)", value, places);
  }
  if (field.type == Type::Boolean)
    return fmt::format("bool_{}({})", op == Op::Min ? "and" : "or", value);
  if (field.type == Type::Uuid) return fmt::format("{}({})::uuid", name, plainText(value));
  if (pgTypeOf(field).has_extremes && field.type != Type::Array)
    return fmt::format("{}({})", name, value);
  return fmt::format("(array_agg({0} ORDER BY {0} {1} NULLS LAST))[1]", value, direction);
}

std::string PostgresWriter::resultCell(const Subject& subject) const {
  const Field& field = *subject.field;
  const std::string shown = shownInZone(asShown(subject.sql, field), field);
  return field.mayBeLong() ? startOf(shown, field.type, Plan::kLongestResult) : shown;
}

}  // namespace postern
