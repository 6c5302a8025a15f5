#include "sources/sqlite/date_forms.h"

#include <boost/algorithm/string/erase.hpp>

#include "query/catalog/decimal.h"
#include "query/catalog/stored_zones.h"
#include "sources/sqlite/schema.h"

namespace postern {
namespace {

constexpr double kJulianDayOf1970 = 2'440'587.5;
constexpr int64_t kMicrosFromYear1To1970 = 62'135'596'800'000'000;

// Ticks count a clock's `reading`, and the other units count the `instant`.
Value countOf(Instant instant, Instant reading, TimeUnit unit) {
  namespace chrono = std::chrono;
  const chrono::microseconds since = instant.time_since_epoch();
  switch (unit) {
    case TimeUnit::Seconds:
      return int64_t{chrono::floor<chrono::seconds>(since).count()};
    case TimeUnit::Milliseconds:
      return int64_t{chrono::floor<chrono::milliseconds>(since).count()};
    case TimeUnit::Microseconds:
      return int64_t{since.count()};
    case TimeUnit::Ticks:
      return int64_t{(reading.time_since_epoch().count() + kMicrosFromYear1To1970) * 10};
    case TimeUnit::Nanoseconds:
      break;
  }
  // An integer holds nanoseconds only from 1678 to 2262.
  if (std::abs(since.count()) > INT64_MAX / 1000) return double(since.count()) * 1000;
  return int64_t{since.count() * 1000};
}

// Returns the zone of the clock that a column's default reads, or nothing if it reads none.
std::string zoneOfClockIn(const std::string& expression) {
  const auto has = [&](std::string_view part) { return expression.find(part) != expression.npos; };
  if (!has("current_timestamp") && !has("datetime(") && !(has("strftime(") && has("%h"))) return "";
  if (has("'localtime'")) return "localtime";
  // One that adds hours, as in datetime('now', '+9 hours'), may spell out the local offset.
  return has("hour") || has("minute") ? "" : "UTC";
}

// Programs store a date in a datetime column as midnight, and in another zone it would change day.
Result<bool> holdsOnlyMidnights(SqliteConnection& connection, const Entity& table,
                                const Field& field) {
  ASSIGN_OR_RETURN(
      const auto rows,
      askSchema(connection,
                fmt::format("SELECT iif(typeof(c) = 'text' AND length(c) < 40, c, '') FROM (SELECT "
                            "t.{} AS c FROM main.{} AS t LIMIT 1000) WHERE c IS NOT NULL",
                            quoteIdentifier(field.name), quoteIdentifier(table.name))));
  if (rows.empty()) return isNamedForDays(field);
  bool has_midnight = false;
  for (const Strings& row : rows) {
    const auto moment = momentOf(std::string_view(row[0]));
    if (!moment || moment->kind != Moment::Kind::Local) continue;
    if (moment->written != std::chrono::floor<std::chrono::days>(moment->written)) return false;
    has_midnight = true;
  }
  return has_midnight;
}

}  // namespace

Status findSqliteTimeEvidence(SqliteConnection& connection, Catalog& catalog) {
  for (auto& [name, table] : catalog.entities) {
    if (table.is_view) continue;
    ASSIGN_OR_RETURN(const auto defaults,
                     askSchema(connection,
                               "SELECT name, lower(dflt_value) FROM pragma_table_xinfo(?1) WHERE "
                               "dflt_value IS NOT NULL",
                               name));
    for (Field& field : table.fields) {
      if (field.type == Type::Date) continue;
      for (const Strings& row : defaults) {
        if (row[0] == field.name) field.default_zone = zoneOfClockIn(row[1]);
      }
      const Strings words = split(snakeCase(field.name), '_');
      const bool is_named_for_dates = contains(words, "date") || isNamedForDays(field);
      if (field.default_zone.empty() && (field.type == Type::DateTime || is_named_for_dates))
        field.is_as_written = holdsOnlyMidnights(connection, table, field).value_or(false);
    }
  }
  return {};
}

Result<DateForms::Form> DateForms::formOf(const Entity& table, const Field& field) {
  if (forms_.contains(&field)) return forms_.at(&field);
  ASSIGN_OR_RETURN(auto statement, connection_.prepare(fmt::format(
                                       "SELECT c FROM (SELECT t.{} AS c FROM main.{} AS t LIMIT "
                                       "100000) WHERE c IS NOT NULL LIMIT 1000",
                                       quoteIdentifier(field.name), quoteIdentifier(table.name))));
  std::map<Form::Kind, int64_t> votes{{Form::Kind::Unknown, 0}};
  UnitVote units;
  char separator = ' ';
  while (true) {
    ASSIGN_OR_RETURN(const bool has_row, statement.step());
    if (!has_row) break;
    const Cell cell = statement.cell(0);
    const auto* integer = std::get_if<int64_t>(&cell);
    const auto* real = std::get_if<double>(&cell);
    const double number = integer != nullptr ? double(*integer) : real != nullptr ? *real : 0;
    units.add(cell);
    const auto* text = std::get_if<std::string_view>(&cell);
    const auto moment = text != nullptr ? momentOf(cell) : std::nullopt;
    if (moment && moment->kind != Moment::Kind::Day) separator = (*text)[10];
    ++votes[moment && moment->kind == Moment::Kind::Absolute ? Form::Kind::TextWithOffset
            : integer == nullptr && real == nullptr          ? Form::Kind::Text
            : number > 2'300'000 && number < 2'600'000       ? Form::Kind::JulianDay
            : number > 18'000'000 && number < 22'000'000     ? Form::Kind::Digits
                                                             : Form::Kind::Count];
  }
  const auto most = std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second);
  return forms_[&field] = {most->first, units.winner(), separator};
}

Result<Value> DateForms::stored(const Entity& table, const Field& field, const Value& value,
                                const TimeZone& zone) {
  if (!field.isTemporal() || !std::holds_alternative<std::string>(value)) return value;
  ASSIGN_OR_RETURN(Form form, formOf(table, field));
  // One driver wrote them all, so an empty column goes by the others of its type.
  for (const Field& other : table.fields) {
    if (form.kind != Form::Kind::Unknown || other.type != field.type) continue;
    ASSIGN_OR_RETURN(form, formOf(table, other));
  }
  const auto moment = momentOf(viewOf(value));
  if (!moment) return value;
  const TimeZone own = field.type == Type::Date ? TimeZone() : zone;  // A date is midnight in UTC.
  const Instant reading =
      moment->readingIn(field.type == Type::Date ? own : field.stored_zone, own);
  const Instant instant = moment->instantIn(own);
  switch (form.kind) {
    case Form::Kind::Count:
      return countOf(instant, reading, form.unit);
    case Form::Kind::Digits:
      return numberFromText(
          boost::erase_all_copy(bucketOf(moment->localIn(own), Bucket::Day), "-"));
    case Form::Kind::JulianDay: {
      using Days = std::chrono::duration<double, std::chrono::days::period>;
      return Value(Days(instant.time_since_epoch()).count() + kJulianDayOf1970);
    }
    default:
      break;
  }
  const bool may_keep_offset =
      moment->kind == Moment::Kind::Absolute && form.kind != Form::Kind::Text;
  if (field.type == Type::Date || field.stored_zone == zone || moment->kind == Moment::Kind::Day ||
      may_keep_offset)
    return value;
  return Value(form.kind == Form::Kind::TextWithOffset
                   ? formatReading(instant, form.separator) + "Z"
                   : formatReading(reading, form.separator));
}

}  // namespace postern
