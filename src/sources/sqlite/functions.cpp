#include "sources/sqlite/functions.h"

#include <array>
#include <cmath>
#include <cstring>

#include "base/crypto.h"
#include "base/json.h"
#include "base/text.h"
#include "query/catalog/catalog.h"
#include "query/catalog/decimal.h"

namespace postern {
namespace {

constexpr int kExtraPlacesOfMean = 4;
// Past these, the digits of a sum are only what binary fractions add to decimal ones.
constexpr int kMostPlacesBeyondScale = 6;
constexpr int kPlacesForDouble = 25;

void resultNumber(sqlite3_context* context, std::string_view digits) {
  const Value number = numberFromText(digits);
  if (const auto* integer = std::get_if<int64_t>(&number))
    return sqlite3_result_int64(context, *integer);
  sqlite3_result_double(context, std::get<double>(number));
}

// A number as it is, or the number that text spells; otherwise null.
Value numberIn(sqlite3_value* argument) {
  const Cell cell = argumentCell(argument);
  const auto* text = std::get_if<std::string_view>(&cell);
  if (text == nullptr) return copyOf(cell);
  return isNumberText(*text) ? numberFromText(*text) : Value();
}

void sqlFlag(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const int type = sqlite3_value_type(arguments[0]);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
    return sqlite3_result_int(context, int(sqlite3_value_double(arguments[0]) != 0));
  }
  const std::string word = type == SQLITE_TEXT ? lowerAscii(argumentText(arguments[0])) : "";
  if (contains(std::array{"true", "t", "yes", "y", "on", "1"}, word))
    return sqlite3_result_int(context, 1);
  if (contains(std::array{"false", "f", "no", "n", "off", "0"}, word))
    return sqlite3_result_int(context, 0);
  sqlite3_result_value(context, arguments[0]);
}

void sqlRound(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const Value number = numberIn(arguments[0]);
  const auto* real = std::get_if<double>(&number);
  if (std::holds_alternative<Null>(number) || (real != nullptr && !std::isfinite(*real))) {
    return sqlite3_result_value(context, arguments[0]);
  }
  resultNumber(context, formatDecimal(viewOf(number), sqlite3_value_int(arguments[1])));
}

void sqlNumber(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const Cell cell = argumentCell(arguments[0]);
  const auto* text = std::get_if<std::string_view>(&cell);
  if (text == nullptr) {
    if (!std::holds_alternative<Null>(cell)) sqlite3_result_value(context, arguments[0]);
  } else if (sqlite3_value_int(arguments[1]) != 0 && isNumberText(*text)) {
    resultNumber(context, *text);
  }
}

void sqlContains(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const int type = sqlite3_value_type(arguments[0]);
  if (type == SQLITE_NULL || type == SQLITE_BLOB) return;
  const std::string text = foldCase(argumentText(arguments[0]));
  const std::string_view part = argumentText(arguments[1]);
  // memmem is linear, and no deadline can interrupt this call.
  sqlite3_result_int(context, int(part.empty() || memmem(text.data(), text.size(), part.data(),
                                                         part.size()) != nullptr));
}

void sqlFold(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  resultText(context, foldCase(argumentText(arguments[0])));
}

std::vector<const Json*> spreadLists(const std::vector<const Json*>& values) {
  std::vector<const Json*> items;
  for (const Json* value : values) {
    if (!value->is_array()) items.push_back(value);
    for (size_t i = 0; value->is_array() && i < value->size(); ++i) items.push_back(&(*value)[i]);
  }
  return items;
}

// What is no JSON is shown as a string, and so it is read as one.
Json documentIn(sqlite3_value* argument) {
  const std::string_view text = argumentText(argument);
  return parseJson(text).value_or(Json(text));
}

// A list on the way stands for each of its items.
std::vector<const Json*> valuesAt(const Json& document, sqlite3_value* path) {
  std::vector<const Json*> values{&document};
  for (const Json& key : Json::parse(argumentText(path))) {
    for (const Json* holder : spreadLists(std::exchange(values, {}))) {
      const auto found = holder->find(key.get_ref<const std::string&>());
      if (found != holder->end()) values.push_back(&*found);
    }
  }
  return values;
}

void sqlJsonAt(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  const Json document = documentIn(arguments[0]);
  const std::vector<const Json*> values = valuesAt(document, arguments[1]);
  Strings texts;
  for (const Json* value : sqlite3_value_int(arguments[2]) != 0 ? spreadLists(values) : values)
    texts.push_back(toJson(*value));
  resultText(context, toJson(texts));
}

void sqlJsonValue(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  const Json document = documentIn(arguments[0]);
  Json found;
  for (const Json* value : valuesAt(document, arguments[1])) found.push_back(*value);
  const Json& value = found.size() == 1 ? found[0] : found;
  if (value.is_string()) return resultText(context, value.get_ref<const std::string&>());
  if (value.is_number()) return resultNumber(context, toJson(value));
  if (!value.is_null()) resultBlob(context, toJson(value));
}

void sqlJsonText(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const int type = sqlite3_value_type(arguments[0]);
  if (type == SQLITE_TEXT) return resultText(context, toJson(argumentText(arguments[0])));
  if (type != SQLITE_BLOB) return sqlite3_result_value(context, arguments[0]);
  const auto* json = static_cast<const char*>(sqlite3_value_blob(arguments[0]));
  resultText(context, {json, size_t(sqlite3_value_bytes(arguments[0]))});
}

void sqlMaskEmail(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  const std::string_view text = argumentText(arguments[0]);
  const size_t at = std::min(text.find('@'), text.size());
  const std::string_view domain = text.substr(std::min(at + 1, text.size()));
  const auto is_domain_letter = [](unsigned char c) {
    return std::isalnum(c) || c == '.' || c == '-';
  };
  if (domain.find('.') == std::string_view::npos || text.find(' ') != std::string_view::npos ||
      !std::all_of(domain.begin(), domain.end(), is_domain_letter)) {
    return resultText(context, "***");
  }
  const bool keeps_initial = at > 2 && std::isalnum((unsigned char)text[0]);
  resultText(context, fmt::format("{}***@{}", text.substr(0, keeps_initial ? 1 : 0), domain));
}

void sqlScramble(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const std::string kind = std::to_string(sqlite3_value_type(arguments[0]));
  resultText(context, hex(hmacSha256(kind + std::string(argumentText(arguments[1])),
                                     argumentText(arguments[0]))));
}

struct Total {
  DecimalSum finite;
  double infinite = 0;
  int scale = 0;  // Negative where the column declares none.
  bool is_decimal = false;
  bool is_whole = true;
};

void addToTotal(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const Value number = numberIn(arguments[0]);
  if (std::holds_alternative<Null>(number)) return;
  auto** slot = static_cast<Total**>(sqlite3_aggregate_context(context, sizeof(void*)));
  if (slot == nullptr) return sqlite3_result_error_nomem(context);
  if (*slot == nullptr) *slot = new Total;  // SQLite always calls finishTotal, which frees it.
  Total& total = **slot;
  const auto* real = std::get_if<double>(&number);
  total.scale = sqlite3_value_int(arguments[1]);
  total.is_decimal = sqlite3_value_int(arguments[2]) != 0;
  total.is_whole &= real == nullptr;
  if (real != nullptr && !std::isfinite(*real)) {
    total.infinite += *real;
  } else {
    total.finite.add(formatDecimal(viewOf(number), Field::kNoScale));
  }
}

// With the column's places, and those beyond them that SQLite has kept and that are not zero.
std::string sumDigits(const Total& total) {
  if (total.scale <= 0) return total.finite.total(total.finite.places());
  std::string digits = total.finite.total(total.scale + kMostPlacesBeyondScale);
  digits.resize(
      std::max(digits.find_last_not_of('0') + 1, digits.size() - size_t{kMostPlacesBeyondScale}));
  return digits;
}

std::string meanDigits(const Total& total) {
  return total.finite.mean((total.scale > 0 ? total.scale : total.finite.places()) +
                           (total.is_decimal ? kExtraPlacesOfMean : kPlacesForDouble));
}

template <bool kMean>
void finishTotal(sqlite3_context* context) {
  auto** slot = static_cast<Total**>(sqlite3_aggregate_context(context, 0));
  if (slot == nullptr) return;
  const std::unique_ptr<Total> total(*slot);
  if (std::isnan(total->infinite)) return resultText(context, "NaN");
  if (total->infinite != 0) return sqlite3_result_double(context, total->infinite);
  const std::string digits = kMean ? meanDigits(*total) : sumDigits(*total);
  const bool overflows = !kMean && total->is_whole && !parseInteger(digits);
  total->is_decimal || overflows ? resultText(context, digits) : resultNumber(context, digits);
}

}  // namespace

std::string_view argumentText(sqlite3_value* argument) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(argument));
  return {text, size_t(sqlite3_value_bytes(argument))};
}

Cell argumentCell(sqlite3_value* argument) {
  return sqlite3_value_type(argument) == SQLITE_BLOB ? Cell() : cellOf(argument);
}

// NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT
void resultText(sqlite3_context* context, std::string_view text) {
  sqlite3_result_text64(context, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT,
                        SQLITE_UTF8);
}

void resultBlob(sqlite3_context* context, std::string_view bytes) {
  sqlite3_result_blob64(context, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_TRANSIENT);
}
// NOLINTEND(performance-no-int-to-ptr)

void defineSqlFunction(SqliteConnection& connection, const char* name, int count,
                       SqliteCallback step, void (*finish)(sqlite3_context*)) {
  sqlite3_create_function(
      connection.handle(), name, count, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY,
      nullptr, finish == nullptr ? step : nullptr, finish == nullptr ? nullptr : step, finish);
}

void defineSqlFunctions(SqliteConnection& connection) {
  defineSqlFunction(connection, "postern_flag", 1, sqlFlag);
  defineSqlFunction(connection, "postern_round", 2, sqlRound);
  defineSqlFunction(connection, "postern_number", 2, sqlNumber);
  defineSqlFunction(connection, "postern_contains", 2, sqlContains);
  defineSqlFunction(connection, "postern_json_at", 3, sqlJsonAt);
  defineSqlFunction(connection, "postern_json_value", 2, sqlJsonValue);
  defineSqlFunction(connection, "postern_json_text", 1, sqlJsonText);
  defineSqlFunction(connection, "postern_fold", 1, sqlFold);
  defineSqlFunction(connection, "postern_mask_email", 1, sqlMaskEmail);
  defineSqlFunction(connection, "postern_scramble", 2, sqlScramble);
  defineSqlFunction(connection, "postern_sum", 3, addToTotal, finishTotal<false>);
  defineSqlFunction(connection, "postern_avg", 3, addToTotal, finishTotal<true>);
  defineTimeFunctions(connection);
  defineSliceFunctions(connection);
}

std::unique_ptr<SqliteConnection> emptyDatabase() {
  sqlite3* handle = nullptr;
  sqlite3_open(":memory:", &handle);
  auto empty = std::make_unique<SqliteConnection>(handle);
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  defineSqlFunctions(*empty);
  return empty;
}

}  // namespace postern
