#include "base/printable.h"

#include "base/text.h"

namespace postern {

std::string printable(std::string_view text) {
  std::string safe;
  for (const char c : repairUtf8(text)) {
    const bool is_c1 = uint8_t(c) >= 0x80 && uint8_t(c) < 0xA0 && safe.ends_with('\xC2');
    if (is_c1) safe.pop_back();
    safe += is_c1 || uint8_t(c) < 0x20 || c == 0x7F ? fmt::format("\\x{:02x}", uint8_t(c))
                                                    : std::string(1, c);
  }
  return safe;
}

std::string printableLines(std::string_view text) {
  Strings lines = split(text, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

}  // namespace postern
