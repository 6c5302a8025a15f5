#pragma once

#include <string>
#include <string_view>

namespace postern {

/// A bar on standard error, if that is a terminal. It leaves no trace.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(std::string_view stage, double fraction);

  /// Call it before printing anything else.
  void clear();

 private:
  const bool is_on_terminal_;
  std::string shown_;
};

}  // namespace postern
