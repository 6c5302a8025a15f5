#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "base/text.h"

// A base: its URL, and its tables and fields as Airtable describes them.
namespace postern {

/// The parts of "airtable:BASE_ID", or "airtable:BASE_ID?token=${NAME}".
struct AirtableUrl {
  std::string base;
  std::string token_variable;
};

inline bool isAirtableUrl(std::string_view url) { return url.starts_with("airtable:"); }

/// Refuses a URL that holds a token itself, and never repeats the URL.
Result<AirtableUrl> parseAirtableUrl(std::string_view url);

enum class CellKind { Text, Number, Flag, Date, DateTime, Link, Unknown };

struct BaseField {
  std::string id;
  std::string name;
  std::string type;
  std::string description;
  Json options;

  /// Returns whether Airtable computes the field. It then changes without its record counting as
  /// changed.
  bool isComputed() const;
  bool isLookup() const { return type == "multipleLookupValues"; }

  /// These return the type and options of the field's values, which for a computed field are those
  /// of its result.
  std::string valueType() const;
  const Json& valueOptions() const;

  CellKind kind() const;
  Strings choices() const;
  std::string linkedTable() const { return textMember(options, "linkedTableId"); }
  bool linksToOne() const { return member(options, "prefersSingleRecordLink") == true; }
};

struct BaseTable {
  std::string id;
  std::string name;
  std::string description;
  std::string primary_field;
  std::vector<BaseField> fields;
};

struct BaseSchema {
  std::vector<BaseTable> tables;
};

/// Reads the answer of /meta/bases/BASE/tables.
Result<BaseSchema> parseBaseSchema(const Json& answer);

/// Returns the table or field that has this id, or null.
template <typename Item>
const Item* withId(const std::vector<Item>& items, std::string_view id) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Item& item) { return item.id == id; });
  return found == items.end() ? nullptr : &*found;
}

}  // namespace postern
