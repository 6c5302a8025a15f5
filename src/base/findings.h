#pragma once

#include <string>
#include <vector>

namespace postern {

/// The outcome of one check of a set-up.
struct Finding {
  enum class Level { Sound, Warning, Fault };
  Level level;
  std::string subject;  ///< One word, such as "source" or "issuer".
  std::string text;
  std::string fix;  ///< What to do about it. Empty if the check passed.
};

/// The outcomes of all the checks that `doctor` runs.
struct Findings {
  void sound(std::string subject, std::string text) {
    all.push_back({Finding::Level::Sound, std::move(subject), std::move(text)});
  }
  void warning(std::string subject, std::string text, std::string fix) {
    all.push_back({Finding::Level::Warning, std::move(subject), std::move(text), std::move(fix)});
  }
  void fault(std::string subject, std::string text, std::string fix) {
    all.push_back({Finding::Level::Fault, std::move(subject), std::move(text), std::move(fix)});
  }

  std::vector<Finding> all;
};

}  // namespace postern
