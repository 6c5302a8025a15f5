#pragma once

#include <map>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include "base/result.h"

namespace postern {

using Json = nlohmann::json;

constexpr size_t kMaxJsonDepth = 64;

/// Strict JSON from outside. Refuses repeated keys, text that is not UTF-8, and nesting deeper
/// than kMaxJsonDepth (as OverLimit). A number that no int64 or double holds becomes its digits.
Result<Json> parseJson(std::string_view text);

/// A file of JSON with comments and trailing commas, which remembers where everything stands.
struct JsonFile {
  std::string name;
  std::string text;
  Json root;
  std::map<std::string, size_t> offsets;  ///< By JSON pointer; a member's is that of its key.

  /// "name:line:column" of the value at `pointer`, or of its nearest ancestor.
  std::string position(std::string pointer) const;
};

/// A syntax error names position and fix.
Result<JsonFile> parseJsonFile(std::string name, std::string text);

/// `pointer` extended by one key (RFC 6901).
std::string childPointer(std::string_view pointer, std::string_view key);

/// Compact text, or indented by `indent` spaces. Malformed UTF-8 is replaced.
std::string toJson(const Json& value, int indent = -1);

/// Appends `text`, which must be UTF-8, as a JSON string.
void appendJsonString(std::string& out, std::string_view text);

/// The same for any bytes. Malformed UTF-8 is replaced.
void appendRepairedJsonString(std::string& out, std::string_view text);

/// Appends a JSON document on one line, with each number that a double would round as a string.
/// If it cannot be read, appends nothing and gives false.
bool appendExactJson(std::string& out, std::string_view document);

/// The member `key`, or null if there is none or `object` is no object.
const Json& member(const Json& object, std::string_view key);

/// The member `key` if it is a string; otherwise empty.
std::string textMember(const Json& object, std::string_view key);
std::string_view textMemberView(const Json& object, std::string_view key);

/// Empty text as null.
Json textOrNull(std::string_view text);

}  // namespace postern
