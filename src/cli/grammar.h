#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace postern {

/// Describes a command, or a group of commands, for the man page and the shells' completion.
struct Grammar {
  /// An option such as "--tenant ID", or a positional argument, which has no `flags`.
  struct Parameter {
    Strings flags;      ///< Each has its dashes, and the short one comes first.
    std::string value;  ///< What its value is called. Empty if it takes none.
    std::string help;
    std::string fallback;
    Strings choices;
    bool required = false;
    bool repeats = false;
  };

  std::string name;
  std::string help;
  bool runs = false;  ///< False for a group that does nothing by itself.
  std::vector<Parameter> options;
  std::vector<Parameter> arguments;
  std::vector<Grammar> commands;
};

/// Returns the man page, in roff.
std::string manPage(const Grammar& program);

/// Returns the completions of the last of `words`, which follow the program's name. Each line is a
/// word, a tab and its help. If there are no lines, the shells offer files.
Strings completions(const Grammar& program, const Strings& words);

}  // namespace postern
