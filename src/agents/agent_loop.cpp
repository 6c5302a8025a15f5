#include "agents/agent_loop.h"

#include "tools/tool_runner.h"

namespace postern {
namespace {

constexpr size_t kMostCallsInStep = 16;

Json chatTools(const Toolbox& toolbox) {
  Json tools = Json::array();
  for (const Tool& tool : toolbox.tools()) {
    tools.push_back({{"type", "function"},
                     {"function",
                      {{"name", tool.name},
                       {"description", tool.description},
                       {"parameters", tool.input_schema}}}});
  }
  return tools;
}

}  // namespace

Result<ChatTurn> AgentLoop::run(Json messages, int64_t steps, Deadline deadline) {
  Json request{{"messages", std::move(messages)}};
  if (!toolbox_.tools().empty()) request["tools"] = chatTools(toolbox_);
  for (int64_t step = 1;; ++step) {
    if (step == steps && request.contains("tools")) request["tool_choice"] = "none";
    ASSIGN_OR_RETURN(ChatTurn turn, chat_.complete(request, deadline, hooks_.recheck));
    if (turn.calls.empty()) return turn;
    if (step == steps || turn.calls.size() > kMostCallsInStep)
      return fail(Code::OverLimit,
                  "The agent did not finish within {} of up to {} calls. Ask it for one thing at "
                  "a time.",
                  counted(steps, "step"), kMostCallsInStep);
    request["messages"].push_back(std::move(turn.message));
    for (const ChatTurn::Call& call : turn.calls) {
      ASSIGN_OR_RETURN(const std::string result, resultOf(call, deadline));
      request["messages"].push_back(
          {{"role", "tool"}, {"tool_call_id", call.id}, {"content", result}});
    }
    RETURN_IF_ERROR(hooks_.recheck());
  }
}

// A refusal that the model can act on becomes the call's result. Any other ends the loop.
Result<std::string> AgentLoop::resultOf(const ChatTurn::Call& call, Deadline deadline) {
  if (!call.arguments) return refusalText(call.arguments.error());
  if (std::chrono::steady_clock::now() >= deadline) return "TIMEOUT: This was not run.";
  ASSIGN_OR_RETURN(const Admitted admitted, hooks_.admit(call.name));
  Result<std::string> answer = hooks_.run(admitted, call.name, *call.arguments);
  if (const Tool* tool = toolbox_.find(call.name); tool != nullptr && !tool->read_only)
    noteChange(tool->name, answer);
  if (answer || contains(std::array{Code::Paused, Code::NotRecorded, Code::OutcomeUnknown},
                         answer.error().code))
    return answer;
  return refusalText(answer.error());
}

void AgentLoop::noteChange(const std::string& tool, const Result<std::string>& answer) {
  if (!answer) {
    if (answer.error().code == Code::OutcomeUnknown)
      changes_.push_back({{"tool", tool}, {"status", "unconfirmed"}});
    return;
  }
  const Json whole = Json::parse(*answer);
  Json change{{"tool", tool}};
  for (const char* name : {"status", "count", "change_id", "proposal_id", "review_url"}) {
    if (whole.contains(name)) change[name] = whole[name];
  }
  changes_.push_back(std::move(change));
}

}  // namespace postern
