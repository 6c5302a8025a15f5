#include "query/catalog/wire_value.h"

#include <cmath>

#include <fmt/format.h>

#include "base/crypto.h"
#include "query/catalog/decimal.h"
#include "query/catalog/instant.h"

namespace postern {
namespace {

constexpr int64_t kLargestExactInteger = int64_t{1} << 53;

std::optional<Value> jsonNumber(const Json& json) {
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number_float()) return json.get<double>();
  return {};
}

std::optional<Value> convertNumber(const Json& json, const std::string& text, Type type) {
  if (type == Type::Integer) {
    if (const auto integer = parseInteger(text)) return *integer;
    return jsonNumber(json);
  }
  if (text == "Infinity" || text == "-Infinity") return text[0] == '-' ? -HUGE_VAL : HUGE_VAL;
  if (!isNumberText(text)) return {};
  return type == Type::Decimal ? Value(text) : numberFromText(text);
}

bool isUuid(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isxdigit(c); }, '0');
  return text == "00000000-0000-0000-0000-000000000000";
}

std::optional<Value> convertScalar(const Json& json, Type type) {
  if (type == Type::Integer && json.type() == Json::value_t::number_integer)
    return jsonNumber(json);
  const std::string text = json.is_string() ? json.get<std::string>() : toJson(json);
  switch (type) {
    case Type::Integer:
    case Type::Real:
    case Type::Decimal:
      return convertNumber(json, text, type);
    case Type::Text:
    case Type::Document:
    case Type::Array:
      return text;
    case Type::Uuid:
      return isUuid(text) ? std::optional<Value>(lowerAscii(text)) : std::nullopt;
    case Type::Boolean:
      if (text == "true" || text == "1") return int64_t{1};
      if (text == "false" || text == "0") return int64_t{0};
      return {};
    case Type::Date:
    case Type::DateTime: {
      // A small number is far more likely a year than a moment in 1970.
      if (json.is_number() && std::abs(json.get<double>()) < 10'000) return {};
      Value value = jsonNumber(json).value_or(text);
      return instantOf(viewOf(value)) ? std::optional(std::move(value)) : std::nullopt;
    }
    case Type::Blob:
    case Type::Any:
      if (json.is_boolean()) return int64_t{json.get<bool>()};
      return jsonNumber(json).value_or(text);
  }
  return {};
}

std::string_view expectedForm(Type type) {
  switch (type) {
    case Type::Integer:
      return "a whole number";
    case Type::Real:
    case Type::Decimal:
      return "a number, such as 12.50";
    case Type::Boolean:
      return "true or false";
    case Type::Date:
      return "a date, such as \"2024-03-31\"";
    case Type::DateTime:
      return R"(a date or time, such as "2024-03-31" or "2024-03-31T18:00:00")";
    case Type::Uuid:
      return "a UUID";
    case Type::Blob:
      return R"(bytes, as {"base64": "..."})";
    default:
      return "text or a number";
  }
}

void appendQuoted(std::string& out, std::string_view plain) {
  out.append("\"").append(plain).append("\"");
}

void appendNumber(std::string& out, const Cell& cell, const Field& field) {
  const auto* real = std::get_if<double>(&cell);
  if (real != nullptr && !std::isfinite(*real)) {
    return appendQuoted(out, std::isnan(*real) ? "NaN" : *real > 0 ? "Infinity" : "-Infinity");
  }
  if (field.type == Type::Decimal) return appendQuoted(out, formatDecimal(cell, field.scale));
  if (real != nullptr) {
    fmt::format_to(std::back_inserter(out), "{}", *real);
    return;
  }
  const int64_t integer = std::get<int64_t>(cell);
  if (field.type == Type::Boolean && (integer == 0 || integer == 1)) {
    out += integer == 1 ? "true" : "false";
  } else if (integer > kLargestExactInteger || integer < -kLargestExactInteger) {
    appendQuoted(out, fmt::format_int(integer).c_str());
  } else {
    const fmt::format_int digits(integer);
    out.append(digits.data(), digits.size());
  }
}

}  // namespace

bool isBytesJson(const Json& json) { return member(json, "base64").is_string(); }

Result<Value> valueFromJson(const Json& json, const Field& field) {
  std::optional<Value> value;
  if (isBytesJson(json)) {
    if (auto bytes = decodeBase64(textMember(json, "base64"))) {
      value = json.contains("text") ? Value(std::move(*bytes)) : Value(Blob{std::move(*bytes)});
    }
    if (field.type != Type::Blob && field.type != Type::Any && field.type != Type::Text)
      value.reset();
  } else if (json.is_primitive() && !json.is_null()) {
    value = convertScalar(json, field.type);
  }
  if (const auto* text = value ? std::get_if<std::string>(&*value) : nullptr;
      !field.choices.empty() && (text == nullptr || !contains(field.choices, *text))) {
    return fail(Code::InvalidArgument, "{} takes one of: {}.", field.name,
                join(field.choices, ", "));
  }
  if (value) return std::move(*value);
  return fail(Code::InvalidArgument, "{} takes {}.", field.name, expectedForm(field.type));
}

void appendCellJson(std::string& out, const Cell& cell, const Field& field) {
  if (std::holds_alternative<Null>(cell)) {
    out += "null";
  } else if (const auto* blob = std::get_if<BlobView>(&cell)) {
    out.append(R"({"base64":")").append(base64(blob->bytes)).append("\"}");
  } else if (const auto* text = std::get_if<std::string_view>(&cell); text == nullptr) {
    appendNumber(out, cell, field);
  } else if (const auto moment = field.shown_zone ? momentOf(cell) : std::nullopt;
             moment && moment->kind == Moment::Kind::Local) {
    appendQuoted(out, formatInZone(moment->withOffsetOf(field.stored_zone), *field.shown_zone));
  } else if (field.isStructured() && trim(*text) == "null") {
    out += R"({"$json":null})";
  } else if (isUtf8(*text)) {
    if (!field.isStructured() || !appendExactJson(out, *text)) appendJsonString(out, *text);
  } else {
    out.append(R"({"base64":")").append(base64(*text)).append(R"(","text":)");
    appendJsonString(out, repairUtf8(*text));
    out += '}';
  }
}

}  // namespace postern
