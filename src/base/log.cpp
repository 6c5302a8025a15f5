#include "base/log.h"

#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text.h"

namespace postern {
namespace {

constexpr size_t kLongestLogBacklog = 4096;

bool logs_json = false;
thread_local const LogFields* scoped_fields = nullptr;

spdlog::logger& logger() {
  static spdlog::logger instance("postern", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  return instance;
}

struct AccessLog {
  spdlog::sink_ptr sink = logger().sinks().front();
  std::shared_ptr<spdlog::details::thread_pool> writer =
      std::make_shared<spdlog::details::thread_pool>(kLongestLogBacklog, 1);
  std::shared_ptr<spdlog::async_logger> lines = std::make_shared<spdlog::async_logger>(
      "postern", sink, writer, spdlog::async_overflow_policy::overrun_oldest);
};

AccessLog& accessLog() {
  static AccessLog instance;
  return instance;
}

// Returns the part of a log line that follows the time and the level.
std::string logLine(std::string_view message, const LogFields* own = nullptr) {
  std::string line = printable(message);
  if (logs_json) line = toJson(line);
  for (const LogFields* fields : {scoped_fields, own}) {
    if (fields == nullptr) continue;
    for (const auto& [name, value] : *fields) {
      if (logs_json) {
        line.append(",\"").append(name).append("\":").append(toJson(value));
      } else {
        line.append(" ").append(name).append("=");
        line.append(value.is_string() ? printable(value.get<std::string>()) : toJson(value));
      }
    }
  }
  return line;
}

}  // namespace

void logAsJson() {
  logs_json = true;
  logger().set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})",
                       spdlog::pattern_time_type::utc);
}

void logInfo(std::string_view message) { logger().log(spdlog::level::info, logLine(message)); }

void logWarning(std::string_view message) { logger().log(spdlog::level::warn, logLine(message)); }

void logFault(std::string_view doing, const Error& error) {
  const std::string message =
      fmt::format("{}: {}", doing, error.detail.empty() ? error.message : error.detail);
  logger().log(spdlog::level::err, logLine(message));
}

void logAccess(const LogFields& fields) {
  accessLog().lines->log(spdlog::level::info, logLine("request", &fields));
}

size_t droppedAccessLines() { return accessLog().writer->overrun_counter(); }

LogScope::LogScope(const LogFields* fields) : outer_(std::exchange(scoped_fields, fields)) {}
LogScope::~LogScope() { scoped_fields = outer_; }
const LogFields* LogScope::current() { return scoped_fields; }

}  // namespace postern
