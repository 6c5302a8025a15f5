// SQLite has no type for dates. These parts of SqliteWriter read a stored value as a point in time,
// whichever way the application's driver wrote it.
#include "base/text.h"
#include "query/catalog/stored_zones.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

constexpr int kNumbersThatShowAUnit = 1000;

int64_t microsOf(Instant instant) { return instant.time_since_epoch().count(); }

}  // namespace

std::string SqliteWriter::zoneMark() {
  if (zone_mark_.empty()) zone_mark_ = parameter(zone_.name());
  return zone_mark_;
}

// Returns a subquery for the unit of the column's numbers. SQLite runs it at most once.
std::string SqliteWriter::unitSql(const Subject& subject) const {
  return fmt::format(
      "(SELECT postern_unit(n) FROM (SELECT u.{0} AS n FROM {1} AS u WHERE typeof(u.{0}) IN "
      "('integer', 'real') LIMIT {2}))",
      quoteIdentifier(subject.field->name), tableName(*subject.entity), kNumbersThatShowAUnit);
}

// Returns the arguments with which a time function reads the value. Only a number needs the unit.
std::string SqliteWriter::readingOf(const Subject& subject) {
  const Field& field = *subject.field;
  const bool is_date = field.type == Type::Date;
  const std::string stored_zone =
      is_date || field.stored_zone == zone_ ? "NULL" : parameter(field.stored_zone.name());
  return fmt::format("{0}, {1}, {2}, {3}, CASE WHEN {0} < '' THEN {4} END", subject.sql, zoneMark(),
                     stored_zone, int(is_date), unitSql(subject));
}

std::string SqliteWriter::instantSql(const Subject& subject) {
  return concat("postern_instant(", readingOf(subject), ")");
}

std::string SqliteWriter::bucketSql(const Subject& subject, Bucket bucket) {
  return fmt::format("postern_bucket({}, {})", readingOf(subject), int(bucket));
}

// Returns loose bounds on the stored text, which let an index help. Numbers rank below all text.
Strings SqliteWriter::boundsOnText(const Subject& subject, const Filter& filter) {
  using namespace std::chrono;
  Instant earliest = Instant::max();
  Instant latest = Instant::min();
  for (const Value& value : filter.values) {
    if (!std::holds_alternative<std::string>(value)) return {};  // A number's unit is unknown here.
    const Instant written = operandMoment(value, *subject.field).written;
    earliest = std::min(earliest, written);
    latest = std::max(latest, written);
  }
  if (earliest < sys_days(2y / January / 1) || latest > sys_days(9999y / January / 1)) return {};
  // Two clocks differ by less than two days.
  Strings tests;
  if (filter.op == Filter::Op::In || isLowerBound(filter.op)) {
    tests.push_back(fmt::format("({0} >= {1} OR {0} < '')", subject.sql,
                                parameter(bucketOf(earliest - days(2), Bucket::Day))));
  }
  if (!isLowerBound(filter.op))
    tests.push_back(subject.sql + " < " + parameter(bucketOf(latest + days(3), Bucket::Day)));
  return tests;
}

// Returns a comparison that is null where the stored value cannot be read.
std::string SqliteWriter::temporalComparison(const Subject& subject, const Filter& filter) {
  std::vector<Value> days;
  Strings instants;
  for (const Value& value : filter.values) {
    const Moment moment = operandMoment(value, *subject.field);
    if (moment.kind == Moment::Kind::Day && filter.op == Filter::Op::In) {
      days.emplace_back(bucketOf(moment.written, Bucket::Day));
    } else if (moment.kind == Moment::Kind::Day) {
      const bool counts_from_end =
          filter.op == Filter::Op::Greater || filter.op == Filter::Op::LessOrEqual;
      const Instant edge = (counts_from_end ? moment.nextDay() : moment).instantIn(zone_);
      const std::string stored = instantSql(subject);
      return concat(stored, isLowerBound(filter.op) ? " >= " : " < ", parameter(microsOf(edge)));
    } else if (std::holds_alternative<std::string>(value)) {
      instants.push_back(parameter(microsOf(moment.instantIn(zone_))));
    } else {
      instants.push_back(instantSql({parameter(value), subject.entity, subject.field}));
    }
  }
  if (filter.op != Filter::Op::In)
    return concat(instantSql(subject), " ", orderingSign(filter.op), " ", instants[0]);
  Strings choices;
  if (!days.empty())
    choices.push_back(membership(bucketSql(subject, Bucket::Day), std::move(days)));
  if (!instants.empty())
    choices.push_back(concat(instantSql(subject), " IN (", join(instants, ", "), ")"));
  return concat("(", join(choices, " OR "), ")");
}

}  // namespace postern
