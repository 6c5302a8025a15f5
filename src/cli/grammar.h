#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace postern {

/// A command, or a group of them, as the parser of the command line has it.
struct Grammar {
  /// A flag such as "--tenant ID", or an argument, which has no `flags`.
  struct Parameter {
    Strings flags;      ///< With their dashes, the short one first.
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

/// The man page, in roff.
std::string manPage(const Grammar& program);

/// What could stand for the last of `words`, which follow the program's name. Each line is a word,
/// a tab and its help. With no lines, the shells offer files.
Strings completions(const Grammar& program, const Strings& words);

}  // namespace postern
