#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/value.h"

struct pg_result;

namespace postern {

struct PgStatement {
  std::string text;
  /// An integer is sent as a bigint. Any other value takes the type that its place gives it.
  std::vector<Value> parameters;
  /// It reads people's records, which an error's words may quote, so those are not even logged.
  bool reads_records = false;
  /// If not 0: past this many bytes, one more row is kept and the rest are dropped.
  size_t most_bytes = 0;
};

/// The rows of one statement, in PostgreSQL's text forms.
class PgResult {
 public:
  size_t size() const { return is_integer_.empty() ? 0 : cells_.size() / is_integer_.size(); }
  size_t bytes() const { return bytes_.size(); }
  size_t columns() const { return is_integer_.size(); }

  /// Nothing for a null.
  std::optional<std::string_view> cell(size_t row, size_t column) const;

  /// Every row, with a null as empty text.
  std::vector<Strings> texts() const;

  bool isInteger(size_t column) const { return is_integer_[column]; }
  int64_t changed() const { return changed_; }  ///< By an INSERT, UPDATE or DELETE.
  bool isCut() const { return is_cut_; }        ///< Rows were dropped; see most_bytes.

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

/// A value as the text of a parameter. It must not be null.
std::string pgText(const Value& value);

/// The text of a parameter that is an array of these.
std::string pgArray(const Strings& items);

/// Whether PostgreSQL's text can hold it: UTF-8, without NUL.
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

/// What a failed statement means for whoever asked. The server's words are never in the message.
Error pgError(const pg_result* failure, const PgStatement& statement);

}  // namespace postern
