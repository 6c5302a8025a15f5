#pragma once

#include "airtable/layout.h"
#include "base/value.h"

namespace postern {

struct MirroredCell {
  Value value;
  bool fits = true;  ///< If not, something in Airtable is lost: the value is null, or a first link.
};

/// A bound column's value, from a record's "fields" by id.
MirroredCell mirrorCell(const ColumnLayout& column, const Json& cells);

/// A JSON value that is not an array or object, as it is stored.
Value storedValue(const Json& plain);

}  // namespace postern
