#include "db/postgres/statement.h"

#include <array>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "base/crypto.h"

namespace postern {
namespace {

// The OIDs of bigint, smallint, integer and numeric. A sum of integers is a numeric.
constexpr std::array<Oid, 4> kIntegerTypes{20, 21, 23, 1700};
constexpr size_t kUsualCellBytes = 16;

std::string arrayItem(std::string_view item) {
  std::string text = "\"";
  for (const char c : item) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text + '"';
}

std::string_view errorField(const PGresult* failure, int field) {
  const char* text = PQresultErrorField(failure, field);
  return text == nullptr ? "" : text;
}

// Returns whether the statement may succeed later. An empty SQLSTATE is a failure inside libpq.
bool isTransient(std::string_view state) {
  // These mean a lost connection, a conflict with another transaction, a lack of resources, or a
  // shutdown.
  return contains(std::array{"", "08", "40", "53", "57", "72"}, state.substr(0, 2)) ||
         contains(std::array{"25P03", "25P04", "55006", "55P03", "58030", "HV00N"}, state);
}

std::string_view lastingCause(std::string_view state) {
  if (state == "XX001" || state == "XX002") return "The database is damaged.";
  if (state == "25006")
    return "The database is read-only, or one of its functions tries to write during a read.";
  if (state == "42501") return "The database has not granted Postern a right that this needs.";
  if (state == "42883" || state == "58P01")
    return "The database needs a function or an extension that it lacks.";
  if (state == "42704") return "The database needs a setting, type or collation that it lacks.";
  if (state == "42P17") return "A policy or rule of the database refers to itself without end.";
  if (state.starts_with("42") || state == "3F000")
    return "One of the database's functions names something that is not there.";
  if (state == "55000")
    return "Something in the database is not ready, such as a materialized view never refreshed.";
  if (state.starts_with("P0")) return "One of the database's own functions raised an error.";
  return "The database failed on one of its own values, views, policies or functions.";
}

// `is_in_function` says that the statement which failed is the database's own, and not Postern's.
Error errorOfState(std::string_view state, bool reads_records, bool is_in_function) {
  if (reads_records) {
    if (state == "57014") return {Code::Timeout};
    if (state == "42501")
      return {Code::NotAllowed, "The database does not let this person read that. Tell its owner."};
    const bool is_of_schema =
        (state.starts_with("42") || state == "3F000") && state != "42704" && state != "42P17";
    if (is_of_schema && !is_in_function) return sourceChanged("").value();
    if (state == "53400" || (state.starts_with("54") && !is_in_function)) {
      return {Code::OverLimit, "The request is too complex. Use fewer fields or a flatter filter."};
    }
    if (state.starts_with("22")) {
      return {Code::InvalidArgument,
              "The database refused a value. Check the values in where against their fields' "
              "types; if they are right, tell its owner."};
    }
  }
  if (isTransient(state))
    return {Code::Unavailable, "The database cannot answer. Try again later."};
  return sourceFault(lastingCause(state), "").value();
}

}  // namespace

std::optional<std::string_view> PgResult::cell(size_t row, size_t column) const {
  const Extent& extent = cells_.at(row * columns() + column);
  if (extent.length < 0) return {};
  return std::string_view(bytes_).substr(extent.start, extent.length);
}

std::vector<Strings> PgResult::texts() const {
  std::vector<Strings> rows(size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column = 0; column < columns(); ++column)
      rows[row].emplace_back(cell(row, column).value_or(""));
  }
  return rows;
}

void PgResult::add(PGresult* part, size_t most_bytes) {
  const int width = PQnfields(part);
  is_integer_.reserve(size_t(width));
  for (int column = int(columns()); column < width; ++column)
    is_integer_.push_back(contains(kIntegerTypes, PQftype(part, column)));
  if (PQresultStatus(part) != PGRES_SINGLE_TUPLE)
    changed_ = parseInteger(PQcmdTuples(part)).value_or(0);
  if (cells_.empty() && most_bytes > 0) {
    cells_.reserve(size_t(width) * size_t(PQntuples(part)));
    bytes_.reserve(cells_.capacity() * kUsualCellBytes);
  }
  for (int row = 0; row < PQntuples(part); ++row) {
    is_cut_ = is_full_;
    if (is_cut_) return;
    is_full_ = most_bytes > 0 && bytes_.size() > most_bytes;
    for (int column = 0; column < width; ++column) {
      const int length = PQgetlength(part, row, column);
      const bool is_null = length == 0 && PQgetisnull(part, row, column) != 0;
      cells_.push_back({bytes_.size(), is_null ? -1 : length});
      bytes_.append(PQgetvalue(part, row, column), length);
    }
  }
}

std::string pgText(const Value& value) {
  return std::visit(
      Overloaded{[](Null) { return std::string(); }, [](const std::string& text) { return text; },
                 [](const Blob& blob) { return "\\x" + hex(blob.bytes); },
                 [](auto number) { return fmt::to_string(number); }},
      value);
}

std::string pgArray(const Strings& items) {
  std::string text = "{";
  for (const std::string& item : items) text += (text.size() == 1 ? "" : ",") + arrayItem(item);
  return text + '}';
}

std::string arrayLiteral(const Json& list, bool holds_json) {
  Strings items;
  for (const Json& item : list) {
    if (item.is_null() || (item.is_array() && !holds_json)) {
      items.push_back(item.is_null() ? "NULL" : arrayLiteral(item, false));
    } else {
      const bool is_text = item.is_string() && !holds_json;
      items.push_back(arrayItem(is_text ? item.get<std::string>() : toJson(item)));
    }
  }
  return "{" + join(items, ",") + "}";
}

bool isPgText(std::string_view text) {
  return text.find('\0') == std::string_view::npos && isUtf8(text);
}

PgFault pgFault(const PGresult* failure) {
  const auto text = [&](int field) { return std::string(errorField(failure, field)); };
  return {text(PG_DIAG_SQLSTATE), text(PG_DIAG_TABLE_NAME), text(PG_DIAG_COLUMN_NAME),
          text(PG_DIAG_CONSTRAINT_NAME), text(PG_DIAG_MESSAGE_PRIMARY)};
}

Error pgError(const PGresult* failure, const PgStatement& statement) {
  const std::string_view state = errorField(failure, PG_DIAG_SQLSTATE);
  const bool is_in_function = !errorField(failure, PG_DIAG_CONTEXT).empty();
  Error error = errorOfState(state, statement.reads_records, is_in_function);
  // Errors of these classes quote no record, unless a function raised them. They are about the
  // connection, the server or the schema.
  const bool quotes_nothing =
      contains(std::array{"", "08", "0A", "25", "3F", "42", "53", "55", "57"},
               state.substr(0, 2)) &&
      !is_in_function;
  std::string_view words = errorField(failure, PG_DIAG_MESSAGE_PRIMARY);
  if (words.empty()) words = trim(PQresultErrorMessage(failure));
  if (statement.reads_records && !quotes_nothing)
    words = errorField(failure, PG_DIAG_SOURCE_FUNCTION);
  error.detail = state.empty() ? std::string(words) : fmt::format("{}, SQLSTATE {}", words, state);
  return error;
}

}  // namespace postern
