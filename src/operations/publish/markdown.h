#pragma once

#include "base/text.h"

// Helpers that write GitHub's Markdown.
namespace postern {

/// Returns untrusted text as a code span, in which it cannot be read as Markdown. Empty text stays
/// empty.
std::string markdownCode(std::string_view text);

/// Returns a table, followed by an empty line. The first row is the heading, and cells hold
/// Markdown.
std::string markdownTable(const std::vector<Strings>& rows);

}  // namespace postern
