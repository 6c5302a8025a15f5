#pragma once

#include <string>
#include <string_view>

#include "query/catalog/catalog.h"

// PostgreSQL's types. A Field::native is the name of a listed type; or "enum", "range" or
// "multirange" for one of the application's; or "other" for one that is used through its text. An
// array adds "[]", and a domain has the name of its base type.
namespace postern {

constexpr std::string_view kEnumType = "enum";
constexpr std::string_view kRangeType = "range";
constexpr std::string_view kMultirangeType = "multirange";
constexpr std::string_view kOtherType = "other";

struct PgType {
  std::string_view name;
  Type type;
  std::string_view reading;    ///< Reads a value to show or compare it. {} is the column.
  std::string_view parameter;  ///< The type of a parameter to compare it with. Empty for its own.
  bool has_extremes;           ///< Whether min and max take it.
};

/// Returns the listed type of that name, or "other".
const PgType& pgType(std::string_view name);

/// Returns the field's type or, for an array, the type of its elements.
const PgType& pgTypeOf(const Field& field);

}  // namespace postern
