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
  Json message;         ///< The message as it came. Some providers want their additions back.
};

/// A client of an OpenAI-compatible chat completions endpoint. No error holds the endpoint's key or
/// address, nor its own text, which may repeat either.
class ChatClient {
 public:
  /// Fails with Unavailable, saying what to configure, if no endpoint is set.
  static Result<ChatClient> open(const ChatSettings& settings, std::stop_token stop);

  /// Adds the model and the owner's parameters to `request`, and sends it. After a transient fault
  /// it is sent up to twice more, if the deadline leaves time and `may_retry` agrees. Blocks.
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
