#include "base/json.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <vector>

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>

#include "base/text.h"

// RapidJSON 1.1.0's own version adds to a null pointer while the stack is new, which is undefined.
template <>
template <typename T>
// NOLINTNEXTLINE(readability-identifier-naming): RapidJSON names it.
void rapidjson::internal::Stack<rapidjson::CrtAllocator>::Reserve(size_t count) {
  if (sizeof(T) * count > size_t(stackEnd_ - stackTop_)) Expand<T>(count);
}

namespace postern {
namespace {

Json exactNumber(std::string_view digits) {
  constexpr size_t kDoubleDigits = 17;
  if (const auto integer = parseInteger(digits)) return *integer;
  const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
  const size_t first = std::min(mantissa.find_first_of("123456789"), mantissa.size());
  const auto significant =
      std::count_if(mantissa.begin() + first, mantissa.end(), [](char c) { return c != '.'; });
  double value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (parsed.ec != std::errc() || size_t(significant) > kDoubleDigits) return std::string(digits);
  return value;
}

// Builds a Json from RapidJSON's events.
// NOLINTBEGIN(readability-identifier-naming): RapidJSON names the callbacks.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  TreeBuilder(const rapidjson::MemoryStream& input, std::map<std::string, size_t>* offsets)
      : input_(input), offsets_(offsets) {
    open_.reserve(kUsualDepth);
  }

  bool Null() { return add(nullptr) != nullptr; }
  bool Bool(bool value) { return add(value) != nullptr; }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    return add(exactNumber({text, size})) != nullptr;
  }
  bool String(const char* text, size_t size, bool /*copy*/) {
    return isWhole({text, size}) && add(std::string(text, size), size + 2) != nullptr;
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    const std::string_view key(text, size);
    const auto [place, is_new] = open_.back()->get_ref<Json::object_t&>().emplace(key, nullptr);
    member_ = &place->second;
    if (offsets_ != nullptr) notePlace(key, size + 2);
    if (is_new) return isWhole(key);
    refusal = {Code::BadRequest, fmt::format("The key {} appears twice. Keep one.", inQuotes(key))};
    return false;
  }
  bool StartObject() { return open(Json::value_t::object); }
  bool StartArray() { return open(Json::value_t::array); }
  bool EndObject(size_t /*count*/) { return close(); }
  bool EndArray(size_t /*count*/) { return close(); }

  Json root;
  std::optional<Error> refusal;

 private:
  static constexpr size_t kUsualDepth = 6;

  // Records the offset of a member or an item whose first `width` bytes have just been read.
  void notePlace(std::string_view key, size_t width) {
    pointer_ = childPointer(pointers_.back(), key);
    (*offsets_)[pointer_] = input_.Tell() - std::min(width, input_.Tell());
  }

  bool isWhole(std::string_view text) {
    if (isUtf8(text)) return true;
    refusal = {Code::BadRequest, "A string is not valid Unicode. Use UTF-8."};
    return false;
  }

  Json* add(Json&& value, size_t width = 1) {
    Json* place = member_;
    if (!open_.empty() && open_.back()->is_array()) {
      if (offsets_ != nullptr) notePlace(std::to_string(open_.back()->size()), width);
      place = &open_.back()->emplace_back();
    }
    place->swap(value);
    return place;
  }

  bool open(Json::value_t kind) {
    if (open_.size() == kMaxJsonDepth) {
      refusal = {Code::OverLimit,
                 fmt::format("The JSON is nested deeper than {} levels.", kMaxJsonDepth)};
      return false;
    }
    open_.push_back(add(kind));
    if (offsets_ != nullptr) pointers_.push_back(pointer_);
    return true;
  }

  bool close() {
    open_.pop_back();
    if (offsets_ != nullptr) pointers_.pop_back();
    return true;
  }

  const rapidjson::MemoryStream& input_;
  std::map<std::string, size_t>* offsets_;
  std::vector<Json*> open_;
  Json* member_ = &root;  // Where the next value goes, unless it is a list's item.
  Strings pointers_;      // The JSON pointers of the open containers, if offsets are kept.
  std::string pointer_;
};

// Holds the letter that follows the backslash for each byte that JSON must escape.
constexpr auto kEscapeLetters = [] {
  std::array<char, 256> letters{};
  std::string_view("uuuuuuuubtnufruuuuuuuuuuuuuuuuuu").copy(letters.data(), ' ');
  letters['"'] = '"';
  letters['\\'] = '\\';
  return letters;
}();

// Returns whether the text is ASCII that needs no escape. It tests eight bytes at a time.
bool isPlain(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  uint64_t faults = 0;
  const auto check = [&](const char* start) {
    uint64_t eight = 0;
    std::memcpy(&eight, start, sizeof eight);
    // Each subtraction sets the top bit of a byte that is too small, or that the XOR made zero.
    faults |= eight | (eight - kEach * ' ') | ((eight ^ kEach * '"') - kEach) |
              ((eight ^ kEach * '\\') - kEach);
  };
  if (text.size() < sizeof faults)
    return std::ranges::none_of(text,
                                [](uint8_t c) { return c >= 0x80 || kEscapeLetters[c] != 0; });
  for (size_t at = 0; at + sizeof faults < text.size() && (faults & kEach * 0x80) == 0;
       at += sizeof faults)
    check(text.data() + at);
  check(text.data() + text.size() - sizeof faults);
  return (faults & kEach * 0x80) == 0;
}

void appendPlain(std::string& out, std::string_view text) {
  out += '"';
  out += text;
  out += '"';
}

// Escapes by hand, because RapidJSON's writer takes several times as long.
void appendEscaped(std::string& out, std::string_view text) {
  constexpr size_t kPiece = 512;
  std::array<char, kPiece * 6 + 2> escaped;
  char* end = escaped.data();
  *end++ = '"';
  for (;; end = escaped.data()) {
    for (const char c : text.substr(0, kPiece)) {
      const char letter = kEscapeLetters[uint8_t(c)];
      if (letter == 0) {
        *end++ = c;
      } else if (letter == 'u') {
        end = fmt::format_to(end, "\\u{:04X}", int(c));
      } else {
        *end++ = '\\';
        *end++ = letter;
      }
    }
    if (text.size() <= kPiece) break;
    out.append(escaped.data(), size_t(end - escaped.data()));
    text.remove_prefix(kPiece);
  }
  *end++ = '"';
  out.append(escaped.data(), size_t(end - escaped.data()));
}

struct StringOutput {
  using Ch = char;
  void Put(char c) { text += c; }
  void Flush() {}
  std::string& text;
};

// Returns whether a reader that holds numbers as doubles would print the same value back.
bool survivesAsDouble(std::string_view digits) {
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  if (digits.find_first_of(".eE") == std::string_view::npos) {
    const auto integer = parseInteger(digits);
    return integer && *integer <= kLargestExact && *integer >= -kLargestExact;
  }
  const auto significant = [](std::string_view number) {
    std::string kept(number.substr(0, number.find_first_of("eE")));
    std::erase_if(kept, [](char c) { return c < '0'; });
    kept.erase(kept.find_last_not_of('0') + 1);
    return kept.erase(0, kept.find_first_not_of('0'));
  };
  double value = 0;
  return std::from_chars(digits.data(), digits.data() + digits.size(), value).ec == std::errc() &&
         significant(fmt::format("{}", value)) == significant(digits);
}

struct ExactWriter : rapidjson::Writer<StringOutput> {
  using Writer::Writer;
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return survivesAsDouble({text, size}) ? RawValue(text, size, rapidjson::kNumberType)
                                          : String(text, size);
  }
};
// NOLINTEND(readability-identifier-naming)

// On failure, `fault` is the offset at which reading stopped.
template <unsigned kFlags>
Result<Json> readTree(std::string_view text, std::map<std::string, size_t>* offsets,
                      size_t& fault) {
  rapidjson::MemoryStream input(text.data(), text.size());
  TreeBuilder builder(input, offsets);
  const auto outcome =
      rapidjson::Reader().Parse<kFlags | rapidjson::kParseNumbersAsStringsFlag>(input, builder);
  fault = outcome.IsError() ? outcome.Offset() : input.Tell();
  if (builder.refusal) return fail(std::move(*builder.refusal));
  if (outcome.IsError()) return fail(Code::BadRequest, "{}", GetParseError_En(outcome.Code()));
  if (input.Tell() != text.size()) return fail(Code::BadRequest, "A NUL byte follows the JSON.");
  return std::move(builder.root);
}

std::string positionOf(const JsonFile& file, size_t offset) {
  const std::string_view before = std::string_view(file.text).substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  return fmt::format("{}:{}:{}", file.name, std::count(before.begin(), before.end(), '\n') + 1,
                     characterCount(line) + 1);
}

// Returns a hint on what a person most likely typed or pasted at a syntax error.
std::string_view syntaxHint(std::string_view text, size_t offset) {
  const std::string_view rest = text.substr(std::min(offset, text.size()));
  if (!isUtf8(text) || text.find('\0') != std::string_view::npos) return " Save the file as UTF-8.";
  if (rest.starts_with("“") || rest.starts_with("”") || rest.starts_with("‘") ||
      rest.starts_with('\'')) {
    return " Use straight double quotes (\").";
  }
  if (rest.starts_with("\u00A0")) return " This is a no-break space: type a plain one.";
  if (rest.starts_with('#')) return " Start a comment with //.";
  if (rest.starts_with('\\')) return R"( Write a backslash as \\.)";
  if (!rest.empty() && std::isalpha((unsigned char)rest[0])) {
    return " Put keys and text in double quotes.";
  }
  return "";
}

}  // namespace

Result<Json> parseJson(std::string_view text) {
  size_t fault = 0;
  return readTree<rapidjson::kParseNoFlags>(text, nullptr, fault);
}

Result<JsonFile> parseJsonFile(std::string name, std::string text) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  // The line break ends a comment on the last line.
  JsonFile file{std::move(name), std::move(text) + '\n', {}, {}};
  size_t fault = 0;
  auto root = readTree<rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag>(
      file.text, &file.offsets, fault);
  if (!root) {
    return fail(Code::InvalidConfig, "{}: {}{}", positionOf(file, fault), root.error().message,
                syntaxHint(file.text, fault));
  }
  file.root = std::move(*root);
  return file;
}

std::string JsonFile::position(std::string pointer) const {
  while (!pointer.empty() && !offsets.contains(pointer)) pointer.erase(pointer.rfind('/'));
  return positionOf(*this, pointer.empty() ? 0 : offsets.at(pointer));
}

std::string childPointer(std::string_view pointer, std::string_view key) {
  return std::string(pointer) + (Json::json_pointer() / std::string(key)).to_string();
}

std::string toJson(const Json& value, int indent) {
  if (value.is_null()) return "null";
  if (value.type() == Json::value_t::number_integer) return std::to_string(value.get<int64_t>());
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void appendJsonString(std::string& out, std::string_view text) {
  isPlain(text) ? appendPlain(out, text) : appendEscaped(out, text);
}

void appendRepairedJsonString(std::string& out, std::string_view text) {
  if (isPlain(text)) return appendPlain(out, text);
  isUtf8(text) ? appendEscaped(out, text) : appendEscaped(out, repairUtf8(text));
}

bool appendExactJson(std::string& out, std::string_view document) {
  constexpr unsigned kFlags =
      rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseIterativeFlag;
  const size_t start = out.size();
  rapidjson::MemoryStream input(document.data(), document.size());
  StringOutput output{out};
  ExactWriter writer(output);
  if (!rapidjson::Reader().Parse<kFlags>(input, writer).IsError() &&
      isUtf8(std::string_view(out).substr(start))) {
    return true;
  }
  out.resize(start);
  return false;
}

const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  const auto* members = object.get_ptr<const Json::object_t*>();
  if (members == nullptr) return absent;
  const auto found = members->find(key);
  return found == members->end() ? absent : found->second;
}

std::string_view textMemberView(const Json& object, std::string_view key) {
  const auto* text = member(object, key).get_ptr<const std::string*>();
  return text != nullptr ? *text : std::string_view();
}

std::string textMember(const Json& object, std::string_view key) {
  return std::string(textMemberView(object, key));
}

Json textOrNull(std::string_view text) { return text.empty() ? Json() : Json(text); }

}  // namespace postern
