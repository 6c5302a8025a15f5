#include "source/sqlite/sql_writer.h"

#include <boost/algorithm/string/replace.hpp>

#include "catalog/decimal.h"

namespace postern {
namespace {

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

std::string quoteIdentifier(std::string_view name) {
  return '"' + boost::replace_all_copy(std::string(name), "\"", "\"\"") + '"';
}

bool lacksAffinity(const Entity& entity, const Field& field) {
  return entity.is_view || field.type == Type::Any || field.type == Type::Blob;
}

SqlWriter::Table SqlWriter::table(const Entity& entity) {
  statement_.uses.push_back({&entity, nullptr});
  return {&entity, fmt::format("t{}", tables_++)};
}

std::string SqlWriter::from(const Table& table) {
  return fmt::format("main.{} AS {}", quoteIdentifier(table.entity->name), table.alias);
}

std::string SqlWriter::column(const Table& table, const Field& field) {
  statement_.uses.push_back({table.entity, &field});
  return table.alias + "." + quoteIdentifier(field.name);
}

std::string SqlWriter::normalized(const Table& table, const Field& field) {
  std::string sql = column(table, field);
  if (field.type == Type::Boolean) return fmt::format("postern_flag({})", sql);
  if (field.type == Type::Decimal && field.scale > 0)
    return fmt::format("postern_round({}, {})", sql, field.scale);
  return sql;
}

std::string SqlWriter::parameter(Value value) {
  statement_.parameters.push_back(std::move(value));
  return fmt::format("?{}", statement_.parameters.size());
}

std::string SqlWriter::condition(const Table& table, const Filter& filter) {
  switch (filter.kind) {
    case Filter::Kind::Compare:
      return comparison(table, filter);
    case Filter::Kind::Related:
      return related({filter.owner, table.alias}, filter);
    case Filter::Kind::Not:
      return fmt::format("NOT coalesce({}, 0)", condition(table, filter.children[0]));
    case Filter::Kind::User:
      std::abort();  // bindRule leaves none, and no value would be safe here.
    case Filter::Kind::All:
    case Filter::Kind::Any:
      break;
  }
  const bool all = filter.kind == Filter::Kind::All;
  if (filter.children.empty()) return all ? "1" : "0";
  Strings parts;
  for (const Filter& child : filter.children) parts.push_back(condition(table, child));
  return "(" + join(parts, all ? " AND " : " OR ") + ")";
}

std::string SqlWriter::link(const Table& origin, const Relation& relation, const Table& target) {
  Strings pairs;
  for (size_t i = 0; i < relation.local.size(); ++i) {
    pairs.push_back(column(target, *target.entity->field(relation.remote[i])) + " = " +
                    column(origin, *origin.entity->field(relation.local[i])));
  }
  return join(pairs, " AND ");
}

// A parent is found by its key. Children may have no index, so they are gathered once.
std::string SqlWriter::related(const Table& origin, const Filter& filter) {
  const Relation& relation = *filter.relation;
  const Table target = table(*filter.target);
  const std::string inner = condition(target, filter.children[0]);
  if (relation.origin != Relation::Origin::TargetKey && !relation.many) {
    return fmt::format("EXISTS (SELECT 1 FROM {} WHERE {} AND {})", from(target),
                       link(origin, relation, target), inner);
  }
  Strings local;
  Strings remote;
  for (size_t i = 0; i < relation.local.size(); ++i) {
    local.push_back(column(origin, *origin.entity->field(relation.local[i])));
    remote.push_back(column(target, *target.entity->field(relation.remote[i])));
  }
  return fmt::format("({}) IN (SELECT {} FROM {} WHERE {})", join(local, ", "), join(remote, ", "),
                     from(target), inner);
}

std::string SqlWriter::membership(const std::string& subject, std::vector<Value> values) {
  Strings marks;
  for (Value& value : values) marks.push_back(parameter(std::move(value)));
  return fmt::format("{} IN ({})", subject, join(marks, ", "));
}

std::string SqlWriter::comparison(const Table& table, const Filter& filter) {
  const Field& field = *filter.field;
  if (filter.op == Filter::Op::Exists) return column(table, field) + " IS NOT NULL";
  if (filter.op == Filter::Op::Contains) {
    const auto* part = std::get_if<std::string>(&filter.values[0]);
    if (part == nullptr) return "0";
    return fmt::format("postern_contains({}, {})", column(table, field),
                       parameter(foldCase(*part)));
  }
  if (field.isTemporal()) return temporalComparison(column(table, field), filter);

  const std::string subject = normalized(table, field);
  const bool is_loose = lacksAffinity(*table.entity, field);
  if (filter.op == Filter::Op::In) {
    std::vector<Value> values;
    for (const Value& value : filter.values) {
      values.push_back(field.type == Type::Decimal ? asNumberIfText(value) : value);
      // Such a column holds 3 and '3' apart, and missing one of them would open a $ne.
      if (auto other = is_loose ? otherSpelling(values.back()) : std::nullopt)
        values.push_back(std::move(*other));
    }
    return membership(subject, std::move(values));
  }

  const Value bound =
      field.type == Type::Text ? filter.values[0] : asNumberIfText(filter.values[0]);
  const bool is_number =
      std::holds_alternative<int64_t>(bound) || std::holds_alternative<double>(bound);
  const auto as_number = [&](const std::string& sql) {
    return is_loose && is_number ? "CAST(" + sql + " AS NUMERIC)" : sql;
  };
  std::string sql =
      fmt::format("{} {} {}", subject, orderingSign(filter.op), as_number(parameter(bound)));
  // SQLite ranks all text above all numbers, and a stray '' is not "at least 3".
  if (is_number && isLowerBound(filter.op))
    return fmt::format("({} AND {} <= {})", sql, subject, as_number("9e999"));
  return sql;
}

std::string SqlWriter::temporalComparison(const std::string& column_sql, const Filter& filter) {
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

SqlStatement SqlWriter::finish(std::string text) {
  statement_.text = std::move(text);
  return std::move(statement_);
}

}  // namespace postern
