#pragma once

#include <string>

#include "base/json.h"
#include "base/value.h"
#include "query/catalog/catalog.h"

// Exact conversions between JSON and the values of a source.
namespace postern {

/// Converts `json` to a value of the field's type, or fails with InvalidArgument. A decimal stays
/// text, a flag becomes 0 or 1, and text for a text field is never read as anything else.
Result<Value> valueFromJson(const Json& json, const Field& field);

/// Whether `json` is {"base64": ...}, the form of bytes.
bool isBytesJson(const Json& json);

/// Appends a stored value as JSON. Decimals, infinities and integers beyond 2^53 are strings. Bytes
/// are {"base64"}, with "text" too for malformed text. A json or array field is given as the JSON
/// that it holds, and JSON's own null as {"$json":null}. A time is given in Field::shown_zone, if
/// that is set.
void appendCellJson(std::string& out, const Cell& cell, const Field& field);

}  // namespace postern
