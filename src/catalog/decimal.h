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

  std::string total() const;

  /// The mean, with `extra_places` more places than the total. Needs at least one number.
  std::string mean(int extra_places) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace postern
