#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"

// The structured side of the operator's log. See base/log.h for what may not go in it.
namespace postern {

using LogFields = std::vector<std::pair<std::string_view, Json>>;

/// From now on, each line is a JSON object. Call it before any thread starts.
void logAsJson();

void logInfo(std::string_view message);

/// Never waits: a thread of its own writes these, and drops the oldest if it falls far behind.
void logAccess(const LogFields& fields);
size_t droppedAccessLines();

/// While it lives, this thread's lines carry these fields, if any. Do not hold one across co_await.
class LogScope {
 public:
  explicit LogScope(const LogFields* fields);
  LogScope(const LogScope&) = delete;
  ~LogScope();

  /// For work that goes on on another thread. Null outside any scope.
  static const LogFields* current();

 private:
  const LogFields* outer_;
};

}  // namespace postern
