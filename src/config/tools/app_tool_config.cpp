#include <algorithm>

#include "base/crypto.h"
#include "base/json_schema/json_schema.h"
#include "config/tools/agent_file.h"
#include "config/tools/tool_config.h"
#include "http/url.h"

namespace postern {
namespace {

// An address that holds ${NAME} is checked only when it is used.
void readServiceUrl(const ConfigNode& node, std::string& url) {
  node.read(url);
  if (!node || url.find("${") != std::string::npos) return;
  const auto parsed = parseUrl(url);
  if (!parsed || !parsed->isProtected() || parsed->has_userinfo || parsed->query ||
      parsed->has_fragment)
    node.complain(
        "Give an https:// address, or http:// on loopback, with no password or query in it. For "
        "one that holds a secret, write ${NAME}.");
}

void readInputSchema(const ConfigNode& node, AppFunction& function) {
  if (!node || member(node.json(), "type") != "object") {
    return node.complain(
        R"(A function needs an "input_schema", such as {"type": "object", "properties": {...}}.)");
  }
  function.input_schema = node.json();
  if (const auto schema = JsonSchema::compile(node.json()); !schema)
    node.complain(schema.error().message);
  if (node["properties"]["idempotency_key"])
    node["properties"]["idempotency_key"].complain(
        "Postern uses this name itself. Choose another.");
}

void readAnnotations(const ConfigNode& node, AppFunction& function) {
  node.allowKeys({"read_only_hint", "destructive_hint", "idempotent_hint"});
  if (!node["read_only_hint"] || !node["destructive_hint"] || !node["idempotent_hint"]) {
    node.complain(fmt::format(
        R"(Say what {} does: "annotations" needs "read_only_hint", "destructive_hint" and "idempotent_hint", each true or false.)",
        function.name));
  }
  node["read_only_hint"].read(function.read_only);
  node["destructive_hint"].read(function.destructive);
  node["idempotent_hint"].read(function.idempotent);
  if (function.read_only && function.destructive)
    node.complain("A function cannot be both read-only and destructive.");
}

AppFunction readFunction(const ConfigNode& node) {
  node.allowKeys(
      {"title", "description", "input_schema", "handler", "annotations", "approval", "roles"});
  AppFunction function{.name = node.key(), .title = node.key()};
  if (!isPlainName(function.name) || function.name.size() > kLongestToolName)
    node.complain("A function's name is up to 48 ASCII letters, digits and \"_\".");
  node["title"].read(function.title);
  node["description"].read(function.description);
  if (function.description.empty())
    node.complain(R"(A model chooses a tool by its "description". Add one.)");
  readInputSchema(node["input_schema"], function);
  function.handler = node["handler"] ? readHandler(node["handler"]) : function.name;
  readAnnotations(node["annotations"], function);
  function.approval = function.destructive;
  node["approval"].read(function.approval);
  if (function.read_only && function.approval && node["approval"])
    node["approval"].complain(
        "A read-only function changes nothing, so there is nothing to approve.");
  function.roles = readToolRoles(node["roles"]);
  return function;
}

std::string agentToolName(const std::string& name) {
  std::string tool = "message_" + snakeCase(name);
  if (!tool.ends_with('_') && tool.size() <= kLongestToolName) return tool;
  return (tool.ends_with('_') ? "message_agent" : tool.substr(0, kLongestToolName - 7)) + "_" +
         hex(sha256(name)).substr(0, 6);
}

Agent readAgent(const ConfigNode& node, const Path& folder) {
  Agent agent{.name = node.key(),
              .tool = agentToolName(node.key()),
              .handler = readHandler(node["handler"]),
              .roles = readToolRoles(node["roles"])};
  node["file"].read(agent.file);
  if (!agent.file.empty()) {
    const auto file = readAgentFile(folder / agent.file);
    file ? void(agent.description = file->description)
         : node["file"].complain(file.error().message);
  } else if (agent.handler.empty()) {
    node.complain(R"(An agent has a "file" with its instructions and tools, or a "handler".)");
  }
  node["description"].read(agent.description);
  return agent;
}

void claimToolName(const ConfigNode& node, const std::string& name, Surface& surface) {
  if (contains(surface.tools, name))
    node.complain(fmt::format("Another tool is called {}. Rename one of them.", name));
  surface.tools.push_back(name);
}

// Whether one letter was added, left out or replaced, or letters were swapped.
bool isTypoOf(std::string_view typed, std::string_view meant) {
  if (std::is_permutation(typed.begin(), typed.end(), meant.begin(), meant.end())) return true;
  const size_t start = size_t(std::ranges::mismatch(typed, meant).in1 - typed.begin());
  const auto rest = [&](std::string_view word, size_t skipped) {
    return word.substr(std::min(start + skipped, word.size()));
  };
  return rest(typed, 1) == rest(meant, 1) || rest(typed, 1) == rest(meant, 0) ||
         rest(typed, 0) == rest(meant, 1);
}

// Providers keep adding parameters, so any unknown key is passed on to the model, unless it looks
// like a misspelling of one of Postern's own.
void readChatParameters(const ConfigNode& node, Json& parameters) {
  const Strings own{"url",   "key",           "model",         "timeout_ms",
                    "steps", "history_bytes", "conversations", "expire_days"};
  const Strings of_the_loop{"messages",      "tools",  "tool_choice",    "functions",
                            "function_call", "stream", "stream_options", "n"};
  Strings allowed = own;
  for (const ConfigNode& item : node.members()) {
    const std::string& key = item.key();
    const auto is_meant = [&](const std::string& one) {
      return isTypoOf(key, one) || one.starts_with(key + "_");
    };
    const bool is_mistake = contains(Strings{"api_key", "base_url", "api_base"}, key) ||
                            (key != "models" && std::ranges::any_of(own, is_meant));
    if (is_mistake || !isPlainName(key) || key != lowerAscii(key)) continue;
    allowed.push_back(key);
    if (contains(of_the_loop, key)) item.complain("Postern decides this itself. Take it out.");
    parameters[key] = item.json();
  }
  node.allowKeys(allowed);
}

void warnOfMissingAddresses(Draft& draft) {
  Strings unreachable;
  const auto note = [&](const std::string& tool, const std::string& handler) {
    if (draft.settings.handlers.url.empty() && !isHandlerAddress(handler) &&
        !contains(unreachable, tool))
      unreachable.push_back(tool);
  };
  Strings silent;
  for (const AppFunction& function : draft.surface.functions) note(function.name, function.handler);
  for (const auto& [name, exposure] : draft.surface.exposures) {
    for (const auto& [operation, handler] : exposure.handlers)
      note(draft.surface.toolName(operation, name), handler);
  }
  for (const Agent& agent : draft.surface.agents)
    agent.handler.empty() ? silent.push_back(agent.tool) : note(agent.tool, agent.handler);
  if (!unreachable.empty())
    draft.warnings.push_back(
        fmt::format(R"({} cannot run until "handlers" has a "url".)", join(unreachable, ", ")));
  if (!silent.empty() && draft.settings.chat.url.empty())
    draft.warnings.push_back(fmt::format(
        R"({} cannot answer until "chat" has a "url" and a "model".)", join(silent, ", ")));
}

}  // namespace

void readHandlerSettings(const ConfigNode& node, HandlerSettings& handlers) {
  node.allowKeys({"url", "timeout_ms"});
  readServiceUrl(node["url"], handlers.url);
  node["timeout_ms"].read(handlers.timeout_ms, 100, 120'000);
}

void readChatSettings(const ConfigNode& node, ChatSettings& chat) {
  readChatParameters(node, chat.parameters);
  readServiceUrl(node["url"], chat.url);
  node["key"].read(chat.key);
  if (node["key"] && !isPlaceholder(chat.key))
    node["key"].complain(R"(Keep the key in the environment, and write "key": "${NAME}".)");
  node["model"].read(chat.model);
  if (chat.url.empty() != chat.model.empty())
    node.complain(R"("chat" needs both a "url", such as "https://api.example/v1", and a "model".)");
  node["timeout_ms"].read(chat.timeout_ms, 100, 300'000);
  node["steps"].read(chat.steps, 1, 50);
  node["history_bytes"].read(chat.history_bytes, 1000, 4'000'000);
  node["conversations"].read(chat.conversations, 1, 10'000);
  node["expire_days"].read(chat.expire_days, 1, 3650);
}

std::string readHandler(const ConfigNode& node) {
  std::string handler = node.text();
  const bool is_name = isMadeOf(handler, "_-/") && join(split(handler, '/'), "/") == handler;
  if (isHandlerAddress(handler)) {
    readServiceUrl(node, handler);
  } else if (node && !is_name) {
    node.complain(
        R"(A handler is an address, or a name of letters, digits, "_", "-" and "/" under "handlers.url".)");
  }
  return handler;
}

void readAppTools(const ConfigNode& root, const Path& folder, Draft& draft) {
  Surface& surface = draft.surface;
  for (const ConfigNode& node : root["functions"].members()) {
    surface.functions.push_back(readFunction(node));
    claimToolName(node, node.key(), surface);
  }
  const auto has_writes = [](const auto& entry) { return entry.second.isWritable(); };
  if (surface.hasWritingFunction() && std::ranges::none_of(surface.exposures, has_writes)) {
    for (const char* name : {"list_proposals", "withdraw_proposal"})
      claimToolName(root["functions"], name, surface);
  }
  for (const ConfigNode& node : root["agents"].members()) {
    node.allowKeys({"file", "description", "expose", "handler", "roles"});
    bool is_exposed = true;
    node["expose"].read(is_exposed);
    if (!is_exposed) {
      draft.inventory.excluded_agents.push_back(node.key());
      continue;
    }
    surface.agents.push_back(readAgent(node, folder));
    claimToolName(node, surface.agents.back().tool, surface);
  }
  warnOfMissingAddresses(draft);
}

}  // namespace postern
