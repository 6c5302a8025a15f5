#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"

namespace postern {

/// Whether `text` is a finite number as JSON writes one.
bool isNumberText(std::string_view text);

/// Reads a number as an integer if it is whole and fits, and otherwise as the nearest double.
Value numberFromText(std::string_view text);

/// Writes a finite integer or double in plain digits. A double counts as the shortest decimal that
/// reads back as it. A `scale` of 0 or more gives that many places, with halves rounded away from
/// zero.
std::string formatDecimal(const Cell& number, int scale);

/// Adds decimals without rounding or overflow.
class DecimalSum {
 public:
  DecimalSum();
  ~DecimalSum();

  /// Adds a number in plain digits, as formatDecimal writes it.
  void add(std::string_view digits);

  /// Returns the most decimal places that any added number had.
  int places() const;

  /// These round halves away from zero. A mean needs at least one number.
  std::string total(int places) const;
  std::string mean(int places) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace postern
