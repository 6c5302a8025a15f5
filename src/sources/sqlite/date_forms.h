#pragma once

#include <map>

#include "db/sqlite/connection.h"
#include "query/catalog/catalog.h"
#include "query/catalog/instant.h"

namespace postern {

/// Notes in each table's fields what shows the zone of its times: Field::default_zone and
/// Field::is_as_written.
Status findSqliteTimeEvidence(SqliteConnection& connection, Catalog& catalog);

/// Gives a date or a time the form that its column already has, since an application that keeps
/// numbers there cannot compare them with text. It looks at each column once.
class DateForms {
 public:
  explicit DateForms(SqliteConnection& connection) : connection_(connection) {}

  /// Returns the value to store for a time that a person in `zone` gave. Text stays as it is,
  /// unless the column mostly holds numbers or is in another zone.
  Result<Value> stored(const Entity& table, const Field& field, const Value& value,
                       const TimeZone& zone);

 private:
  struct Form {
    enum class Kind { Unknown, Text, TextWithOffset, Count, JulianDay, Digits };

    Kind kind = Kind::Unknown;
    TimeUnit unit = TimeUnit::Seconds;
    char separator = ' ';  ///< What stands between date and time in text.
  };

  Result<Form> formOf(const Entity& table, const Field& field);

  SqliteConnection& connection_;
  std::map<const Field*, Form> forms_;
};

}  // namespace postern
