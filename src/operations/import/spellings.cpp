#include "operations/import/spellings.h"

#include <array>
#include <cmath>
#include <memory>

#include <utf8proc.h>

#include "base/text.h"
#include "query/catalog/instant.h"

namespace postern {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kNowhere = std::string_view::npos;

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool isLetter(char c) { return std::isalpha((unsigned char)c) != 0; }
bool areDigits(std::string_view text) { return std::all_of(text.begin(), text.end(), isDigit); }
bool isPlainAscii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
}

bool isAmong(std::string_view word, std::string_view spaced_words) {
  return !contains(word, ' ') && spaced_words.find(" " + std::string(word) + " ") != kNowhere;
}

int smallNumber(std::string_view digits) {
  int number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return number;
}

// Replaces full-width forms, and typographers' spaces, dashes and apostrophes, with ASCII.
std::string withPlainSigns(std::string_view text) {
  if (isPlainAscii(text)) return std::string(text);
  std::string plain;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       utf8proc_ssize_t(text.size()), &point);
    if (size <= 0) return plain.append(text);
    if (point >= 0xFF01 && point <= 0xFF5E) {
      plain += char(point - 0xFF01 + '!');
    } else if (point == 0x2212 || point == 0x2013) {
      plain += '-';
    } else if (point == 0x2019) {
      plain += '\'';
    } else if (utf8proc_category(point) == UTF8PROC_CATEGORY_ZS) {
      plain += ' ';
    } else if (utf8proc_category(point) != UTF8PROC_CATEGORY_CF) {
      plain += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return plain;
}

bool isCurrency(const std::string& word) {
  constexpr std::string_view kCurrencies =
      " $ € £ ¥ ￥ ₹ ₩ ₪ ₦ ₱ ₽ ₺ ₴ ₫ ฿ 円 元 "
      "us$ ca$ c$ a$ au$ nz$ hk$ s$ mx$ r$ r kr kr. fr. rs rs. zł kč ft aed aud brl cad chf "
      "cny czk dkk eur gbp hkd huf ils inr jpy kes krw mxn ngn nok nzd php pln ron sek sgd "
      "try usd zar ";
  return isAmong(lowerAscii(word), kCurrencies);
}

// Removes the marks between groups of digits. Groups have three digits or, as in India, two before
// the last three.
std::optional<std::string> withoutGrouping(std::string_view whole, char group_mark) {
  const size_t first = whole.find_first_not_of(kDigits);
  if (first == kNowhere) return std::string(whole);
  const char mark = whole[first];
  if (mark != group_mark && mark != ' ' && mark != '\'') return {};
  if (first == 0 || first > 3 || whole[0] == '0') return {};
  std::string digits(whole.substr(0, first));
  for (size_t at = first; at < whole.size();) {
    const size_t end = std::min(whole.find(mark, at + 1), whole.size());
    const std::string_view group = whole.substr(at + 1, end - at - 1);
    const bool is_indian = group.size() == 2 && end < whole.size() && mark == ',';
    if (!areDigits(group) || (group.size() != 3 && !is_indian)) return {};
    digits += group;
    at = end;
  }
  return digits;
}

std::optional<int> exponentIn(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || text.size() > 3 || !areDigits(text) || smallNumber(text) > 300) return {};
  return is_negative ? -smallNumber(text) : smallNumber(text);
}

// Returns the place, from 1, of the name that starts with the word, or 0.
template <size_t kCount>
int placeAmong(const std::array<std::string_view, kCount>& names, const std::string& word) {
  for (size_t i = 0; i < kCount && word.size() >= 3; ++i) {
    if (names[i].starts_with(word)) return int(i + 1);
  }
  return 0;
}

struct DateWords {
  std::vector<std::string_view> numbers;
  int month = 0;  // Zero unless the month was given by name.
};

std::optional<DateWords> dateWords(std::string_view text) {
  static constexpr auto kMonths = std::to_array<std::string_view>(
      {"january", "february", "march", "april", "may", "june", "july", "august", "september",
       "october", "november", "december"});
  static constexpr auto kDays = std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  DateWords words;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    const auto same_kind = isDigit(text[at]) ? isDigit : isLetter;
    end = std::find_if_not(text.begin() + at, text.end(), same_kind) - text.begin();
    if (end == at) {
      if (!contains(std::string_view(" /-.,"), text[end++])) return {};
    } else if (isDigit(text[at])) {
      words.numbers.push_back(text.substr(at, end - at));
    } else if (const std::string word = lowerAscii(text.substr(at, end - at));
               words.month == 0 && placeAmong(kMonths, word) > 0) {
      words.month = placeAmong(kMonths, word);
    } else if (placeAmong(kDays, word) == 0 && !isAmong(word, " st nd rd th of at t ")) {
      return {};
    }
  }
  return words;
}

std::optional<WrittenDate> readDay(std::string_view text, bool is_day_first, int this_year) {
  auto words = dateWords(text);
  if (!words) return {};
  auto& numbers = words->numbers;
  if (numbers.size() == 1 && numbers[0].size() == 8 && words->month == 0) {
    const std::string_view all = numbers[0];
    if (!all.starts_with("19") && !all.starts_with("20")) return {};
    numbers = {all.substr(0, 4), all.substr(4, 2), all.substr(6)};
  }
  if (numbers.size() != (words->month == 0 ? 3 : 2)) return {};
  const bool is_year_first = numbers[0].size() == 4;
  const std::string_view year = is_year_first ? numbers.front() : numbers.back();
  numbers.erase(is_year_first ? numbers.begin() : numbers.end() - 1);
  if ((year.size() != 4 && year.size() != 2) || numbers.front().size() > 2 ||
      numbers.back().size() > 2)
    return {};
  if (is_day_first && !is_year_first) std::swap(numbers.front(), numbers.back());
  const int latest = this_year + 10;
  return WrittenDate{fmt::format("{:04}-{:02}-{:02}",
                                 year.size() == 4 ? smallNumber(year)
                                                  : latest - (latest - smallNumber(year)) % 100,
                                 words->month == 0 ? smallNumber(numbers.front()) : words->month,
                                 smallNumber(numbers.back())),
                     year.size() == 2};
}

// Rewrites "1:05 pm GMT" as "T13:05:00Z". instantOf checks all that follows the hour.
std::optional<std::string> readTime(std::string_view text) {
  const size_t colon = text.find(':');
  const size_t end = std::min(text.find_first_not_of("0123456789:."), text.size());
  if (colon == 0 || colon > 2) return {};
  int hour = smallNumber(text.substr(0, colon));
  std::string rest = lowerAscii(text.substr(end));
  std::erase_if(rest, [](char c) { return c == ' ' || c == '.'; });
  if (rest.starts_with("am") || rest.starts_with("pm")) {
    if (hour > 12) return {};
    hour = hour % 12 + (rest[0] == 'p' ? 12 : 0);
    rest.erase(0, 2);
  }
  if (rest.starts_with("utc") || rest.starts_with("gmt"))
    rest = rest.size() > 3 ? rest.substr(3) : "z";
  return fmt::format("T{:02}{}{}{}", hour, text.substr(colon, end - colon),
                     end - colon == 3 ? ":00" : "", rest == "z" ? "Z" : rest);
}

// Reads a spreadsheet's count of days since the end of 1899. It takes five digits, which is from
// 1927 on, since fewer are more likely a year.
std::optional<WrittenDate> readSerial(std::string_view text) {
  constexpr int64_t kSerialOf1970 = 25569;
  constexpr int64_t kDaySeconds = 86400;
  if (text.size() < 5 || !areDigits(text.substr(0, 5)) || text[0] == '0') return {};
  const std::string_view part = text.substr(5);
  if (!part.empty() && ((part[0] != '.' && part[0] != ',') || !areDigits(part.substr(1))))
    return {};
  const std::string places =
      (std::string(part.substr(part.empty() ? 0 : 1)) + "000000000").substr(0, 9);
  const int64_t time = std::llround(smallNumber(places) / 1e9 * kDaySeconds);
  const std::chrono::days day(smallNumber(text.substr(0, 5)) - kSerialOf1970 + time / kDaySeconds);
  std::string iso = bucketOf(Instant(day), Bucket::Day);
  if (!part.empty())
    iso += fmt::format("T{:02}:{:02}:{:02}", time / 3600 % 24, time / 60 % 60, time % 60);
  return WrittenDate{.iso = iso, .is_serial = true};
}

}  // namespace

std::string tidyText(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    if (text.ends_with('\0')) text.remove_suffix(1);
    if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
  }
  if (isPlainAscii(text)) return std::string(text);
  utf8proc_uint8_t* composed = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 utf8proc_ssize_t(text.size()), &composed, UTF8PROC_COMPOSE);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(composed, std::free);
  return size < 0 ? std::string(text) : std::string(composed, composed + size);
}

std::optional<WrittenNumber> splitNumber(std::string_view text) {
  std::string plain = withPlainSigns(text);
  if (plain.ends_with(",-") || plain.ends_with(".-")) plain.back() = '0';  // "5,-" has no cents.
  size_t start = std::min(plain.find_first_of(kDigits), plain.size());
  const size_t end = std::max(plain.find_last_of(kDigits) + 1, start);
  if (start > 0 && start < end && (plain[start - 1] == '.' || plain[start - 1] == ',') &&
      (start == 1 || !isLetter(plain[start - 2])))
    --start;
  WrittenNumber number{.digits = plain.substr(start, end - start)};
  std::string signs;
  for (const char c : plain.erase(start, end - start)) {
    if (c != ' ') (contains(std::string_view("+-()"), c) ? signs : number.currency) += c;
  }
  if (!number.currency.empty() && !isCurrency(number.currency)) return {};
  if (number.digits.empty()) {  // The accounting format shows zero as "$ -".
    if (signs != "-" || number.currency.empty()) return {};
    return WrittenNumber{false, "0", number.currency};
  }
  number.is_negative = signs == "-" || signs == "()";
  if (!number.is_negative && !signs.empty() && signs != "+") return {};
  return number;
}

std::optional<std::string> plainNumber(const WrittenNumber& number, char decimal_mark) {
  std::string_view text = number.digits;
  std::optional<int> exponent = 0;
  const size_t e = text.find_first_of("eE");
  if (e != kNowhere) exponent = exponentIn(text.substr(e + 1));
  text = text.substr(0, e);
  const size_t mark = std::min(text.find(decimal_mark), text.size());
  const std::string_view places = text.substr(std::min(mark + 1, text.size()));
  auto digits = withoutGrouping(text.substr(0, mark), decimal_mark == '.' ? ',' : '.');
  if (!digits || !exponent || !areDigits(places) || (e != kNowhere && digits->size() != mark))
    return {};

  int64_t point = int64_t(digits->size()) + *exponent;
  digits->append(places);
  if (point < 1) digits->insert(0, 1 - std::exchange(point, 1), '0');
  if (size_t(point) < digits->size()) {
    digits->insert(point, ".");
  } else {
    digits->resize(point, '0');
  }
  digits->erase(0, std::min(digits->find_first_not_of('0'), size_t(point - 1)));
  if (number.is_negative && digits->find_first_not_of("0.") != kNowhere) digits->insert(0, "-");
  return digits;
}

std::optional<WrittenDate> readDate(std::string_view text, bool is_day_first, int this_year) {
  if (instantOf(text)) return WrittenDate{std::string(text)};
  const std::string plain = withPlainSigns(text);
  if (auto serial = readSerial(plain)) return serial;
  const size_t colon = plain.find(':');
  const size_t clock = colon == kNowhere
                           ? plain.size()
                           : std::string_view(plain).substr(0, colon).find_last_not_of(kDigits) + 1;
  auto date = readDay(std::string_view(plain).substr(0, clock), is_day_first, this_year);
  const auto time = colon == kNowhere ? "" : readTime(std::string_view(plain).substr(clock));
  if (!date || !time || !instantOf(std::string_view(date->iso += *time))) return {};
  return date;
}

std::optional<bool> readFlag(std::string_view text) {
  const std::string word = foldCase(text);
  if (isAmong(word, " 1 1.0 -1 true t yes y on x checked ✓ ✔ ✅ ja wahr oui vrai sí si verdadero "))
    return true;
  if (isAmong(word, " 0 0.0 false f no n off unchecked ✗ ✘ ❌ nein falsch non faux falso "))
    return false;
  return {};
}

bool meansNothing(std::string_view text) {
  return text.size() <= 4 && isAmong(lowerAscii(text), " null \\n n/a #n/a na none - -- – — ");
}

}  // namespace postern
