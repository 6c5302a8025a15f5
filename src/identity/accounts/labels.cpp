#include "identity/accounts/labels.h"

#include <algorithm>

#include "base/text.h"

namespace postern {

Status checkLabel(std::string_view what, std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (text.size() <= kLongestLabel && isUtf8(text) && trim(text) == text &&
      std::ranges::none_of(text, is_control)) {
    return {};
  }
  return fail(Code::InvalidArgument,
              "{} cannot be {}. Use one line of UTF-8, of at most {} bytes, with no space at "
              "either end.",
              what, inQuotes(text), kLongestLabel);
}

}  // namespace postern
