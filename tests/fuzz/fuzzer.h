#pragma once

#include "base/result.h"

namespace postern {

/// Tries one input. Each fuzzer defines it.
void fuzz(std::string_view input);

/// Ends the program unless the claim holds, whereupon libFuzzer saves the input.
void require(bool holds, std::string_view claim);

template <typename T>
T must(Result<T> result) {
  if (!result) require(false, result.error().message + " " + result.error().detail);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace postern
