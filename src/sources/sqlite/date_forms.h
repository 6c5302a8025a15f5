#pragma once

#include <map>

#include "db/sqlite/connection.h"
#include "query/catalog/catalog.h"
#include "query/catalog/instant.h"

namespace postern {

/// Gives a date or a time the form that its column already has, since an application that keeps
/// numbers there cannot compare them with text. It looks at each column once.
class DateForms {
 public:
  explicit DateForms(SqliteConnection& connection) : connection_(connection) {}

  /// Text stays as it is, unless the column mostly holds numbers.
  Result<Value> stored(const Entity& table, const Field& field, const Value& value,
                       const TimeZone& zone);

 private:
  struct Form {
    enum class Kind { Unknown, Text, Count, JulianDay, Digits };

    Kind kind = Kind::Unknown;
    TimeUnit unit = TimeUnit::Seconds;
  };

  Result<Form> formOf(const Entity& table, const Field& field);

  SqliteConnection& connection_;
  std::map<const Field*, Form> forms_;
};

}  // namespace postern
