// The definitions of the tools that run the application's own functions and agents.
#include "tools/tool_definitions.h"

namespace postern {

Tool functionTool(const AppFunction& function) {
  Tool tool{.kind = Tool::Kind::Function,
            .name = function.name,
            .title = function.title,
            .description = function.description,
            .input_schema = function.input_schema,
            .example = Json::object(),
            .read_only = function.read_only,
            .destructive = function.destructive,
            .output_schema = outputSchema({}),
            .function = &function};
  Json& properties = tool.input_schema["properties"];
  if (properties.is_null()) properties = Json::object();
  for (const Json& name : member(function.input_schema, "required")) {
    if (name.is_string()) tool.example[name.get<std::string>()] = nullptr;
  }
  if (function.read_only) return tool;
  const Json own = changeProperties();
  for (const auto& item : own.items()) properties.emplace(item.key(), item.value());
  tool.output_schema = outputSchema({{"status", "string"},
                                     {"proposal_id", "string"},
                                     {"review_url", "string"},
                                     {"note", "string"}},
                                    {"status"});
  tool.description +=
      function.approval
          ? "\nIt makes a proposal: nothing runs until the person approves it at review_url. "
            "list_proposals, given the proposal_id, then has the result."
          : "\nIt normally runs at once (status applied), and cannot be undone.";
  return tool;
}

Tool agentTool(const Agent& agent, const std::vector<Tool>& tools, bool writes) {
  const bool is_apps_own = !agent.handler.empty();
  return {
      .kind = Tool::Kind::Message,
      .name = agent.tool,
      .title = "Ask the agent " + agent.name,
      .description = fmt::format(
          "Send a message to the application's agent {}, which acts for the signed-in person, and "
          "get its reply.{}{}",
          agent.name, agent.description.empty() ? "" : "\n", agent.description),
      .input_schema = objectSchema(
          {{"message", property("string", "What to say to the agent.")},
           {"conversation_id",
            property("string", "As an earlier reply gave it, to go on. Leave it out to start.")}},
          {"message"}),
      .example = {{"message", "What can you help me with?"}},
      .read_only = !writes || (!is_apps_own && std::ranges::all_of(tools, &Tool::read_only)),
      .destructive = writes && (is_apps_own || std::ranges::any_of(tools, &Tool::destructive)),
      .output_schema = outputSchema({{"reply", "string"},
                                     {"conversation_id", "string"},
                                     {"changes", "array"},
                                     {"incomplete", "boolean"}},
                                    {"reply"}),
      .agent = &agent};
}

}  // namespace postern
