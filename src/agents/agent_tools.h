#pragma once

#include "config/tools/agent_file.h"
#include "tools/toolbox.h"

namespace postern {

/// The tools that both an agent and the calling connection may use. They run under excerpts of the
/// publication, so the planner itself keeps the agent from other entities, by whatever route.
class AgentTools {
 public:
  /// Without `writes`, the agent gets only the tools that read.
  static Result<AgentTools> make(const Publication& publication, const Caller& caller,
                                 const AgentFile& agent, bool writes);

  const std::shared_ptr<const Toolbox>& toolbox() const { return toolbox_; }
  const PublicationPtr& publicationFor(std::string_view tool) const;

 private:
  PublicationPtr reading_;  // It has only the entities that the agent may read.
  // It has the agent's writes, and all of the caller's entities for keys to refer to.
  PublicationPtr writing_;
  std::shared_ptr<const Toolbox> toolbox_;
};

}  // namespace postern
