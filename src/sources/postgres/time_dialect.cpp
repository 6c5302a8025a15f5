// The parts of PostgresWriter that deal with dates, times and ranges. The session stays in the
// database's own zone, on which the application's policies and views depend. So every conversion
// names its zone.
#include "base/text.h"
#include "query/catalog/stored_zones.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/schema.h"
#include "sources/postgres/types.h"

namespace postern {
namespace {

constexpr int kEvidenceSeconds = 60;

// Lists the `timestamp` columns whose default reads the clock, with the zone that it reads. That is
// the database's own unless the default names one, or Prisma or Rails, which write UTC, made the
// table.
constexpr const char* kClockDefaults = R"sql(
SELECT n.nspname, c.relname, a.attname, coalesce(
    substring(d FROM '(?:timezone\(|AT TIME ZONE )\x27([^\x27]+)'),
    (SELECT 'UTC' FROM pg_catalog.pg_class
       WHERE relname IN ('_prisma_migrations', 'ar_internal_metadata') LIMIT 1),
    pg_catalog.current_setting('TimeZone'))
  FROM pg_catalog.pg_attrdef JOIN pg_catalog.pg_class c ON c.oid = adrelid
  JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_catalog.pg_attribute a ON a.attrelid = adrelid AND a.attnum = adnum,
  pg_catalog.pg_get_expr(adbin, adrelid) AS d
  WHERE d ~* 'now\(\)|''now''|_timestamp|localtimestamp')sql";

std::string utcText(Instant instant) { return formatReading(instant, ' ') + "+00"; }

// Returns what the field's own clock reads at a moment that a person in `zone` gave.
Instant readingFor(const Field& field, const Moment& moment, const TimeZone& zone) {
  return moment.readingIn(field.type == Type::Date ? zone : field.stored_zone, zone);
}

// Returns whether the field is a range or an array of `timestamptz`.
bool listsMoments(const Field& field) {
  return field.native.starts_with("tstz") || field.native.starts_with("timestamptz[");
}

struct SampledColumn {
  const Entity* table;
  Field* field;
};

// Programs store a date in a `timestamp` as midnight, and in another zone it would change day. This
// samples the columns in one round trip. If that fails, as on a locked table, it tries each half.
Status markColumnsOfMidnights(PgConnection& connection, std::span<const SampledColumn> columns,
                              const std::string& role) {
  std::vector<PgStatement> statements{{"BEGIN READ ONLY"},
                                      {"SELECT pg_catalog.set_config('role', $1, true), "
                                       "pg_catalog.set_config('statement_timeout', '1s', true)",
                                       {role.empty() ? std::string(kLoginRole) : role}}};
  const size_t first_sample = statements.size();
  for (const auto& [table, field] : columns) {
    statements.push_back({fmt::format(
        "SELECT bool_and(c::time = '00:00') FROM (SELECT {} AS c FROM {} LIMIT 1000) s",
        quoteIdentifier(field->name), schemaAndTable(*table))});
  }
  const auto answers = connection.run(statements, secondsFromNow(kEvidenceSeconds));
  RETURN_IF_ERROR(connection.query({"ROLLBACK"}, secondsFromNow(kEvidenceSeconds)));
  for (size_t i = 0; answers && i < columns.size(); ++i) {
    if (const auto answer = (*answers)[first_sample + i].cell(0, 0))
      columns[i].field->is_as_written = *answer == "t";
  }
  if (answers || columns.size() == 1) return {};
  RETURN_IF_ERROR(markColumnsOfMidnights(connection, columns.first(columns.size() / 2), role));
  return markColumnsOfMidnights(connection, columns.subspan(columns.size() / 2), role);
}

}  // namespace

Status findPostgresTimeEvidence(PgConnection& connection, Catalog& catalog) {
  ASSIGN_OR_RETURN(const auto defaults,
                   connection.query({kClockDefaults}, secondsFromNow(kEvidenceSeconds)));
  std::map<Strings, std::string> zones;
  for (const Strings& row : defaults) zones[{row[0], row[1], row[2]}] = row[3];
  std::vector<SampledColumn> sampled;
  for (auto& [name, table] : catalog.entities) {
    for (Field& field : table.fields) {
      if (table.is_view || field.native != "timestamp") continue;
      field.default_zone = zones[{table.schema, table.table, field.name}];
      field.is_as_written = field.default_zone.empty() && isNamedForDays(field);
      // Without a caller, policies show no rows.
      if (field.default_zone.empty() && table.obstacle.empty() && !table.meetsRls())
        sampled.push_back({&table, &field});
    }
  }
  return sampled.empty() ? Status() : markColumnsOfMidnights(connection, sampled, catalog.role);
}

// No zone's name holds a quote. It is no parameter, so that GROUP BY can repeat the expression.
// Without the colon, a name such as CET would be read as an abbreviation, which has no summer time.
std::string atTimeZone(const std::string& sql, const TimeZone& zone) {
  const bool may_be_abbreviation = zone.name().size() == 3 && zone != TimeZone();
  return fmt::format("({} AT TIME ZONE '{}{}')", sql, may_be_abbreviation ? ":" : "", zone.name());
}

std::string withOffsets(std::string_view text, const Field& field, const TimeZone& zone) {
  if (!listsMoments(field)) return std::string(text);
  std::string rewritten;
  while (!text.empty()) {
    const std::string_view item =
        text.substr(0, std::max<size_t>(text.find_first_of(R"("\,()[]{})"), 1));
    text.remove_prefix(item.size());
    const auto moment = momentOf(trim(item));
    rewritten += moment ? utcText(moment->instantIn(zone)) : std::string(item);
  }
  return rewritten;
}

// Rewrites each moment in the text of a range or an array, as a session in the people's zone would
// write it. This is done in SQL because a long value is read in slices, which may split a moment.
std::string PostgresWriter::shownInZone(const std::string& sql, const Field& field) const {
  if (!listsMoments(field)) return sql;
  return fmt::format(R"sql((SELECT string_agg(coalesce(m[3], replace(here::text, ' ', m[2])
  || CASE WHEN here < utc THEN '-' ELSE '+' END || regexp_replace(greatest(here - utc, utc - here)::text,
    CASE m[2] WHEN 'T' THEN ':00$' ELSE '(:00)+$' END, '')), '' ORDER BY n)
  FROM regexp_matches(({})::text, '([0-9-]{{10,}}([T ])[0-9:.]+[+-][0-9:]+)|([^0-9]+|.)', 'g')
    WITH ORDINALITY AS pieces(m, n),
  LATERAL (SELECT {}, m[1]::timestamptz AT TIME ZONE 'UTC') AS clocks(here, utc)))sql",
                     sql, atTimeZone("m[1]::timestamptz", zone_));
}

std::string pgMoment(const Value& value, const Field& field, const TimeZone& zone) {
  const Moment moment = operandMoment(value, field);
  return field.keepsOffset() ? utcText(moment.instantIn(zone))
                             : formatReading(readingFor(field, moment, zone), ' ');
}

std::string PostgresWriter::temporalComparison(const std::string& subject, const Filter& filter) {
  const Field& field = *filter.field;
  const std::string_view own_type = pgTypeOf(field).parameter;
  const auto operand = [&](const Moment& moment) {
    if (own_type == "timestamptz")
      return typedParameter(utcText(moment.instantIn(zone_)), own_type);
    // As a date, a time would lose its hours.
    const Instant reading = readingFor(field, moment, zone_);
    const bool is_midnight = reading == std::chrono::floor<std::chrono::days>(reading);
    return typedParameter(formatReading(reading, ' '), is_midnight ? own_type : "timestamp");
  };
  Strings choices;
  Strings points;
  for (const Value& value : filter.values) {
    const Moment moment = operandMoment(value, field);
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
  if (field.native.starts_with("ts") && momentOf(std::string_view(text))) {
    const bool has_zone = field.keepsOffset();
    const auto point = [&](const Moment& one) {
      return has_zone ? typedParameter(utcText(one.instantIn(zone_)), "timestamptz")
                      : typedParameter(formatReading(readingFor(field, one, zone_)), "timestamp");
    };
    const Moment moment =
        has_zone ? momentOf(std::string_view(text)).value() : operandMoment(text, field);
    const std::string start = point(moment);
    if (moment.kind != Moment::Kind::Day) return concat(range, " @> ", start);
    return fmt::format("{} && {}({}, {})", range, has_zone ? "tstzrange" : "tsrange", start,
                       point(moment.nextDay()));
  }
  const bool is_range = text.starts_with('[') || text.starts_with('(') || text == "empty";
  const std::string_view like = is_range && field.native.ends_with("multirange") ? "range_merge"
                                : is_range || text.starts_with('{')              ? ""
                                                                                 : "lower";
  return fmt::format("{0} @> COALESCE({1}, {2}({0}))", range,
                     parameter(withOffsets(text, field, zone_)), like);
}

std::string PostgresWriter::bucketSql(const Subject& subject, Bucket bucket) {
  constexpr std::array kFormats{"YYYY", R"(YYYY-"Q"Q)", "YYYY-MM", "YYYY-MM-DD", "YYYY-MM-DD"};
  const Field& field = *subject.field;
  std::string reading = field.shown_zone ? atTimeZone(subject.sql, field.stored_zone) : subject.sql;
  if (field.shown_zone || field.keepsOffset()) reading = atTimeZone(reading, zone_);
  reading += "::timestamp";
  if (bucket == Bucket::Week) reading = fmt::format("date_trunc('week', {})", reading);
  return fmt::format("to_char({}, '{}')", reading, kFormats.at(size_t(bucket)));
}

}  // namespace postern
