#include <cctype>
#include <charconv>
#include <optional>

#include <utf8proc.h>

#include "base/json.h"
#include "base/text.h"

namespace postern {
namespace {

bool endsJson5Line(int32_t point) {
  return point == '\n' || point == '\r' || point == 0x2028 || point == 0x2029;
}

bool isJson5Space(int32_t point) {
  return endsJson5Line(point) || point == '\t' || point == '\v' || point == '\f' ||
         point == 0xFEFF || (point > 0 && utf8proc_category(point) == UTF8PROC_CATEGORY_ZS);
}

// Returns whether a code point may be part of an IdentifierName in ECMAScript 5.1.
bool isJson5Letter(int32_t point, bool is_first) {
  if (point <= 0) return false;
  const utf8proc_category_t kind = utf8proc_category(point);
  if (point == '$' || point == '_' || kind == UTF8PROC_CATEGORY_NL ||
      (kind >= UTF8PROC_CATEGORY_LU && kind <= UTF8PROC_CATEGORY_LO))
    return true;
  return !is_first && (point == 0x200C || point == 0x200D || kind == UTF8PROC_CATEGORY_MN ||
                       kind == UTF8PROC_CATEGORY_MC || kind == UTF8PROC_CATEGORY_ND ||
                       kind == UTF8PROC_CATEGORY_PC);
}

std::optional<uint64_t> fromHexDigits(std::string_view digits) {
  uint64_t number = 0;
  const auto parsed = std::from_chars(digits.begin(), digits.end(), number, 16);
  if (parsed.ec != std::errc() || parsed.ptr != digits.end()) return {};
  return number;
}

// Respells a number as JSON, so that parseJson keeps it as exact as it keeps any other.
std::optional<Json> json5Number(std::string_view word) {
  std::string json = word.starts_with('-') ? "-" : "";
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  if (word == "Infinity" || word == "NaN") return Json();
  if (word.starts_with("0x") || word.starts_with("0X")) {
    const auto number = fromHexDigits(word.substr(2));
    if (!number) return {};
    json += std::to_string(*number);
  } else {
    const std::string_view mantissa = word.substr(0, word.find_first_of("eE"));
    if (mantissa == "." || mantissa.find_first_not_of("0123456789.") != std::string_view::npos)
      return {};
    json += fmt::format("{}{}{}{}", mantissa.starts_with('.') ? "0" : "", mantissa,
                        mantissa.ends_with('.') ? "0" : "", word.substr(mantissa.size()));
  }
  auto number = parseJson(json);
  if (!number) return {};
  return std::move(*number);
}

class Json5Reader {
 public:
  explicit Json5Reader(JsonFile& file) : file_(file), text_(file.text) {}

  Status read() {
    if (!isUtf8(text_) || contains(text_, '\0')) return mistake("Save the file as UTF-8.");
    RETURN_IF_ERROR(skipSpace());
    RETURN_IF_ERROR(readValue(file_.root, "", 0));
    RETURN_IF_ERROR(skipSpace());
    return peek() == kEnd ? Status() : unexpected("the end of the file");
  }

 private:
  static constexpr int32_t kEnd = -1;

  Failure mistake(std::string_view words) {
    file_.offsets["/"] = at_;  // A file that fails is dropped, so its offsets are free to use.
    return fail(Code::InvalidConfig, "{}: {}", file_.position("/"), words);
  }

  Failure unexpected(std::string_view wanted) {
    const std::string_view rest = text_.substr(at_);
    const bool is_curly = rest.starts_with("“") || rest.starts_with("”") || rest.starts_with("‘");
    return mistake(fmt::format("Expected {}.{}", wanted,
                               is_curly                ? " Use straight quotes."
                               : rest.starts_with('#') ? " Start a comment with //."
                                                       : ""));
  }

  int32_t take() {
    if (at_ == text_.size()) return kEnd;
    int32_t point = 0;
    at_ += size_t(utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text_.data()) + at_,
                                   utf8proc_ssize_t(text_.size() - at_), &point));
    return point;
  }

  int32_t peek() {
    const size_t start = at_;
    const int32_t point = take();
    at_ = start;
    return point;
  }

  bool takeIf(std::string_view expected) {
    if (!text_.substr(at_).starts_with(expected)) return false;
    at_ += expected.size();
    return true;
  }

  Status skipSpace() {
    while (true) {
      if (takeIf("//")) {
        while (peek() != kEnd && !endsJson5Line(peek())) take();
      } else if (takeIf("/*")) {
        const size_t end = text_.find("*/", at_);
        if (end == std::string_view::npos) return mistake("A /* is never closed.");
        at_ = end + 2;
      } else if (isJson5Space(peek())) {
        take();
      } else {
        return {};
      }
    }
  }

  Status readValue(Json& value, const std::string& pointer, size_t depth) {
    if (peek() == '{' || peek() == '[') return readContainer(value, pointer, depth);
    if (peek() == '"' || peek() == '\'') {
      ASSIGN_OR_RETURN(value, readString());
      return {};
    }
    const auto is_in_word = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '+' || c == '-' || c == '.';
    };
    const std::string_view rest = text_.substr(at_);
    const std::string_view word(rest.begin(),
                                std::find_if_not(rest.begin(), rest.end(), is_in_word));
    if (word == "true" || word == "false") {
      value = word == "true";
    } else if (word != "null") {
      std::optional<Json> number = json5Number(word);
      if (!number) return unexpected("a value, with any text in quotes");
      value = std::move(*number);
    }
    at_ += word.size();
    return {};
  }

  Status readContainer(Json& container, const std::string& pointer, size_t depth) {
    if (depth == kMaxJsonDepth)
      return mistake(fmt::format("The JSON is nested deeper than {} levels.", kMaxJsonDepth));
    const bool is_object = take() == '{';
    const std::string_view closing = is_object ? "}" : "]";
    container = is_object ? Json::object() : Json::array();
    for (bool may_go_on = true;; may_go_on = takeIf(",")) {
      RETURN_IF_ERROR(skipSpace());
      if (takeIf(closing)) return {};
      if (!may_go_on) return unexpected(fmt::format("a comma or {}", closing));
      const size_t start = at_;
      std::string key = std::to_string(container.size());
      if (is_object) {
        ASSIGN_OR_RETURN(key, readKey(container));
      }
      const std::string below = childPointer(pointer, key);
      file_.offsets[below] = start;
      RETURN_IF_ERROR(
          readValue(is_object ? container[key] : container.emplace_back(), below, depth + 1));
      RETURN_IF_ERROR(skipSpace());
    }
  }

  // Reads a member's key and colon.
  Result<std::string> readKey(const Json& object) {
    const size_t start = at_;
    ASSIGN_OR_RETURN(std::string key,
                     peek() == '"' || peek() == '\'' ? readString() : readIdentifier());
    if (object.contains(key)) {
      at_ = start;
      return mistake(fmt::format("The key {} appears twice. Keep one.", inQuotes(key)));
    }
    RETURN_IF_ERROR(skipSpace());
    if (!takeIf(":")) return unexpected("a colon");
    RETURN_IF_ERROR(skipSpace());
    return key;
  }

  Result<std::string> readIdentifier() {
    std::string name;
    while (true) {
      const size_t start = at_;
      const int32_t point = takeIf("\\u") ? takeHex(4) : take();
      if (!isJson5Letter(point, name.empty())) {
        at_ = start;
        if (name.empty()) return unexpected("a key");
        return name;
      }
      appendCodePoint(name, point);
    }
  }

  // Reads `count` hexadecimal digits, or returns kEnd if there are fewer.
  int32_t takeHex(size_t count) {
    const std::string_view digits = text_.substr(at_, count);
    const auto number = fromHexDigits(digits);
    if (!number || digits.size() < count) return kEnd;
    at_ += count;
    return int32_t(*number);
  }

  Result<std::string> readString() {
    const int32_t quote = take();
    std::string text;
    while (peek() != quote) {
      if (peek() == kEnd || peek() == '\n' || peek() == '\r')
        return mistake("This text is not closed on its line.");
      if (!takeIf("\\")) {
        appendCodePoint(text, take());
      } else if (endsJson5Line(peek())) {
        if (!takeIf("\r\n")) take();
      } else {
        const int32_t point = takeEscape();
        if (!utf8proc_codepoint_valid(point))
          return mistake(R"(This escape is not valid. Write a backslash as \\.)");
        appendCodePoint(text, point);
      }
    }
    take();
    return text;
  }

  // Reads what follows a backslash. Returns an invalid code point for a bad escape.
  int32_t takeEscape() {
    constexpr std::string_view kLetters = "bfnrtv";
    const auto is_digit = [](int32_t point) { return point >= '0' && point <= '9'; };
    const int32_t letter = take();
    if (letter == 'x') return takeHex(2);
    if (is_digit(letter)) return letter == '0' && !is_digit(peek()) ? 0 : kEnd;
    if (letter != 'u') {
      const size_t place = letter < 0x80 ? kLetters.find(char(letter)) : std::string_view::npos;
      return place == std::string_view::npos ? letter : "\b\f\n\r\t\v"[place];
    }
    const int32_t high = takeHex(4);
    if (high < 0xD800 || high > 0xDBFF || !takeIf("\\u")) return high;
    const int32_t low = takeHex(4);
    return low < 0xDC00 || low > 0xDFFF ? kEnd : 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
  }

  JsonFile& file_;
  const std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Result<JsonFile> parseJson5File(std::string name, std::string text) {
  JsonFile file{std::move(name), std::move(text), {}, {}};
  RETURN_IF_ERROR(Json5Reader(file).read());
  return file;
}

}  // namespace postern
