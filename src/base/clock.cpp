#include "base/clock.h"

#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace postern {
namespace {

class SystemClock final : public Clock {
 public:
  Time now() const override {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  }

  Time steady() const override {
    return Time(std::chrono::floor<std::chrono::milliseconds>(
        std::chrono::steady_clock::now().time_since_epoch()));
  }
};

}  // namespace

const Clock& systemClock() {
  static const SystemClock clock;
  return clock;
}

// The text of the last second is cached, since the audit trail formats many times in each.
std::string formatTime(Time time) {
  thread_local std::chrono::sys_seconds last_second = std::chrono::sys_seconds::min();
  thread_local std::string last_text;
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  if (second != std::exchange(last_second, second)) {
    const auto day = std::chrono::floor<std::chrono::days>(second);
    const std::chrono::year_month_day date(day);
    const std::chrono::hh_mm_ss clock(second - day);
    last_text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.", int(date.year()),
                            unsigned(date.month()), unsigned(date.day()), clock.hours().count(),
                            clock.minutes().count(), clock.seconds().count());
  }
  return concat(last_text, fmt::format_int(1000 + (time - second).count()).c_str() + 1, "Z");
}

}  // namespace postern
