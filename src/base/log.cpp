#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/printable.h"

namespace postern {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance("postern", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return instance;
}

}  // namespace

void logWarning(std::string_view message) { logger().log(spdlog::level::warn, printable(message)); }

void logFault(std::string_view doing, const Error& error) {
  const std::string line =
      fmt::format("{}: {}", doing, error.detail.empty() ? error.message : error.detail);
  logger().log(spdlog::level::err, printable(line));
}

}  // namespace postern
