#include "source/sqlite/sqlite_writer.h"

#include "base/concat.h"
#include "catalog/decimal.h"

namespace postern {
namespace {

// Whether SQLite may leave a number as text, or text as a number, in this column.
bool lacksAffinity(const Entity& entity, const Field& field) {
  return entity.is_view || field.type == Type::Any || field.type == Type::Blob;
}

bool isLowerBound(Filter::Op op) {
  return op == Filter::Op::Greater || op == Filter::Op::GreaterOrEqual;
}

// Text that spells a number as that number, and a number as its text; otherwise nothing.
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

}  // namespace

std::string SqliteWriter::tableName(const Entity& entity) const {
  return "main." + quoteIdentifier(entity.name);
}

std::string SqliteWriter::parameterMark(size_t number) const {
  return concat("?", std::to_string(number));
}

// Under a bare parameter, SQLite would prepare the statement again for each value.
std::string SqliteWriter::limitClause(int64_t rows) { return " LIMIT +" + parameter(rows); }

std::string SqliteWriter::normalized(const Table& table, const Field& field) {
  std::string sql = column(table, field);
  if (field.type == Type::Boolean) return fmt::format("postern_flag({})", sql);
  if (field.type == Type::Decimal && field.scale > 0)
    return fmt::format("postern_round({}, {})", sql, field.scale);
  return sql;
}

// A foreign key's value takes on its parent's affinity, which "+" allows by shedding its own.
std::string SqliteWriter::joinOperand(const Table& table, const Field& field, const Field& other,
                                      bool is_parent) {
  return (is_parent || field.native == other.native ? "" : "+") + column(table, field);
}

std::string SqliteWriter::membership(const std::string& subject, std::vector<Value> values) {
  Strings marks;
  for (Value& value : values) marks.push_back(parameter(std::move(value)));
  return concat(subject, " IN (", join(marks, ", "), ")");
}

std::string SqliteWriter::comparison(const Table& table, const Filter& filter) {
  const Field& field = *filter.field;
  if (filter.op == Filter::Op::Exists) return column(table, field) + " IS NOT NULL";
  if (filter.op == Filter::Op::Contains) {
    const auto* part = std::get_if<std::string>(&filter.values[0]);
    if (part == nullptr) return "0";
    return fmt::format("postern_contains({}, {})", column(table, field),
                       parameter(foldCase(*part)));
  }
  if (field.isTemporal()) return temporalComparison(column(table, field), filter);
  if (filter.op != Filter::Op::In) return ordering(table, filter);
  std::vector<Value> values;
  for (const Value& value : filter.values) {
    values.push_back(field.type == Type::Decimal ? asNumberIfText(value) : value);
    // Such a column holds 3 and '3' apart, and missing one of them would open a $ne.
    if (auto other =
            lacksAffinity(*table.entity, field) ? otherSpelling(values.back()) : std::nullopt) {
      values.push_back(std::move(*other));
    }
  }
  return membership(normalized(table, field), std::move(values));
}

// SQLite ranks all text above all numbers. But a stray '' is not "at least 3", nor 9 "at most 'a'".
std::string SqliteWriter::ordering(const Table& table, const Filter& filter) {
  const Field& field = *filter.field;
  const std::string subject = normalized(table, field);
  const Value bound =
      field.type == Type::Text ? filter.values[0] : asNumberIfText(filter.values[0]);
  const bool is_number =
      std::holds_alternative<int64_t>(bound) || std::holds_alternative<double>(bound);
  const auto as_number = [&](const std::string& sql) {
    return is_number && lacksAffinity(*table.entity, field) ? "CAST(" + sql + " AS NUMERIC)" : sql;
  };
  std::string sql =
      fmt::format("{} {} {}", subject, orderingSign(filter.op), as_number(parameter(bound)));
  if (is_number != isLowerBound(filter.op)) return sql;
  return fmt::format("({} AND {} {})", sql, subject,
                     is_number ? "<= " + as_number("9e999") : ">= ''");
}

std::string SqliteWriter::temporalComparison(const std::string& column_sql, const Filter& filter) {
  using namespace std::chrono;
  std::vector<Value> micros;
  Instant earliest = Instant::max();
  Instant latest = Instant::min();
  for (const Value& value : filter.values) {
    const Instant instant = instantOf(viewOf(value)).value();  // valueFromJson has checked.
    micros.emplace_back(int64_t{instant.time_since_epoch().count()});
    earliest = std::min(earliest, instant);
    latest = std::max(latest, instant);
  }
  const std::string subject = fmt::format("postern_instant({})", column_sql);
  const bool is_list = filter.op == Filter::Op::In;
  Strings tests;
  // Wide bounds on the stored text let an index help. Stored numbers rank below all text.
  if ((is_list || isLowerBound(filter.op)) && earliest > sys_days(1y / January / 1) &&
      earliest < sys_days(9999y / January / 1)) {
    tests.push_back(fmt::format("({0} >= {1} OR {0} < '')", column_sql,
                                parameter(bucketOf(earliest - days(1), Bucket::Day))));
  }
  if (!isLowerBound(filter.op) && latest > sys_days(1y / January / 1) &&
      latest < sys_days(9999y / January / 1)) {
    tests.push_back(
        fmt::format("{} < {}", column_sql, parameter(bucketOf(latest + days(2), Bucket::Day))));
  }
  tests.push_back(
      is_list ? membership(subject, std::move(micros))
              : fmt::format("{} {} {}", subject, orderingSign(filter.op), parameter(micros[0])));
  return "(" + join(tests, " AND ") + ")";
}

SqlWriter::SortKey SqliteWriter::sortKey(const Table& table, const OrderTerm& term) {
  if (term.field == nullptr) return {table.alias + "." + table.entity->row_id, false, false};
  const std::string sql = column(table, *term.field);
  if (!term.scrambling.empty())
    return {fmt::format("postern_scramble({}, {})", sql, parameter(term.scrambling))};
  if (term.breaks_ties) {
    // A collation may call two keys alike that no index keeps apart.
    return {table.entity->is_view ? sql + " COLLATE BINARY" : sql, false, term.field->nullable};
  }
  if (term.field->type == Type::DateTime) {
    return {fmt::format("postern_instant({})", sql), term.descending};
  }
  return {sql, term.descending, term.field->nullable};
}

std::string SqliteWriter::orderDirection(const SortKey& key) const {
  return key.descending ? " DESC" : "";
}

std::string SqliteWriter::shownCell(const Table& table, const Column& shown) {
  const Field& field = *shown.field;
  if (shown.mask == Mask::Email) return fmt::format("postern_mask_email({})", column(table, field));
  if (shown.mask == Mask::Whole)
    return fmt::format("iif({} IS NULL, NULL, '***')", column(table, field));
  return field.type == Type::Boolean ? normalized(table, field) : column(table, field);
}

std::string SqliteWriter::select(const Table& table, const Selection& selection,
                                 const std::string& link, int64_t limit) {
  Strings cells;
  cells.reserve(selection.columns.size() + selection.order.size());
  for (const Column& shown : selection.columns) cells.push_back(cellSql(table, shown));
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

std::string SqliteWriter::bucketSql(const Table& table, const Field& field, Bucket bucket) {
  return fmt::format("postern_bucket({}, {})", column(table, field), int(bucket));
}

std::string SqliteWriter::measureSql(const Table& table, const Measure& measure) {
  if (measure.field == nullptr) return "count(*)";
  const Field& field = *measure.field;
  const std::string_view name = Measure::kNames.at(size_t(measure.op));
  const std::string stored = column(table, field);
  const std::string value = normalized(table, field);
  if (measure.op == Measure::Op::Count) return fmt::format("count({})", stored);
  if (measure.op == Measure::Op::CountDistinct) return fmt::format("count(DISTINCT {})", value);
  if (measure.adds()) {
    return fmt::format("postern_{}({}, {}, {})", name, stored, field.scale,
                       int(field.type == Type::Decimal));
  }
  if (field.isTemporal()) return fmt::format("postern_{}_instant({})", name, stored);
  if (field.isNumeric())
    return fmt::format("{}({}) FILTER (WHERE {} <= 9e999)", name, value, stored);
  return fmt::format("{}({})", name, value);
}

std::string SqliteWriter::resultCell(const std::string& sql, const Field& /*output*/) const {
  return sql;
}

// An exact sum may be text.
std::string SqliteWriter::resultKey(const std::string& sql, const Field& /*output*/,
                                    bool adds) const {
  return adds ? "CAST(" + sql + " AS NUMERIC)" : sql;
}

}  // namespace postern
