#include "query/plan/cursor.h"

#include <bit>

#include "base/crypto.h"

namespace postern {
namespace {

constexpr size_t kShortestPadding = 32;

Failure badCursor() {
  return fail(
      Code::BadCursor,
      "This cursor does not belong to this request. Pass next_cursor unchanged with the same "
      "where and sort, or start again without it.");
}

// Each value is a letter for its kind, its size in two bytes, and its bytes.
void appendPlaceValue(std::string& out, const Value& value) {
  const auto raw = [](auto number) {
    return std::string(reinterpret_cast<const char*>(&number), sizeof number);
  };
  const std::string bytes = std::visit(
      Overloaded{[](Null) { return std::string(); }, [](const std::string& text) { return text; },
                 [](const Blob& blob) { return blob.bytes; },
                 [&](auto number) { return raw(number); }},
      value);
  out.append({"nirtb"[value.index()], char(bytes.size() >> 8), char(bytes.size())}).append(bytes);
}

Value placeValue(char kind, std::string_view bytes) {
  int64_t bits = 0;
  bytes.copy(reinterpret_cast<char*>(&bits), sizeof bits);
  switch (kind) {
    case 'i':
      return bits;
    case 'r':
      return std::bit_cast<double>(bits);
    case 't':
      return std::string(bytes);
    case 'b':
      return Blob{std::string(bytes)};
    default:
      return Null{};
  }
}

}  // namespace

std::optional<std::string> CursorCodec::encode(const std::vector<Value>& place,
                                               std::string_view context) const {
  std::string plain;
  for (const Value& value : place) appendPlaceValue(plain, value);
  if (plain.size() > kLongestPlace) return {};
  // A place may hold a hidden key, whose length the cursor's should not give away.
  plain.resize(std::bit_ceil(std::max(plain.size(), kShortestPadding)), '\0');
  return base64Url(seal(key_, plain, context));
}

Result<std::vector<Value>> CursorCodec::decode(std::string_view cursor,
                                               std::string_view context) const {
  const auto plain = unseal(key_, decodeBase64(cursor).value_or(""), context);
  if (!plain) return badCursor();
  std::vector<Value> place;
  for (std::string_view rest = *plain; rest.size() >= 3 && rest[0] != '\0';) {
    const size_t size = size_t(uint8_t(rest[1])) << 8 | uint8_t(rest[2]);
    place.push_back(placeValue(rest[0], rest.substr(3, size)));
    rest.remove_prefix(std::min(3 + size, rest.size()));
  }
  return place;
}

std::string CursorCodec::orderSecret() const { return hex(hmacSha256(key_, "order")); }

std::string CursorCodec::encodeOffset(int64_t offset, std::string_view context) const {
  return encode({offset}, context).value();
}

Result<int64_t> CursorCodec::decodeOffset(std::string_view cursor, std::string_view context) const {
  if (cursor.empty()) return 0;
  ASSIGN_OR_RETURN(const auto place, decode(cursor, context));
  if (place.size() != 1 || !std::holds_alternative<int64_t>(place[0])) return badCursor();
  return std::get<int64_t>(place[0]);
}

}  // namespace postern
