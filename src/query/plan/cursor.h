#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/value.h"

namespace postern {

/// Turns a place in a listing into text that can be neither read nor forged, and that works only
/// in the context in which it was made.
class CursorCodec {
 public:
  /// The most bytes that the values of a place may take.
  static constexpr size_t kLongestPlace = 4096;

  explicit CursorCodec(std::string key) : key_(std::move(key)) {}

  /// Nothing if the values are too long for a cursor.
  std::optional<std::string> encode(const std::vector<Value>& place,
                                    std::string_view context) const;
  Result<std::vector<Value>> decode(std::string_view cursor, std::string_view context) const;

  /// The same for a count of rows to skip. An empty cursor is the start.
  std::string encodeOffset(int64_t offset, std::string_view context) const;
  Result<int64_t> decodeOffset(std::string_view cursor, std::string_view context) const;

  /// A lasting secret for orders that must not be predictable.
  std::string orderSecret() const;

 private:
  std::string key_;
};

}  // namespace postern
