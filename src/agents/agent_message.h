#pragma once

#include "tools/tool_runner.h"

namespace postern {

/// One call of an agent's tool. It keeps the conversation, and gets a reply from the application's
/// handler or from a model. What it refers to must outlive it.
struct AgentMessage {
  Admission& admission;
  ToolRunner& runner;
  WriteContext& context;
  const Path& folder;
  const ToolCall& call;
  Deadline deadline;
  const Publication& publication = *call.admitted.publication();
  const Caller& caller = call.admitted.caller();
  const Tool& tool = call.tool;

  /// Returns the tool's answer. Blocks for as long as the agent takes.
  Result<Json> answer() const;
};

}  // namespace postern
