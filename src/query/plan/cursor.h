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

  /// Returns the cursor for a row's sort values, or nothing if they are too long.
  std::optional<std::string> encode(const std::vector<Value>& place,
                                    std::string_view context) const;
  Result<std::vector<Value>> decode(std::string_view cursor, std::string_view context) const;

  /// These carry a count of rows to skip instead. An empty cursor is the start.
  std::string encodeOffset(int64_t offset, std::string_view context) const;
  Result<int64_t> decodeOffset(std::string_view cursor, std::string_view context) const;

  /// Returns a lasting secret for sort orders that must not be predictable.
  std::string orderSecret() const;

 private:
  std::string key_;
};

}  // namespace postern
