#include "agents/agent_tools.h"

namespace postern {
namespace {

bool choosesWhatToRead(const Tool& tool) {
  return contains(std::array{Tool::Kind::Describe, Tool::Kind::Query, Tool::Kind::Aggregate},
                  tool.kind);
}

}  // namespace

Result<AgentTools> AgentTools::make(const Publication& publication, const Caller& caller,
                                    const AgentFile& agent, bool writes) {
  const auto is_listed = [&](const std::string& entity, const std::string& operation) {
    return agent.operations.contains(entity) && contains(agent.operations.at(entity), operation);
  };
  AgentTools made;
  ASSIGN_OR_RETURN(made.reading_,
                   publication.excerpt(caller, [&](const auto& entity, const auto& operation) {
                     return operation == "read" && is_listed(entity, operation);
                   }));
  ASSIGN_OR_RETURN(made.writing_,
                   publication.excerpt(caller, [&](const auto& entity, const auto& operation) {
                     return operation == "read" || is_listed(entity, operation);
                   }));

  std::vector<Tool> tools;
  const RoleView& read_view = made.reading_->viewFor(caller);
  const Toolbox readers(*made.reading_, read_view, false);
  for (const Tool& tool : readers.tools()) {
    if (choosesWhatToRead(tool) && !read_view.catalog.entities.empty() &&
        (tool.named == nullptr || !tool.entity.empty() || contains(agent.functions, tool.name)))
      tools.push_back(tool);
  }
  const Toolbox others(*made.writing_, made.writing_->viewFor(caller), writes);
  for (const Tool& tool : others.tools()) {
    const bool is_owners = tool.named != nullptr || tool.kind == Tool::Kind::Function;
    if (tool.kind == Tool::Kind::Write ||
        (is_owners && !choosesWhatToRead(tool) && contains(agent.functions, tool.name)))
      tools.push_back(tool);
  }
  made.toolbox_ = std::make_shared<const Toolbox>(std::move(tools));
  return made;
}

const PublicationPtr& AgentTools::publicationFor(std::string_view tool) const {
  const Tool* found = toolbox_->find(tool);
  return found != nullptr && choosesWhatToRead(*found) ? reading_ : writing_;
}

}  // namespace postern
