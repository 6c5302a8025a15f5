#include "fuzzer.h"

#include <cstdint>
#include <cstdlib>

void postern::require(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "Failed: {}\n", claim);
  std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  postern::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
