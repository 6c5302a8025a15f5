#include "cli/progress_bar.h"

#include <algorithm>
#include <iostream>

#include <fmt/core.h>
#include <unistd.h>

namespace postern {

ProgressBar::ProgressBar() : is_on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::show(std::string_view stage, double fraction) {
  constexpr int kWidth = 30;
  if (!is_on_terminal_) return;
  const int percent = std::clamp(int(fraction * 100), 0, 100);
  std::string line = fmt::format("{:<8} [{:<{}}] {:>3}%", stage,
                                 std::string(percent * kWidth / 100, '#'), kWidth, percent);
  if (line == shown_) return;
  std::cerr << "\r" + line;
  shown_ = std::move(line);
}

void ProgressBar::clear() {
  if (!shown_.empty()) std::cerr << "\r" + std::string(shown_.size(), ' ') + "\r";
  shown_.clear();
}

}  // namespace postern
