#include "config/tools/agent_file.h"

#include "base/json.h"
#include "config/config.h"

namespace postern {

Result<AgentFile> readAgentFile(const Path& path) {
  constexpr size_t kLargestAgentFile = 1 << 20;
  ASSIGN_OR_RETURN(std::string text, readFile(path, kLargestAgentFile));
  ASSIGN_OR_RETURN(const JsonFile file,
                   parseJson5File(path.lexically_normal().string(), std::move(text)));
  ConfigProblems problems(file);
  const ConfigNode root(file, problems);
  const auto given = [](const ConfigNode& node) { return node && !node.json().is_null(); };
  AgentFile agent;
  root.members();  // It must be an object.
  if (given(root["description"])) root["description"].read(agent.description);
  if (given(root["instructions"])) root["instructions"].read(agent.instructions);
  for (const ConfigNode& tool :
       given(root["tool_configs"]) ? root["tool_configs"].items() : std::vector<ConfigNode>()) {
    if (given(tool["function_name"])) tool["function_name"].read(agent.functions.emplace_back());
    if (!given(tool["entity_name"]) || !given(tool["allowed_operations"])) continue;
    const std::string entity = tool["entity_name"].text();
    for (std::string& operation : readOperations(tool["allowed_operations"]))
      agent.operations[entity].push_back(std::move(operation));
  }
  RETURN_IF_ERROR(problems.status());
  return agent;
}

}  // namespace postern
