#pragma once

#include "base/text.h"

// Writing GitHub's Markdown.
namespace postern {

/// Someone else's text, for a line or a table's cell, where it stays text. Empty stays empty.
std::string markdownCode(std::string_view text);
std::string markdownCodes(const Strings& texts);

/// The first row is the head. Cells are Markdown. It ends with an empty line.
std::string markdownTable(const std::vector<Strings>& rows);

}  // namespace postern
