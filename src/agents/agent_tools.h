#pragma once

#include "config/tools/agent_file.h"
#include "tools/toolbox.h"

namespace postern {

/// The tools that both an agent and the calling connection may use. They run under excerpts of the
/// publication, so the planner itself keeps the agent from other entities, by whatever route.
class AgentTools {
 public:
  /// Without `writes`, only those that read.
  static Result<AgentTools> make(const Publication& publication, const Caller& caller,
                                 const AgentFile& agent, bool writes);

  const std::shared_ptr<const Toolbox>& toolbox() const { return toolbox_; }
  const PublicationPtr& publicationFor(std::string_view tool) const;

 private:
  PublicationPtr reading_;  // Has only the entities that the agent reads.
  PublicationPtr
      writing_;  // Has all of the caller's, for keys to refer to, and the agent's writes.
  std::shared_ptr<const Toolbox> toolbox_;
};

}  // namespace postern
