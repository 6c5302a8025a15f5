#pragma once

#include "tools/tool_runner.h"

namespace postern {

/// One call of an agent's tool. What it refers to must outlive it.
struct AgentMessage {
  ToolRunner& runner;
  WriteContext& context;
  const Path& folder;
  const Publication& publication;
  const Caller& caller;
  const Tool& tool;
  std::string_view origin;
  const Channel* channel;
  Deadline deadline;

  /// The tool's answer. Blocks, for as long as the agent takes.
  Result<Json> answer(const Json& arguments) const;
};

}  // namespace postern
