#include "sources/sqlite/date_forms.h"

#include <boost/algorithm/string/erase.hpp>

#include "query/catalog/decimal.h"

namespace postern {
namespace {

constexpr double kJulianDayOf1970 = 2'440'587.5;
constexpr int64_t kMicrosFromYear1To1970 = 62'135'596'800'000'000;

Value countOf(const Moment& moment, TimeUnit unit, const TimeZone& zone) {
  namespace chrono = std::chrono;
  const chrono::microseconds since = moment.instantIn(zone).time_since_epoch();
  switch (unit) {
    case TimeUnit::Seconds:
      return int64_t{chrono::floor<chrono::seconds>(since).count()};
    case TimeUnit::Milliseconds:
      return int64_t{chrono::floor<chrono::milliseconds>(since).count()};
    case TimeUnit::Microseconds:
      return int64_t{since.count()};
    case TimeUnit::Ticks:
      return int64_t{(moment.localIn(zone).time_since_epoch().count() + kMicrosFromYear1To1970) *
                     10};
    case TimeUnit::Nanoseconds:
      break;
  }
  // An integer holds nanoseconds only from 1678 to 2262.
  if (std::abs(since.count()) > INT64_MAX / 1000) return double(since.count()) * 1000;
  return int64_t{since.count() * 1000};
}

}  // namespace

Result<DateForms::Form> DateForms::formOf(const Entity& table, const Field& field) {
  if (forms_.contains(&field)) return forms_.at(&field);
  ASSIGN_OR_RETURN(auto statement, connection_.prepare(fmt::format(
                                       "SELECT c FROM (SELECT t.{} AS c FROM main.{} AS t LIMIT "
                                       "100000) WHERE c IS NOT NULL LIMIT 1000",
                                       quoteIdentifier(field.name), quoteIdentifier(table.name))));
  std::map<Form::Kind, int64_t> votes{{Form::Kind::Unknown, 0}};
  UnitVote units;
  while (true) {
    ASSIGN_OR_RETURN(const bool has_row, statement.step());
    if (!has_row) break;
    const Cell cell = statement.cell(0);
    const auto* integer = std::get_if<int64_t>(&cell);
    const auto* real = std::get_if<double>(&cell);
    const double number = integer != nullptr ? double(*integer) : real != nullptr ? *real : 0;
    units.add(cell);
    ++votes[integer == nullptr && real == nullptr        ? Form::Kind::Text
            : number > 2'300'000 && number < 2'600'000   ? Form::Kind::JulianDay
            : number > 18'000'000 && number < 22'000'000 ? Form::Kind::Digits
                                                         : Form::Kind::Count];
  }
  const auto most = std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second);
  return forms_[&field] = {most->first, units.winner()};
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
  if (form.kind == Form::Kind::Unknown || form.kind == Form::Kind::Text) return value;
  const auto moment = momentOf(viewOf(value));
  if (!moment) return value;
  const TimeZone own = field.type == Type::Date ? TimeZone() : zone;  // A date is midnight in UTC.
  if (form.kind == Form::Kind::Count) return countOf(*moment, form.unit, own);
  if (form.kind == Form::Kind::Digits)
    return numberFromText(boost::erase_all_copy(bucketOf(moment->localIn(own), Bucket::Day), "-"));
  using Days = std::chrono::duration<double, std::chrono::days::period>;
  return Value(Days(moment->instantIn(own).time_since_epoch()).count() + kJulianDayOf1970);
}

}  // namespace postern
