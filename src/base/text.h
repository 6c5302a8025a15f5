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

std::string_view trim(std::string_view text);
std::string lowerAscii(std::string_view text);
bool equalsIgnoringCase(std::string_view a, std::string_view b);  ///< ASCII case only.

/// The non-empty pieces between separators.
Strings split(std::string_view text, char separator);
std::string join(const Strings& pieces, std::string_view separator);

/// An integer in its one canonical spelling: no sign but "-", no leading zeros, no spaces.
std::optional<int64_t> parseInteger(std::string_view text);

bool isUtf8(std::string_view text);

/// Replaces each byte that is not part of a UTF-8 character with U+FFFD.
std::string repairUtf8(std::string_view text);

/// The longest start of `text`, of at most `bytes`, that splits no character.
std::string_view utf8Prefix(std::string_view text, size_t bytes);

/// Unicode case folding and composition, for comparing text whatever its case.
std::string foldCase(std::string_view text);

/// For searching without regard to case where only letters can be replaced.
struct LetterCases {
  std::string lowered;  ///< The text in lower case.
  std::string others;   ///< Every other case of its letters...
  std::string lowers;   ///< ...and, letter for letter, their lower case.
};
LetterCases letterCasesOf(std::string_view text);

/// Lower-case ASCII words joined by "_": "InvoiceLine" gives "invoice_line", "Café" gives "cafe".
std::string snakeCase(std::string_view name);

/// Someone else's text for use in a message: quoted, escaped and shortened.
std::string inQuotes(std::string_view text);

/// The candidate nearest in spelling to `word`; empty if there are none.
std::string nearest(std::string_view word, const Strings& candidates);

/// A sentence for an unknown name: the likely meaning, or else the choices.
std::string suggestion(std::string_view word, const Strings& candidates);

/// "1 row", "2 rows".
std::string counted(int64_t count, std::string_view singular, std::string_view plural = {});

/// Replaces each ${NAME} with that environment variable. An unset one is an error.
Result<std::string> expandEnvironment(std::string_view text);

}  // namespace postern
