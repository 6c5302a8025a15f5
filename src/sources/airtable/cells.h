#pragma once

#include "base/time_zone.h"
#include "base/value.h"
#include "sources/airtable/layout.h"

namespace postern {

struct MirroredCell {
  Value value;
  /// False if something was lost: the value became null, or only the first link was kept.
  bool fits = true;
};

/// Returns the value of a bound column, given a record's "fields" by id.
MirroredCell mirrorCell(const ColumnLayout& column, const Json& cells, const TimeZone& zone);

/// Returns the day in `zone` of a time as Airtable writes it, or null if the text is no time.
Value localDayOf(std::string_view time, const TimeZone& zone);

/// Returns the stored form of a JSON value that is not an array or an object.
Value storedValue(const Json& plain);

}  // namespace postern
