#pragma once

#include <atomic>
#include <filesystem>
#include <stdexcept>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/clock.h"
#include "base/crypto.h"
#include "base/files.h"
#include "base/result.h"

namespace postern {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Moves only when told. By default it starts at 2026-03-01T12:00:00Z.
class SteppedClock final : public Clock {
 public:
  SteppedClock() = default;
  explicit SteppedClock(Time start) : millis_(unixMillis(start)) {}

  Time now() const override { return fromUnixMillis(millis_); }
  void advance(std::chrono::milliseconds by) { millis_ += by.count(); }

 private:
  std::atomic<int64_t> millis_ = 1'772'366'400'000;
};

class TempFolder {
 public:
  TempFolder() { std::filesystem::create_directories(path_); }
  TempFolder(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }
  const Path& path() const { return path_; }

 private:
  Path path_ = std::filesystem::temp_directory_path() / ("postern-test-" + hex(randomBytes(8)));
};

/// The value of a result that must have succeeded. Fails the test otherwise.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message + " " + result.error().detail);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

/// "CODE: message" of a refusal, or "ok".
template <typename T>
std::string refusal(const Result<T>& result) {
  return result ? "ok"
                : fmt::format("{}: {}", codeName(result.error().code), result.error().message);
}

}  // namespace postern
