#pragma once

#include <map>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "base/result.h"

namespace postern {

using Json = nlohmann::json;

constexpr size_t kMaxJsonDepth = 64;

/// Parses untrusted text as strict JSON. Refuses repeated keys, text that is not UTF-8, and nesting
/// deeper than kMaxJsonDepth (as OverLimit). A number that fits neither an int64 nor a double
/// becomes a string of its digits.
Result<Json> parseJson(std::string_view text);

/// A parsed JSON file that may have comments and trailing commas, with each value's position.
struct JsonFile {
  std::string name;
  std::string text;
  Json root;
  /// Byte offsets by JSON pointer. A member's offset is that of its key.
  std::map<std::string, size_t> offsets;

  /// Returns "name:line:column" for the value at `pointer`, or else for its nearest ancestor.
  std::string position(std::string pointer) const;
};

/// Parses a JsonFile. The message of a syntax error gives its position and a likely fix.
Result<JsonFile> parseJsonFile(std::string name, std::string text);

/// Returns `pointer` extended by one key (RFC 6901).
std::string childPointer(std::string_view pointer, std::string_view key);

/// Returns compact JSON, or JSON indented by `indent` spaces. Malformed UTF-8 is replaced.
std::string toJson(const Json& value, int indent = -1);

/// Appends `text`, which must be UTF-8, as a JSON string.
void appendJsonString(std::string& out, std::string_view text);

/// Appends any bytes as a JSON string. Malformed UTF-8 is replaced.
void appendRepairedJsonString(std::string& out, std::string_view text);

/// Appends a JSON document on one line. A number that a double would round is written as a string.
/// Returns false, and appends nothing, if the document is malformed.
bool appendExactJson(std::string& out, std::string_view document);

/// Returns the member `key`, or null if there is none or `object` is not an object.
const Json& member(const Json& object, std::string_view key);

/// Returns the member `key` if it is a string, and otherwise an empty string.
std::string textMember(const Json& object, std::string_view key);
std::string_view textMemberView(const Json& object, std::string_view key);

/// Returns `text` as a JSON string, or null if it is empty.
Json textOrNull(std::string_view text);

/// Parses JSON5 (spec.json5.org), the format of Base44's files. Infinity and NaN are read as null,
/// which is how JavaScript passes them on in JSON.
Result<JsonFile> parseJson5File(std::string name, std::string text);

}  // namespace postern
