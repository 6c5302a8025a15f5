#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace postern {

/// A regular expression in JavaScript's syntax, matched against Unicode text. Immutable.
class Pattern {
 public:
  /// Compiles a pattern, or fails with InvalidConfig and says what is wrong with it.
  static Result<Pattern> compile(std::string_view source);

  /// Returns whether the pattern matches anywhere in `text`. Returns nothing if the search needs
  /// too much memory, or once `must_stop` returns true. It uses little stack, whatever the text.
  std::optional<bool> search(std::string_view text, std::function<bool()> must_stop) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace postern
