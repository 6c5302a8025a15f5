#pragma once

#include <functional>
#include <stop_token>

#include "base/clock.h"
#include "http/fetch.h"
#include "query/policy/app_tools.h"

namespace postern {

/// What a model said, and the tools that it wants run.
struct ChatTurn {
  struct Call {
    std::string id;
    std::string name;
    Result<Json> arguments;
  };

  std::string text;
  std::vector<Call> calls;
  bool is_cut = false;  ///< The model ran out of room.
  Json message;         ///< As it came: some providers want their own additions back.
};

/// An OpenAI-compatible chat completions endpoint. No failure holds its key, its address or its
/// words, which may repeat either.
class ChatClient {
 public:
  /// Unavailable, saying what to configure, if there is none.
  static Result<ChatClient> open(const ChatSettings& settings, std::stop_token stop);

  /// `request` lacks the model and the owner's parameters. After a fault that may pass, it is sent
  /// up to twice more, if the deadline leaves time and `may_retry` agrees. Blocks.
  Result<ChatTurn> complete(Json request, Deadline deadline,
                            const std::function<Status()>& may_retry) const;

 private:
  Result<Fetched> post(const std::string& body, Deadline deadline) const;
  Failure refusalIn(const Fetched& answer) const;

  Url url_;
  std::string key_;
  std::string model_;
  Json parameters_;
  std::stop_token stop_;
};

}  // namespace postern
