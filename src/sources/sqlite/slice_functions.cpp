#include <algorithm>
#include <memory>

#include "sources/sqlite/functions.h"

namespace postern {
namespace {

using OpenValue = std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)>;

// Opens the value that a table, a column and a row id name. Returns null if the blob API cannot
// open it, as in a row that is older than its column.
OpenValue openValue(sqlite3_context* context, sqlite3_value** arguments) {
  const std::string table(argumentText(arguments[0]));
  const std::string column(argumentText(arguments[1]));
  sqlite3_blob* value = nullptr;
  sqlite3_blob_open(sqlite3_context_db_handle(context), "main", table.c_str(), column.c_str(),
                    sqlite3_value_int64(arguments[2]), 0, &value);
  return {value, sqlite3_blob_close};
}

size_t sizeArgument(sqlite3_value* argument, size_t most) {
  return std::min(size_t(sqlite3_value_int64(argument)), most);
}

void sqlStoredSize(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (const OpenValue value = openValue(context, arguments))
    sqlite3_result_int(context, sqlite3_blob_bytes(value.get()));
}

void sqlStoredSlice(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const OpenValue value = openValue(context, arguments);
  if (!value) return;
  const auto size = size_t(sqlite3_blob_bytes(value.get()));
  const size_t start = sizeArgument(arguments[4], size);
  std::string slice(sizeArgument(arguments[5], size - start), '\0');
  const int outcome = sqlite3_blob_read(value.get(), slice.data(), int(slice.size()), int(start));
  if (outcome != SQLITE_OK) return sqlite3_result_error_code(context, outcome);
  sqlite3_value_int(arguments[3]) != 0 ? resultText(context, slice) : resultBlob(context, slice);
}

// Returns the bytes of a text or a BLOB, and nothing for a number or a null.
std::optional<std::string_view> loadedBytes(sqlite3_value* argument) {
  if (sqlite3_value_type(argument) == SQLITE_TEXT) return argumentText(argument);
  if (sqlite3_value_type(argument) != SQLITE_BLOB) return {};
  const auto* start = static_cast<const char*>(sqlite3_value_blob(argument));
  return std::string_view(start, size_t(sqlite3_value_bytes(argument)));
}

void sqlSize(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (const auto bytes = loadedBytes(arguments[0]))
    sqlite3_result_int64(context, int64_t(bytes->size()));
}

void sqlSlice(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const bool is_text = sqlite3_value_type(arguments[0]) == SQLITE_TEXT;
  const auto bytes = loadedBytes(arguments[0]);
  if (!bytes) return sqlite3_result_value(context, arguments[0]);
  const std::string_view slice = bytes->substr(sizeArgument(arguments[1], bytes->size()),
                                               sizeArgument(arguments[2], bytes->size()));
  is_text ? resultText(context, slice) : resultBlob(context, slice);
}

}  // namespace

void defineSliceFunctions(SqliteConnection& connection) {
  defineSqlFunction(connection, "postern_stored_size", 4, sqlStoredSize);
  defineSqlFunction(connection, "postern_stored_slice", 6, sqlStoredSlice);
  defineSqlFunction(connection, "postern_size", 1, sqlSize);
  defineSqlFunction(connection, "postern_slice", 3, sqlSlice);
}

}  // namespace postern
