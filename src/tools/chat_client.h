#pragma once

#include <stop_token>

#include "base/clock.h"
#include "http/url.h"
#include "surface/app_tools.h"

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

  /// `request` lacks only the model. Blocks.
  Result<ChatTurn> complete(Json request, Deadline deadline) const;

 private:
  Url url_;
  std::string key_;
  std::string model_;
  std::stop_token stop_;
};

}  // namespace postern
