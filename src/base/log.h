#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/result.h"

namespace postern {

/// These write a line to the operator's log, on standard error. Never pass credentials or record
/// data to any function here.
void logInfo(std::string_view message);
void logWarning(std::string_view message);

/// Logs a fault of the server's own, with its private detail.
void logFault(std::string_view doing, const Error& error);

using LogFields = std::vector<std::pair<std::string_view, Json>>;

/// Makes each later line a JSON object. Call it before any thread starts.
void logAsJson();

/// Queues a line of the access log without waiting. A thread writes the lines, and drops the oldest
/// if it falls far behind.
void logAccess(const LogFields& fields);
size_t droppedAccessLines();

/// Adds these fields to each line that this thread logs while the scope lives. Do not hold one
/// across co_await.
class LogScope {
 public:
  explicit LogScope(const LogFields* fields);
  LogScope(const LogScope&) = delete;
  ~LogScope();

  /// Returns this thread's fields, to pass on to another thread. Null outside any scope.
  static const LogFields* current();

 private:
  const LogFields* outer_;
};

}  // namespace postern
