#pragma once

#include <map>

#include "base/files.h"
#include "base/text.h"

namespace postern {

/// The part of an agent that is read live, in Base44's format.
struct AgentFile {
  std::string description;
  std::string instructions;
  std::map<std::string, Strings> operations;  ///< By entity.
  /// The functions, and other tools of the config, that it may call.
  Strings functions;
};

/// Reads an agent's file, and ignores keys that Postern has no use for. An error names its line and
/// column. This blocks.
Result<AgentFile> readAgentFile(const Path& path);

}  // namespace postern
