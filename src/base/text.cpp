#include "base/text.h"

#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <numeric>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include "base/json.h"

namespace postern {
namespace {

constexpr size_t kLongestQuote = 80;

char lowerChar(char c) { return c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c; }

bool isAscii(std::string_view text) {
  uint64_t bits = 0;
  for (uint64_t eight = 0; text.size() >= sizeof eight; text.remove_prefix(sizeof eight)) {
    std::memcpy(&eight, text.data(), sizeof eight);
    bits |= eight;
  }
  for (const char c : text) bits |= uint8_t(c);
  return (bits & 0x8080808080808080) == 0;
}

// Returns the size of the character that starts `text`, or 0 if it is malformed.
size_t characterSize(std::string_view text) {
  utf8proc_int32_t point = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     utf8proc_ssize_t(text.size()), &point);
  return size > 0 ? size_t(size) : 0;
}

std::string mapUnicode(std::string_view text, int options) {
  const std::string valid = repairUtf8(text);
  utf8proc_uint8_t* mapped = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(valid.data()),
                   utf8proc_ssize_t(valid.size()), &mapped, utf8proc_option_t(options));
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  return size < 0 ? valid : std::string(reinterpret_cast<const char*>(mapped), size_t(size));
}

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= b.size(); ++i) {
      const size_t replace = diagonal + (lowerChar(letter) == lowerChar(b[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replace, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowerAscii(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), lowerChar);
  return lower;
}

bool equalsIgnoringCase(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lowerChar(x) == lowerChar(y); });
}

Strings split(std::string_view text, char separator) {
  Strings pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  size_t size = 0;
  for (const std::string& piece : pieces) size += piece.size() + separator.size();
  std::string whole;
  whole.reserve(size);
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) whole += separator;
    whole += piece;
  }
  return whole;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return {};
  if (text != "0" && (text.starts_with('0') || text.starts_with("-0"))) return {};
  return value;
}

bool isMadeOf(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) || contains(punctuation, char(c));
  });
}

bool isUtf8(std::string_view text) {
  if (isAscii(text)) return true;
  while (!text.empty()) {
    const size_t size = characterSize(text);
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

size_t characterCount(std::string_view text) {
  return size_t(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

void appendCodePoint(std::string& out, int32_t point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(point, bytes.data()));
}

std::string repairUtf8(std::string_view text) {
  std::string repaired;
  while (!text.empty()) {
    const size_t size = characterSize(text);
    repaired += size == 0 ? "\uFFFD" : text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return repaired;
}

std::string_view utf8Prefix(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return text;
  for (int step = 0; step < 3 && bytes > 0 && (text[bytes] & 0xC0) == 0x80; ++step) --bytes;
  return text.substr(0, bytes);
}

std::string foldCase(std::string_view text) {
  return isAscii(text) ? lowerAscii(text) : mapUnicode(text, UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE);
}

LetterCases letterCasesOf(std::string_view text) {
  LetterCases cases;
  std::set<utf8proc_int32_t> seen;
  const std::string valid = repairUtf8(text);
  for (size_t at = 0; at < valid.size();) {
    utf8proc_int32_t point = 0;
    at += utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(valid.data() + at),
                           utf8proc_ssize_t(valid.size() - at), &point);
    const auto lower = utf8proc_tolower(utf8proc_toupper(point));
    appendCodePoint(cases.lowered, lower);
    const utf8proc_int32_t final_form = lower == int(U'σ') ? int(U'ς') : lower;
    for (const auto other : {point, utf8proc_toupper(lower), utf8proc_totitle(lower), final_form}) {
      if (other == lower || !seen.insert(other).second) continue;
      appendCodePoint(cases.others, other);
      appendCodePoint(cases.lowers, lower);
    }
  }
  return cases;
}

std::string snakeCase(std::string_view name) {
  const std::string plain =
      mapUnicode(name, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK);
  const auto at = [&](size_t i) { return i < plain.size() ? (unsigned char)plain[i] : 0; };
  std::string spaced;
  for (size_t i = 0; i < plain.size(); ++i) {
    const bool after_word = std::islower(at(i - 1)) || std::isdigit(at(i - 1));
    const bool after_acronym = std::isupper(at(i - 1)) && std::islower(at(i + 1));
    if (std::isupper(at(i)) && (after_word || after_acronym)) spaced += ' ';
    spaced += std::isalnum(at(i)) ? lowerChar(plain[i]) : ' ';
  }
  return join(split(spaced, ' '), "_");
}

std::string inQuotes(std::string_view text) {
  const std::string_view start = utf8Prefix(text, kLongestQuote);
  return toJson(Json(std::string(start) + (start.size() < text.size() ? "…" : "")));
}

std::string nearest(std::string_view word, const Strings& candidates) {
  word = word.substr(0, kLongestQuote);
  std::string best;
  size_t least = SIZE_MAX;
  for (const auto& candidate : candidates) {
    const size_t distance = editDistance(word, candidate);
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const Strings& candidates) {
  constexpr size_t kMostListed = 40;
  if (candidates.empty()) return "There are none.";
  word = word.substr(0, kLongestQuote);
  const std::string best = nearest(word, candidates);
  if (editDistance(word, best) <= std::max<size_t>(2, word.size() / 3)) {
    return fmt::format("Did you mean {}?", inQuotes(best));
  }
  Strings listed = candidates;
  if (listed.size() > kMostListed) {
    listed.resize(kMostListed);
    listed.push_back(fmt::format("and {} more", candidates.size() - kMostListed));
  }
  return fmt::format("Choose from: {}.", join(listed, ", "));
}

std::string counted(int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", count, singular)
                        : fmt::format("{} {}", count, plural);
}

bool isPlaceholder(std::string_view text) {
  return text.starts_with("${") && text.find('}') == text.size() - 1;
}

Result<std::string> expandEnvironment(std::string_view text) {
  std::string expanded;
  for (size_t start = text.find("${"); start != std::string_view::npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == std::string_view::npos) {
      return fail(Code::InvalidConfig, "A \"${{\" has no closing \"}}\". Write ${{NAME}}.");
    }
    const std::string name(text.substr(start + 2, end - start - 2));
    const char* value = std::getenv(name.c_str());
    if (value == nullptr) {
      return fail(Code::InvalidConfig, "The environment variable {} is not set. Export it first.",
                  inQuotes(name));
    }
    expanded.append(text.substr(0, start)).append(value);
    text.remove_prefix(end + 1);
  }
  return expanded.append(text);
}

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
