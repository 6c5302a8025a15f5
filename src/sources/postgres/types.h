#pragma once

#include <string>
#include <string_view>

#include "query/catalog/catalog.h"

// A field's `native` is the name of a type that is listed here, or "enum", "range" or "multirange"
// for one of the application's, or "other" for one that is used through its text. An array adds
// "[]". A domain has that of its base type.
namespace postern {

constexpr std::string_view kEnumType = "enum";
constexpr std::string_view kRangeType = "range";
constexpr std::string_view kMultirangeType = "multirange";
constexpr std::string_view kOtherType = "other";

struct PgType {
  std::string_view name;
  Type type;
  std::string_view reading;    ///< Its value as it is shown and compared, with {} for the column.
  std::string_view parameter;  ///< The type of what it is compared with; empty for its own.
  bool has_extremes;           ///< Whether min and max take it.
};

/// The listed type of that name, or "other".
const PgType& pgType(std::string_view name);

/// For an array, the type of its elements.
const PgType& pgTypeOf(const Field& field);

}  // namespace postern
