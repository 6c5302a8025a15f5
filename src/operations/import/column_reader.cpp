#include "operations/import/column_reader.h"

#include <cmath>

#include "base/crypto.h"
#include "query/catalog/decimal.h"
#include "query/catalog/wire_value.h"

namespace postern {
namespace {

const std::string& spelled(const std::string& number) { return number; }
const std::string& spelled(const WrittenDate& date) { return date.iso; }

}  // namespace

ColumnReader::ColumnReader(Field field, const Setting& setting)
    : field_(std::move(field)),
      setting_(setting),
      convention_(field_.isTemporal() ? setting.dates : setting.numbers) {}

Result<Value> ColumnReader::read(const std::string& text, int64_t line) {
  if (text.empty()) return Value();
  if (contains(text, '\0'))
    return fail(Code::InvalidArgument, "{} holds a NUL character. Take it out.", inQuotes(text));
  if (field_.type != Type::Text && field_.type != Type::Any && meansNothing(text)) {
    remarks_.insert(fmt::format("Took {} for an empty cell.", inQuotes(text)));
    return Value();
  }
  if (field_.isNumeric()) return readNumber(text, line);
  return field_.isTemporal() ? readMoment(text, line) : readOther(text);
}

bool ColumnReader::learnFrom(const std::string& text, int64_t line) {
  ColumnReader trial(field_, setting_);
  (void)trial.read(text, line);
  convention_ = trial.convention_;
  convention_line_ = line;
  return convention_ != Convention::Unknown;
}

// Where commas separate cells, "1,500" in a field without three places is not one and a half.
bool ColumnReader::assumeConvention(const std::string& text) {
  const bool is_coarse = field_.type == Type::Integer ||
                         (field_.type == Type::Decimal && field_.scale >= 0 && field_.scale < 3);
  if (!is_coarse || setting_.separator != ',' || !contains(text, ',')) return false;
  remarks_.insert("Took the commas for thousands separators. If not, give --decimal comma.");
  convention_ = Convention::First;
  convention_line_ = -1;
  return true;
}

template <typename Reading>
Result<Reading> ColumnReader::choose(const std::string& text, int64_t line,
                                     std::optional<Reading> first, std::optional<Reading> second) {
  if (!first && !second) return misfit(text);
  if (first && first == second) return std::move(*first);
  // An assumption about commas says nothing of points.
  if (first && second &&
      (convention_ == Convention::Unknown || (convention_line_ < 0 && !contains(text, ',')))) {
    return fail(Code::Conflict,
                "{} could be {} or {}, and nothing else in the column says which. Give {} or {}.",
                inQuotes(text), spelled(*first), spelled(*second), flagFor(Convention::First),
                flagFor(Convention::Second));
  }
  if (convention_ == Convention::Unknown) {
    convention_ = first ? Convention::First : Convention::Second;
    convention_line_ = line;
  }
  if (auto& chosen = convention_ == Convention::First ? first : second) return std::move(*chosen);
  return fail(
      Code::InvalidArgument, "{} is written {}, but {} {}. Write the whole column one way.",
      inQuotes(text), conventionName(first ? Convention::First : Convention::Second),
      convention_line_ > 0 ? fmt::format("line {} is written", convention_line_) : "you gave",
      convention_line_ > 0 ? std::string(conventionName(convention_)) : flagFor(convention_));
}

Result<Value> ColumnReader::readNumber(const std::string& text, int64_t line) {
  const auto number = splitNumber(text);
  if (!number) return misfit(text);
  if (currency_.empty()) {
    currency_ = number->currency;
    currency_line_ = line;
  } else if (!number->currency.empty() && !equalsIgnoringCase(number->currency, currency_)) {
    return fail(Code::InvalidArgument,
                "{} is in {}, but line {} is in {}. Only the numbers are kept, so put the whole "
                "column in one currency.",
                inQuotes(text), number->currency, currency_line_, currency_);
  }
  ASSIGN_OR_RETURN(std::string digits,
                   choose(text, line, plainNumber(*number, '.'), plainNumber(*number, ',')));
  return storedNumber(text, std::move(digits));
}

Result<Value> ColumnReader::storedNumber(const std::string& text, std::string digits) {
  constexpr size_t kLongestShownInFull = 11;
  const size_t point = std::min(digits.find('.'), digits.size());
  const size_t last = digits.find_last_not_of('0');
  const size_t places = point < digits.size() ? last - point : 0;
  if (field_.type == Type::Integer) {
    if (point > kLongestShownInFull && lowerAscii(text).find("e+") != std::string::npos) {
      return fail(Code::InvalidArgument,
                  "{} has been shortened by a spreadsheet. Export it again with all its digits.",
                  inQuotes(text));
    }
    const auto whole = parseInteger(std::string_view(digits).substr(0, point));
    if (!whole || places > 0) return misfit(text);
    return Value(*whole);
  }
  const bool rounds = field_.scale >= 0 && places > size_t(field_.scale);
  if (rounds) remarks_.insert(fmt::format("Rounded to {}.", counted(field_.scale, "place")));
  if (setting_.loading->takesExactNumbers()) return Value(std::move(digits));
  const Value value = numberFromText(digits);
  if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real))
    return misfit(text);
  return rounds ? numberFromText(formatDecimal(viewOf(value), field_.scale)) : value;
}

Result<Value> ColumnReader::readMoment(const std::string& text, int64_t line) {
  constexpr size_t kDateLetters = 10;
  auto day_first = readDate(text, true, setting_.this_year);
  auto month_first =
      day_first && day_first->iso == text ? day_first : readDate(text, false, setting_.this_year);
  ASSIGN_OR_RETURN(WrittenDate date,
                   choose(text, line, std::move(day_first), std::move(month_first)));
  if (date.is_serial) remarks_.insert("Took numbers for a spreadsheet's days since 1900.");
  if (date.has_short_year) {
    remarks_.insert(fmt::format("Took the last number for a year from {} to {}.",
                                setting_.this_year - 89, setting_.this_year + 10));
  }
  if (field_.type == Type::Date) return Value(date.iso.substr(0, kDateLetters));
  return Value(std::move(date.iso));
}

Result<Value> ColumnReader::readOther(const std::string& text) const {
  switch (field_.type) {
    case Type::Boolean:
      if (const auto flag = readFlag(text)) return Value(int64_t{*flag});
      return misfit(text);
    case Type::Array:
      return readList(text);
    case Type::Document:
      if (Json::accept(text)) return Value(text);
      return misfit(text);
    case Type::Blob:
      if (auto bytes = decodeBase64(text)) return Value(Blob{std::move(*bytes)});
      return misfit(text);
    case Type::Uuid:
      if (auto uuid = valueFromJson(text, field_)) return uuid;
      return misfit(text);
    case Type::Any:  // It becomes a number only if that loses nothing, so "007" stays text.
      if (isNumberText(text) && loadedText(numberFromText(text)) == text)
        return numberFromText(text);
      return Value(text);
    default:
      break;
  }
  if (field_.choices.empty() || contains(field_.choices, text)) return Value(text);
  for (const std::string& choice : field_.choices) {
    if (foldCase(choice) == foldCase(text)) return Value(choice);
  }
  return misfit(text);
}

Result<Value> ColumnReader::readList(const std::string& text) const {
  if (text.starts_with('{')) return Value(text);  // It is already an array's text.
  if (text.starts_with('[')) {
    const auto list = parseJson(text);
    if (!list) return misfit(text);
    return Value(setting_.loading->arrayValue(*list, field_.native.starts_with("json")));
  }
  Strings items;
  for (const std::string& item : split(text, contains(text, ';') ? ';' : ','))
    items.emplace_back(trim(item));
  return Value(setting_.loading->arrayValue(items, false));
}

Failure ColumnReader::misfit(const std::string& text) const {
  static const std::map<Type, std::string> forms{
      {Type::Integer, "a whole number of at most 18 digits"},
      {Type::Real, "a number, such as 12.5"},
      {Type::Decimal, "a number, such as 1234.50"},
      {Type::Boolean, "yes or no"},
      {Type::Date, "a date, such as 2024-03-31"},
      {Type::DateTime, "a date or time, such as 2024-03-31 18:00"},
      {Type::Uuid, "a UUID"},
      {Type::Blob, "bytes in base64"},
      {Type::Document, "JSON"},
      {Type::Array, R"(a list, such as ["a", "b"])"}};
  return fail(Code::InvalidArgument, "{} is not {}. Correct it, or empty the cell.", inQuotes(text),
              forms.contains(field_.type) ? forms.at(field_.type)
                                          : "one of: " + join(field_.choices, ", "));
}

std::string_view ColumnReader::conventionName(Convention convention) const {
  if (field_.isTemporal()) return convention == Convention::First ? "day first" : "month first";
  return convention == Convention::First ? "for a decimal point" : "for a decimal comma";
}

std::string ColumnReader::flagFor(Convention convention) const {
  if (field_.isTemporal())
    return convention == Convention::First ? "--dates day-first" : "--dates month-first";
  return convention == Convention::First ? "--decimal point" : "--decimal comma";
}

}  // namespace postern
