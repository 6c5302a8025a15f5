#include "query/catalog/decimal.h"

#include <array>
#include <charconv>
#include <cmath>

#include <boost/multiprecision/cpp_int.hpp>

#include "base/text.h"

namespace postern {
namespace {

using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

BigInt powerOfTen(size_t exponent) { return pow(BigInt(10), unsigned(exponent)); }

// Returns `digits`, which have no sign or point, as a number with that many decimal places.
std::string placePoint(bool negative, std::string digits, size_t places) {
  if (digits.size() <= places) digits.insert(0, places + 1 - digits.size(), '0');
  const bool zero = digits.find_first_not_of('0') == std::string::npos;
  if (places > 0) digits.insert(digits.size() - places, ".");
  return negative && !zero ? "-" + digits : digits;
}

void incrementDigits(std::string& digits) {
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    if (*digit != '9') {
      ++*digit;
      return;
    }
    *digit = '0';
  }
  digits.insert(0, "1");
}

}  // namespace

bool isNumberText(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const auto is_digit = [&](size_t at) {
    return at < digits.size() && std::isdigit((unsigned char)digits[at]);
  };
  if (!is_digit(0) || (digits[0] == '0' && is_digit(1))) return false;
  double value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  return parsed.ec == std::errc() && parsed.ptr == text.data() + text.size();
}

Value numberFromText(std::string_view text) {
  const size_t point = std::min(text.find('.'), text.size());
  if (text.find_first_not_of('0', point + 1) == std::string_view::npos) {
    if (const auto integer = parseInteger(text.substr(0, point))) return *integer;
  }
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    return text.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
  }
  return value;
}

std::string formatDecimal(const Cell& number, int scale) {
  std::array<char, 400> buffer;  // The longest double in plain digits takes 327.
  const auto* integer = std::get_if<int64_t>(&number);
  const auto written = integer != nullptr
                           ? std::to_chars(buffer.begin(), buffer.end(), *integer)
                           : std::to_chars(buffer.begin(), buffer.end(), std::get<double>(number),
                                           std::chars_format::fixed);
  std::string_view text(buffer.data(), written.ptr);
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  const size_t places = scale < 0 ? fraction.size() : size_t(scale);
  const bool round_up = fraction.size() > places && fraction[places] >= '5';
  fraction.resize(places, '0');
  std::string digits = std::string(text.substr(0, point)) + fraction;
  if (round_up) incrementDigits(digits);
  return placePoint(negative, std::move(digits), places);
}

struct DecimalSum::State {
  BigInt units;
  size_t places = 0;
  int64_t count = 0;

  std::string dividedBy(int64_t divisor, size_t wanted_places) const {
    const BigInt doubled = abs(units) * powerOfTen(wanted_places) * 2;
    const BigInt rounded = (doubled / (powerOfTen(places) * divisor) + 1) / 2;
    return placePoint(units < 0, rounded.str(), wanted_places);
  }
};

DecimalSum::DecimalSum() : state_(std::make_unique<State>()) {}
DecimalSum::~DecimalSum() = default;

void DecimalSum::add(std::string_view digits) {
  BigInt units;
  for (const char digit : digits) {
    if (digit >= '0') (units *= 10) += digit - '0';
  }
  const size_t places = digits.size() - std::min(digits.find('.'), digits.size() - 1) - 1;
  if (places > state_->places) {
    state_->units *= powerOfTen(places - state_->places);
    state_->places = places;
  } else if (places < state_->places) {
    units *= powerOfTen(state_->places - places);
  }
  state_->units += digits.starts_with('-') ? -units : units;
  ++state_->count;
}

int DecimalSum::places() const { return int(state_->places); }

std::string DecimalSum::total(int places) const { return state_->dividedBy(1, size_t(places)); }

std::string DecimalSum::mean(int places) const {
  return state_->dividedBy(state_->count, size_t(places));
}

}  // namespace postern
