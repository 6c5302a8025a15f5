#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "base/value.h"

struct pg_result;

namespace postern {

struct PgStatement {
  std::string text;
  /// An integer is sent as a bigint. Any other value takes the type that its place gives it.
  std::vector<Value> parameters;
  /// The statement reads people's records. An error may quote them, so its text is not even logged.
  bool reads_records = false;
  /// Once the result has this many bytes, one more row is kept and the rest are dropped. Zero is no
  /// limit.
  size_t most_bytes = 0;
};

/// The rows of one statement, in PostgreSQL's text forms.
class PgResult {
 public:
  size_t size() const { return is_integer_.empty() ? 0 : cells_.size() / is_integer_.size(); }
  size_t bytes() const { return bytes_.size(); }
  size_t columns() const { return is_integer_.size(); }

  /// Returns nothing for a null.
  std::optional<std::string_view> cell(size_t row, size_t column) const;

  /// Returns every row, with a null as the empty string.
  std::vector<Strings> texts() const;

  bool isInteger(size_t column) const { return is_integer_[column]; }
  int64_t changed() const { return changed_; }  ///< The rows that a write changed.
  bool isCut() const { return is_cut_; }        ///< Whether most_bytes dropped any rows.

  /// Copies in what libpq has received.
  void add(pg_result* part, size_t most_bytes);

 private:
  struct Extent {
    size_t start;
    int length;  // Negative for a null.
  };

  std::string bytes_;
  std::vector<Extent> cells_;
  std::vector<bool> is_integer_;
  int64_t changed_ = 0;
  bool is_full_ = false;
  bool is_cut_ = false;
};

/// Reads the cells of one row from left to right, as into the members of a struct.
class PgCells {
 public:
  PgCells(const PgResult& result, size_t row) : result_(result), row_(row) {}

  /// Returns the next cell, with a null as the empty string.
  std::string text() { return std::string(result_.cell(row_, column_++).value_or("")); }
  bool flag() { return text() == "t"; }

 private:
  const PgResult& result_;
  const size_t row_;
  size_t column_ = 0;
};

/// Returns a value as the text of a parameter. A null gives the empty string.
std::string pgText(const Value& value);

/// Returns the text of an array parameter that has these items.
std::string pgArray(const Strings& items);

/// Returns a JSON list as the text of an array. An inner list is a dimension, unless the array
/// holds JSON.
std::string arrayLiteral(const Json& list, bool holds_json);

/// Returns whether PostgreSQL can hold this text, which must be UTF-8 without NUL.
bool isPgText(std::string_view text);

/// The server's own account of a failure. Its words may quote records.
struct PgFault {
  std::string state;
  std::string table;
  std::string column;
  std::string constraint;
  std::string words;
};
PgFault pgFault(const pg_result* failure);

/// Returns the error for whoever made the call. The server's own text is never in its message.
Error pgError(const pg_result* failure, const PgStatement& statement);

}  // namespace postern
