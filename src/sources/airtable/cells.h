#pragma once

#include "base/time_zone.h"
#include "base/value.h"
#include "sources/airtable/layout.h"

namespace postern {

struct MirroredCell {
  Value value;
  bool fits = true;  ///< If not, something in Airtable is lost: the value is null, or a first link.
};

/// A bound column's value, from a record's "fields" by id.
MirroredCell mirrorCell(const ColumnLayout& column, const Json& cells, const TimeZone& zone);

/// The day in `zone` of a time as Airtable writes it, or null if it is no time.
Value localDayOf(std::string_view time, const TimeZone& zone);

/// A JSON value that is not an array or object, as it is stored.
Value storedValue(const Json& plain);

}  // namespace postern
