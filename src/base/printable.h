#pragma once

#include <string>
#include <string_view>

namespace postern {

/// Returns `text` without control characters, which a terminal would obey and which could forge a
/// line of a log.
std::string printable(std::string_view text);

/// Does the same as `printable`, but keeps line breaks.
std::string printableLines(std::string_view text);

}  // namespace postern
