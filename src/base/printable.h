#pragma once

#include <string>
#include <string_view>

namespace postern {

/// Text without control characters, which a terminal would obey and which could forge a log's line.
std::string printable(std::string_view text);

/// The same for a message of several lines, which stay apart.
std::string printableLines(std::string_view text);

}  // namespace postern
