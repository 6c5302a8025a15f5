// The parts of PostgresWriter that deal with dates, times and ranges. Unless the writer was given a
// zone, the session's gives days, and times without an offset, their meaning.
#include "base/concat.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/types.h"

namespace postern {
namespace {

std::string clockText(Instant reading) {
  const int64_t micros = (reading - std::chrono::floor<std::chrono::days>(reading)).count();
  const int64_t seconds = micros / 1'000'000;
  return fmt::format("{} {:02}:{:02}:{:02}.{:06}", bucketOf(reading, Bucket::Day), seconds / 3600,
                     seconds / 60 % 60, seconds % 60, micros % 1'000'000);
}

std::string utcText(Instant instant) { return clockText(instant) + "+00"; }

// valueFromJson has checked that it is one.
Moment momentForField(const Value& value, const Field& field) {
  const Moment moment = momentOf(viewOf(value)).value();
  return field.type == Type::Date ? moment.asDate() : moment;
}

}  // namespace

std::string pgMoment(const Value& value, const Field& field, const TimeZone& zone) {
  const Moment moment = momentForField(value, field);
  return field.native == "timestamptz" ? utcText(moment.instantIn(zone))
                                       : clockText(moment.localIn(zone));
}

std::string PostgresWriter::temporalComparison(const std::string& subject, const Filter& filter) {
  const Field& field = *filter.field;
  const std::string_view own_type = pgTypeOf(field).parameter;
  const auto operand = [&](const Moment& moment) {
    if (own_type == "timestamptz")
      return typedParameter(utcText(moment.instantIn(zone_)), own_type);
    if (moment.kind == Moment::Kind::Absolute)
      return typedParameter(clockText(moment.localIn(zone_)), "timestamp");
    // As a date, a time would lose its hours.
    const bool is_midnight =
        moment.written == std::chrono::floor<std::chrono::days>(moment.written);
    return typedParameter(clockText(moment.written),
                          own_type == "date" && !is_midnight ? "timestamp" : own_type);
  };
  Strings choices;
  Strings points;
  for (const Value& value : filter.values) {
    const Moment moment = momentForField(value, field);
    if (moment.kind != Moment::Kind::Day || field.type == Type::Date) {
      points.push_back(operand(moment));
    } else if (filter.op == Filter::Op::In) {
      const std::string start = operand(moment);
      choices.push_back(
          fmt::format("{0} >= {1} AND {0} < {2}", subject, start, operand(moment.nextDay())));
    } else {
      const bool counts_from_end =
          filter.op == Filter::Op::Greater || filter.op == Filter::Op::LessOrEqual;
      return concat(subject, isLowerBound(filter.op) ? " >= " : " < ",
                    operand(counts_from_end ? moment.nextDay() : moment));
    }
  }
  if (filter.op != Filter::Op::In)
    return concat(subject, " ", orderingSign(filter.op), " ", points[0]);
  if (!points.empty()) choices.push_back(concat(subject, " IN (", join(points, ", "), ")"));
  return concat("(", join(choices, " OR "), ")");
}

// `text` is one value or a range. COALESCE gives the parameter the type of what follows it.
std::string PostgresWriter::rangeContains(const std::string& range, const Field& field,
                                          const std::string& text) {
  const auto moment = momentOf(std::string_view(text));
  if (moment && field.native.starts_with("tstz")) {
    const auto instant = [&](const Moment& one) {
      return typedParameter(utcText(one.instantIn(zone_)), "timestamptz");
    };
    const std::string start = instant(*moment);
    if (moment->kind != Moment::Kind::Day) return concat(range, " @> ", start);
    return fmt::format("{} && tstzrange({}, {})", range, start, instant(moment->nextDay()));
  }
  if (moment && moment->kind == Moment::Kind::Day && field.native.starts_with("ts")) {
    const std::string day = typedParameter(text, "date");
    return fmt::format("{0} && tsrange({1}, {1} + 1)", range, day);
  }
  const bool is_range = text.starts_with('[') || text.starts_with('(') || text == "empty";
  const std::string_view like = is_range && field.native.ends_with("multirange") ? "range_merge"
                                : is_range || text.starts_with('{')              ? ""
                                                                                 : "lower";
  return fmt::format("{0} @> COALESCE({1}, {2}({0}))", range, parameter(text), like);
}

std::string PostgresWriter::bucketSql(const Subject& subject, Bucket bucket) {
  constexpr std::array kFormats{"YYYY", R"(YYYY-"Q"Q)", "YYYY-MM", "YYYY-MM-DD", "YYYY-MM-DD"};
  std::string reading = subject.sql + "::timestamp";
  if (bucket == Bucket::Week) reading = fmt::format("date_trunc('week', {})", reading);
  return fmt::format("to_char({}, '{}')", reading, kFormats.at(size_t(bucket)));
}

}  // namespace postern
