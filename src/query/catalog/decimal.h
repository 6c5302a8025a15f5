#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"

namespace postern {

/// Whether `text` is a finite number as JSON writes one.
bool isNumberText(std::string_view text);

/// The number as an integer if it is one that fits, and otherwise as the nearest double.
Value numberFromText(std::string_view text);

/// A finite integer or double in plain digits. A double counts as the shortest decimal that reads
/// back as it. A `scale` of 0 or more gives that many places, with halves rounded away from zero.
std::string formatDecimal(const Cell& number, int scale);

/// Adds decimals without rounding or overflow.
class DecimalSum {
 public:
  DecimalSum();
  ~DecimalSum();

  /// Takes what formatDecimal gives.
  void add(std::string_view digits);

  /// The places of the longest number that was added.
  int places() const;

  /// The total and the mean, with halves rounded away from zero. A mean needs at least one number.
  std::string total(int places) const;
  std::string mean(int places) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace postern
