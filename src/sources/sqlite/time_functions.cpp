#include <utility>

#include "query/catalog/instant.h"
#include "sources/sqlite/functions.h"

namespace postern {
namespace {

// The places of the arguments that postern_instant and postern_bucket take.
enum TimeArgument { StoredValue, PeoplesZone, StoredZone, IsDate, ColumnUnit, WantedBucket };

// SQLite keeps the zone for as long as the argument stays the same.
TimeZone zoneIn(sqlite3_context* context, sqlite3_value** arguments, TimeArgument place) {
  if (const auto* kept = static_cast<const TimeZone*>(sqlite3_get_auxdata(context, place)))
    return *kept;
  const TimeZone zone =
      TimeZone::named(std::string(argumentText(arguments[place]))).value_or(TimeZone());
  sqlite3_set_auxdata(context, place, new TimeZone(zone),
                      [](void* kept) { delete static_cast<TimeZone*>(kept); });
  return zone;
}

std::optional<Moment> momentIn(sqlite3_context* context, sqlite3_value** arguments) {
  const auto moment = momentOf(argumentCell(arguments[StoredValue]),
                               TimeUnit(sqlite3_value_int(arguments[ColumnUnit])));
  if (moment && sqlite3_value_int(arguments[IsDate]) != 0) return moment->asDate();
  if (!moment || sqlite3_value_type(arguments[StoredZone]) == SQLITE_NULL) return moment;
  return moment->withOffsetOf(zoneIn(context, arguments, StoredZone));
}

void sqlInstant(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (const auto moment = momentIn(context, arguments)) {
    sqlite3_result_int64(
        context,
        moment->instantIn(zoneIn(context, arguments, PeoplesZone)).time_since_epoch().count());
  }
}

void sqlBucket(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (const auto moment = momentIn(context, arguments)) {
    resultText(context, bucketOf(moment->localIn(zoneIn(context, arguments, PeoplesZone)),
                                 Bucket(sqlite3_value_int(arguments[WantedBucket]))));
  }
}

// SQLite gives an aggregate zeroed memory, which is a valid empty UnitVote.
void addToVote(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  auto* vote = static_cast<UnitVote*>(sqlite3_aggregate_context(context, sizeof(UnitVote)));
  if (vote == nullptr) return sqlite3_result_error_nomem(context);
  vote->add(argumentCell(arguments[0]));
}

void finishVote(sqlite3_context* context) {
  if (const auto* vote = static_cast<const UnitVote*>(sqlite3_aggregate_context(context, 0)))
    sqlite3_result_int(context, int(vote->winner()));
}

struct Extreme {
  sqlite3_value* value;
  std::pair<double, int64_t> rank;  // The integer tells apart those that share a double.
};

template <bool kLatest>
void keepExtreme(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[1]) == SQLITE_NULL) return;
  const std::pair<double, int64_t> rank{sqlite3_value_double(arguments[1]),
                                        sqlite3_value_int64(arguments[1])};
  auto* kept = static_cast<Extreme*>(sqlite3_aggregate_context(context, sizeof(Extreme)));
  if (kept == nullptr) return sqlite3_result_error_nomem(context);
  if (kept->value != nullptr && (kLatest ? rank <= kept->rank : rank >= kept->rank)) return;
  sqlite3_value_free(kept->value);
  *kept = {sqlite3_value_dup(arguments[0]), rank};
}

void finishExtreme(sqlite3_context* context) {
  const auto* kept = static_cast<Extreme*>(sqlite3_aggregate_context(context, 0));
  if (kept == nullptr || kept->value == nullptr) return;
  sqlite3_result_value(context, kept->value);
  sqlite3_value_free(kept->value);
}

}  // namespace

void defineTimeFunctions(SqliteConnection& connection) {
  defineSqlFunction(connection, "postern_instant", 5, sqlInstant);
  defineSqlFunction(connection, "postern_bucket", 6, sqlBucket);
  defineSqlFunction(connection, "postern_unit", 1, addToVote, finishVote);
  defineSqlFunction(connection, "postern_min_by", 2, keepExtreme<false>, finishExtreme);
  defineSqlFunction(connection, "postern_max_by", 2, keepExtreme<true>, finishExtreme);
}

}  // namespace postern
