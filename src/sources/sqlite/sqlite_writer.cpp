#include "sources/sqlite/sqlite_writer.h"

#include <cmath>

#include "base/text.h"
#include "query/catalog/decimal.h"

namespace postern {
namespace {

// Returns whether SQLite may leave a number as text, or text as a number, in this column.
bool lacksAffinity(const Entity& entity, const Field& field) {
  return entity.is_view || field.type == Type::Any || field.type == Type::Blob;
}

// Converts a number to its text, or text that spells a number to that number.
std::optional<Value> otherSpelling(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr || !isNumberText(*text)) return {};
  Value number = numberFromText(*text);
  return otherSpelling(number) == value ? std::optional(std::move(number)) : std::nullopt;
}

Value asNumberIfText(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && isNumberText(*text) ? numberFromText(*text) : value;
}

// Returns SQL that reads the value as its declared type, which is how it is shown.
std::string asDeclared(const std::string& sql, const Field& field) {
  if (field.type == Type::Boolean) return fmt::format("postern_flag({})", sql);
  if (field.type == Type::Decimal && field.scale > 0)
    return fmt::format("postern_round({}, {})", sql, field.scale);
  return sql;
}

// Returns whether an operand has more places than the column's scale. SQLite stores such places, so
// that operand is compared with the stored value.
bool hasMorePlaces(const Value& value, const Field& field) {
  const Value number = asNumberIfText(value);
  const auto* real = std::get_if<double>(&number);
  return real != nullptr && std::isfinite(*real) &&
         numberFromText(formatDecimal(*real, field.scale)) != number;
}

std::string numberOrNull(const std::string& sql, bool reads_text) {
  return fmt::format("postern_number({}, {})", sql, int(reads_text));
}

}  // namespace

std::string SqliteWriter::tableName(const Entity& entity) const {
  return "main." + quoteIdentifier(entity.name);
}

std::string SqliteWriter::parameterMark(size_t number) const {
  return concat("?", std::to_string(number));
}

// Without the "+", SQLite would prepare the statement again for each limit.
std::string SqliteWriter::limitClause(int64_t rows) { return " LIMIT +" + parameter(rows); }

std::string SqliteWriter::normalized(const Table& table, const Field& field) {
  return asDeclared(column(table, field), field);
}

// A foreign key is compared under its parent's affinity. A unary "+" removes the child's own.
std::string SqliteWriter::joinOperand(const Table& table, const Field& field, const Field& other,
                                      bool is_parent) {
  return (is_parent || field.native == other.native ? "" : "+") + column(table, field);
}

std::string SqliteWriter::membership(const std::string& subject, std::vector<Value> values) {
  Strings marks;
  for (Value& value : values) marks.push_back(parameter(std::move(value)));
  return concat(subject, " IN (", join(marks, ", "), ")");
}

std::string SqliteWriter::equalInAnyCase(const std::string& subject, std::vector<Value> values) {
  for (Value& value : values) value = foldCase(std::get<std::string>(value));
  return membership(fmt::format("postern_fold({})", subject), std::move(values));
}

std::string SqliteWriter::comparison(const Table& table, const Filter& filter) {
  const Field& field = *filter.field;
  const Subject subject{column(table, field), table.entity, &field};
  if (filter.op == Filter::Op::Exists) return subject.sql + " IS NOT NULL";
  if (filter.op == Filter::Op::Unreadable)
    return unreadable(subject, field.isTemporal() || filter.as_dates);
  if (filter.op == Filter::Op::Contains) {
    const auto* part = std::get_if<std::string>(&filter.values[0]);
    if (part == nullptr) return "0";
    return fmt::format("postern_contains({}, {})", subject.sql, parameter(foldCase(*part)));
  }
  if (filter.op == Filter::Op::InAnyCase) return equalInAnyCase(subject.sql, filter.values);
  if (!field.isTemporal() && !filter.as_dates) return storedComparison(subject, filter);
  Strings tests = boundsOnText(subject, filter);
  tests.push_back(temporalComparison(subject, filter));
  // Text that is no date is still compared as text if it starts with a year, as "2024-04" does.
  if (!field.isTemporal()) {
    tests.back() = fmt::format("coalesce({}, {} AND {} GLOB '[0-9][0-9][0-9][0-9]*')", tests.back(),
                               storedComparison(subject, filter), subject.sql);
  }
  return "(" + join(tests, " AND ") + ")";
}

std::string SqliteWriter::storedComparison(const Subject& subject, const Filter& filter) {
  const Field& field = *subject.field;
  const bool is_finer = field.type == Type::Decimal &&
                        std::any_of(filter.values.begin(), filter.values.end(),
                                    [&](const Value& one) { return hasMorePlaces(one, field); });
  const std::string compared = is_finer ? subject.sql : asDeclared(subject.sql, field);
  if (filter.op != Filter::Op::In) return ordering(subject, compared, filter);
  std::vector<Value> values;
  for (const Value& value : filter.values) {
    values.push_back(field.type == Type::Decimal ? asNumberIfText(value) : value);
    // Such a column holds 3 and '3' apart, and missing one of them would open a $ne.
    if (auto other =
            lacksAffinity(*subject.entity, field) ? otherSpelling(values.back()) : std::nullopt) {
      values.push_back(std::move(*other));
    }
  }
  if (!is_finer) return membership(compared, std::move(values));
  const std::string is_as_stored = membership(compared, values);
  return fmt::format("({} OR {})", is_as_stored,
                     membership(asDeclared(subject.sql, field), std::move(values)));
}

// SQLite ranks all text above all numbers. A second bound keeps a stray '' from being "at least 3",
// and 9 from being "at most 'a'".
std::string SqliteWriter::ordering(const Subject& subject, const std::string& value,
                                   const Filter& filter) {
  const Field& field = *subject.field;
  const Value bound =
      field.type == Type::Text ? filter.values[0] : asNumberIfText(filter.values[0]);
  const bool is_number =
      std::holds_alternative<int64_t>(bound) || std::holds_alternative<double>(bound);
  const auto as_number = [&](const std::string& sql) {
    return is_number && lacksAffinity(*subject.entity, field) ? "CAST(" + sql + " AS NUMERIC)"
                                                              : sql;
  };
  std::string sql =
      fmt::format("{} {} {}", value, orderingSign(filter.op), as_number(parameter(bound)));
  if (is_number != isLowerBound(filter.op)) return sql;
  return fmt::format("({} AND {} {})", sql, value,
                     is_number ? "<= " + as_number("9e999") : ">= ''");
}

std::string SqliteWriter::unreadable(const Subject& subject, bool as_dates) {
  // A numeric column has converted all the text that it could, so any text that is left is
  // unreadable. An index can find it.
  if (!as_dates && subject.field->isNumeric() && !lacksAffinity(*subject.entity, *subject.field))
    return subject.sql + " >= ''";
  return fmt::format("({} IS NOT NULL AND {} IS NULL)", subject.sql,
                     as_dates ? instantSql(subject) : numberOrNull(subject.sql, true));
}

std::string SqliteWriter::operandSql(const Table& table, const Field& field,
                                     const Strings& json_path) {
  std::string sql = column(table, field);
  if (json_path.empty()) return sql;
  return fmt::format("postern_json_value({}, {})", sql, parameter(toJson(json_path)));
}

SqlWriter::SortKey SqliteWriter::sortKey(const Subject& subject, OrderTerm::By by,
                                         bool descending) {
  using By = OrderTerm::By;
  const Field& field = *subject.field;
  SortKey stored{subject.sql, descending, subject.nullable};
  if (by == By::Bytes) stored.sql += " COLLATE BINARY";
  if (by == By::Stored || by == By::Bytes) return stored;
  if (subject.is_json || field.type == Type::Any)
    return by == By::Meaning ? SortKey{numberOrNull(subject.sql, subject.is_json), descending}
                             : stored;
  if (field.isTemporal()) {
    if (by == By::Meaning) return {instantSql(subject), descending};
    const std::string read =
        field.type == Type::Date ? bucketSql(subject, Bucket::Day) : instantSql(subject);
    return {fmt::format("coalesce({}, {})", read, subject.sql), descending};
  }
  if (by == By::Identity || !field.isNumeric())
    return {asDeclared(subject.sql, field), descending, subject.nullable};
  // Text ranks above all numbers, so in ascending order it already comes last, and an index can be
  // used.
  if (!subject.entity->is_view && (!descending || subject.entity->isSerialKey(field)))
    return stored;
  return {numberOrNull(subject.sql, true), descending};
}

std::string SqliteWriter::hashSql(const Subject& subject, const std::string& secret) {
  return fmt::format("postern_scramble({}, {})", subject.sql, parameter(secret));
}

std::string SqliteWriter::shownCell(const Table& table, const Column& shown) {
  const Field& field = *shown.field;
  if (shown.form == Column::Form::Size || shown.form == Column::Form::Slice)
    return slicedCell(table, shown);
  std::string stored = column(table, field);
  if (shown.mask == Mask::Email) return fmt::format("postern_mask_email({})", stored);
  if (shown.mask == Mask::Whole)
    return fmt::format("iif(typeof({}) = 'null', NULL, '***')", stored);
  // SQLite answers typeof() and a BLOB's length() without loading the value.
  if (shown.form == Column::Form::Measured)
    return fmt::format("iif(typeof({0}) = 'blob', CAST(length({0}) AS BLOB), {0})", stored);
  if (field.type == Type::Boolean) return asDeclared(stored, field);
  return stored;
}

// Every SQL function loads its whole argument, so a table's value is read through the blob API
// instead. That API gives text as it is stored, so it is used for text only in a UTF-8 database,
// where 'a' takes one byte.
std::string SqliteWriter::slicedCell(const Table& table, const Column& shown) {
  const Entity& entity = *table.entity;
  const std::string stored = column(table, *shown.field);
  const bool is_size = shown.form == Column::Form::Size;
  const std::string range = is_size ? ""
                                    : concat(", ", parameter(int64_t(shown.first_byte)), ", ",
                                             parameter(int64_t(shown.most_bytes)));
  const std::string_view what = is_size ? "size" : "slice";
  std::string loaded = fmt::format("postern_{}({}{})", what, stored, range);
  if (entity.computes || entity.row_id.empty()) return loaded;
  const std::string table_name = parameter(entity.name);
  const std::string column_name = parameter(shown.field->name);
  return fmt::format(
      "coalesce(CASE WHEN typeof({0}) = 'blob' OR typeof({0}) = 'text' AND length(CAST('a' AS "
      "BLOB)) = 1 THEN postern_stored_{1}({2}, {3}, {4}.{5}, typeof({0}) = 'text'{6}) END, {7})",
      stored, what, table_name, column_name, table.alias, entity.row_id, range, loaded);
}

std::string SqliteWriter::select(const Table& table, const Selection& selection,
                                 const std::string& link, int64_t limit) {
  Strings cells = shownCells(table, selection);
  const std::vector<SortKey> keys = sortKeys(table, selection);
  for (const SortKey& key : keys) cells.push_back(key.sql);
  for (const Selection& include : selection.includes) {
    for (const std::string& name : include.relation->local) {
      cells.push_back(column(table, *table.entity->field(name)));
    }
  }
  return concat("SELECT ", join(cells, ", "), " ",
                selectionTail(table, selection, link, keys, limit));
}

std::string SqliteWriter::selectionSql(const Selection& selection, int64_t limit) {
  return select(table(*selection.entity), selection, "", limit);
}

std::string SqliteWriter::linkToParent(const Entity& parent, const Relation& relation,
                                       const Table& child) {
  bool are_alike = true;
  for (size_t i = 0; i < relation.local.size(); ++i) {
    are_alike &=
        parent.field(relation.local[i])->native == child.entity->field(relation.remote[i])->native;
  }
  // A parameter has no affinity or collation. Where the parent's matter, its row is read again.
  const bool is_direct = are_alike || relation.origin != Relation::Origin::TargetKey;
  const Table holder = is_direct ? child : table(parent);
  Strings tests;
  for (const std::string& name : is_direct ? relation.remote : relation.local) {
    tests.push_back(column(holder, *holder.entity->field(name)) + " = " + parameter(Null{}));
  }
  if (is_direct) return join(tests, " AND ");
  return fmt::format("EXISTS (SELECT 1 FROM {} WHERE {} AND {})", from(holder),
                     join(tests, " AND "), link(holder, relation, child));
}

SqlStatement SqliteWriter::statementForInclude(const Entity& parent, const Selection& include) {
  const Table child = table(*include.entity);
  const std::string linked = linkToParent(parent, *include.relation, child);
  return finish(select(child, include, linked, Plan::kMostRelated));
}

// All spellings of one time form one group, and one of them is shown.
std::string SqliteWriter::groupValue(const Subject& subject) const {
  return subject.field->type == Type::DateTime ? fmt::format("min({})", subject.sql) : "";
}

std::string SqliteWriter::measureSql(const Subject& subject, Measure::Op op) {
  using Op = Measure::Op;
  const Field& field = *subject.field;
  if (op == Op::UnreadableNumbers || op == Op::UnreadableDates)
    return fmt::format("count(*) FILTER (WHERE {})",
                       unreadable(subject, op == Op::UnreadableDates));
  if (op == Op::Count) return fmt::format("count({})", subject.sql);
  if (op == Op::CountDistinct)
    return fmt::format("count(DISTINCT {})", sortKey(subject, OrderTerm::By::Identity, false).sql);
  const std::string_view name = Measure::kNames.at(size_t(op));
  if (op == Op::Sum || op == Op::Avg) {
    return fmt::format("postern_{}({}, {}, {})", name, subject.sql, field.scale,
                       int(field.type == Type::Decimal));
  }
  if (field.isTemporal())
    return fmt::format("postern_{}_by({}, {})", name, subject.sql, instantSql(subject));
  if (subject.is_json || field.type == Type::Any)
    return fmt::format("coalesce(postern_{0}_by({2}, {1}), {0}({2}))", name,
                       numberOrNull(subject.sql, subject.is_json), subject.sql);
  return fmt::format(
      "{}({})", name,
      asDeclared(field.isNumeric() ? numberOrNull(subject.sql, true) : subject.sql, field));
}

std::string SqliteWriter::resultCell(const Subject& subject) const {
  return subject.is_json ? fmt::format("postern_json_text({})", subject.sql) : subject.sql;
}

// An exact sum may be given as text.
std::string SqliteWriter::sumKey(const std::string& sql) const {
  return "CAST(" + sql + " AS NUMERIC)";
}

}  // namespace postern
