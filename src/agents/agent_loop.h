#pragma once

#include "admission/admitted.h"
#include "agents/chat_client.h"
#include "tools/toolbox.h"

namespace postern {

/// Asks a model, runs the tools that it calls, and asks again, until it replies or meets a limit.
class AgentLoop {
 public:
  struct Hooks {
    /// Called before the model is asked again. A refusal ends the loop.
    std::function<Status()> recheck;
    /// Called before each tool call, to admit it. A refusal ends the loop.
    std::function<Result<Admitted>(const std::string& tool)> admit;
    std::function<Result<std::string>(const Admitted&, const std::string& tool, const Json&)> run;
  };

  AgentLoop(const ChatClient& chat, const Toolbox& toolbox, Hooks hooks)
      : chat_(chat), toolbox_(toolbox), hooks_(std::move(hooks)) {}

  /// Returns the model's reply to `messages`, after at most `steps` requests to it. Blocks.
  Result<ChatTurn> run(Json messages, int64_t steps, Deadline deadline);

  /// Returns what was applied or proposed, or may have been. The list is Postern's own, so it holds
  /// whatever the model says and however the loop ended.
  const Json& changes() const { return changes_; }

 private:
  Result<std::string> resultOf(const ChatTurn::Call& call, Deadline deadline);
  void noteChange(const std::string& tool, const Result<std::string>& answer);

  const ChatClient& chat_;
  const Toolbox& toolbox_;
  const Hooks hooks_;
  Json changes_ = Json::array();
};

}  // namespace postern
