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
  Strings functions;                          ///< Or any other tools that the config names.
};

/// A mistake names its line and column. Keys that Postern has no use for are passed over. Blocks.
Result<AgentFile> readAgentFile(const Path& path);

}  // namespace postern
