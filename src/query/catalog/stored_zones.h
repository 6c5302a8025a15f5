#pragma once

#include <optional>

#include "query/catalog/catalog.h"
#include "query/catalog/instant.h"

// A stored time without an offset is in the zone of the program that wrote it, most often UTC. That
// need not be the config's time_zone, in which people count their days and give their times.
namespace postern {

/// Returns whether the column's name says that it holds days, as `born` and `due_on` do, and
/// `created_on` does not. It decides where none of the column's values can be sampled.
bool isNamedForDays(const Field& field);

/// Returns the zone that the columns' defaults agree on or, if none shows one, the zone of the
/// framework that made the schema. Otherwise returns nothing. A default that reads local time is
/// taken to be in `people`.
std::optional<TimeZone> commonStoredZone(const Catalog& catalog, const TimeZone& people);

/// Sets Field::stored_zone throughout a catalog that was just read from a source. A field with
/// Field::is_as_written is read as written, in `people`. Sources set that on a column of days, and
/// on a field whose times a view computes. For any other the first of these decides: `stated`,
/// which is the config's stored_time_zone; the column's default; commonStoredZone; `people`.
void assignStoredZones(Catalog& catalog, const std::optional<TimeZone>& stated,
                       const TimeZone& people);

/// Reads a value that a request or a rule compares with `field`, and that is known to be a date or
/// a time. A time without an offset is left for the people's zone where replies show the field in
/// that zone. Text is shown as stored, so there such a time is in the stored zone.
Moment operandMoment(const Value& value, const Field& field);

}  // namespace postern
