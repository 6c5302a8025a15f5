#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace postern {

using Strings = std::vector<std::string>;

template <typename Range, typename Item>
bool contains(const Range& range, const Item& item) {
  return std::find(std::begin(range), std::end(range), item) != std::end(range);
}

/// Returns the enumerator that has this name, given the names in the enum's order.
template <typename Enum, typename Names>
std::optional<Enum> enumNamed(const Names& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return {};
  return Enum(found - names.begin());
}

std::string_view trim(std::string_view text);
std::string lowerAscii(std::string_view text);
bool equalsIgnoringCase(std::string_view a, std::string_view b);  ///< ASCII case only.

/// Returns the non-empty pieces between separators.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);

/// Parses an integer in its canonical spelling: no sign but "-", no leading zeros and no spaces.
std::optional<int64_t> parseInteger(std::string_view text);

/// Whether `text` is not empty, and has only ASCII letters, digits and these marks.
bool isMadeOf(std::string_view text, std::string_view punctuation);

bool isUtf8(std::string_view text);
size_t characterCount(std::string_view text);
void appendCodePoint(std::string& out, int32_t point);

/// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string repairUtf8(std::string_view text);

/// Returns the longest start of `text` that has at most `bytes` bytes and splits no character.
std::string_view utf8Prefix(std::string_view text, size_t bytes);

/// Applies Unicode case folding and composition, so that text compares equal in any letter case.
std::string foldCase(std::string_view text);

/// What a database needs for a case-insensitive search by replacing letters, as with translate().
struct LetterCases {
  std::string lowered;  ///< The text in lower case.
  std::string others;   ///< Every other case of the text's letters.
  std::string lowers;   ///< The lower case of each letter of `others`.
};
LetterCases letterCasesOf(std::string_view text);

/// Returns lower-case ASCII words joined by "_": "InvoiceLine" gives "invoice_line", and "Café"
/// gives "cafe".
std::string snakeCase(std::string_view name);

/// Quotes, escapes and shortens untrusted text for use in a message.
std::string inQuotes(std::string_view text);

/// Returns the candidate nearest in spelling to `word`, or an empty string if there are none.
std::string nearest(std::string_view word, const Strings& candidates);

/// Returns a sentence that suggests what an unknown name meant, or else lists the choices.
std::string suggestion(std::string_view word, const Strings& candidates);

/// Returns a count with its noun, such as "1 row" or "2 rows".
std::string counted(int64_t count, std::string_view singular, std::string_view plural = {});

/// Whether the whole of `text` is one ${NAME}.
bool isPlaceholder(std::string_view text);

/// Replaces each ${NAME} with that environment variable. An unset one is an error.
Result<std::string> expandEnvironment(std::string_view text);

/// Returns `text` without control characters, which a terminal would obey and which could forge a
/// line of a log.
std::string printable(std::string_view text);

/// Does the same as `printable`, but keeps line breaks.
std::string printableLines(std::string_view text);

/// Joins the pieces with one allocation. Use it on the path of every call, where it takes a tenth
/// of the time of fmt::format. It is inlined so that literals are copied without a call.
template <typename... Pieces>
[[gnu::always_inline]] inline std::string concat(const Pieces&... pieces) {
  std::string whole((std::string_view(pieces).size() + ...), '\0');
  char* end = whole.data();
  const auto copy = [&](std::string_view piece) __attribute__((always_inline)) {
    std::char_traits<char>::copy(end, piece.data(), piece.size());
    end += piece.size();
  };
  (copy(pieces), ...);
  return whole;
}

}  // namespace postern
