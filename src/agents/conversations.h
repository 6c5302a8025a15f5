#pragma once

#include "base/caller.h"
#include "base/json.h"
#include "query/policy/app_tools.h"
#include "state/store.h"

namespace postern {

/// One caller's conversation with one agent. Calls block.
class Conversation {
 public:
  /// Starts a conversation if `id` is empty. Someone else's is NotFound, like one that has expired.
  static Result<Conversation> open(Store& store, const Caller& caller, const Agent& agent,
                                   const std::string& id, Time now);

  const std::string& id() const { return id_; }

  /// Returns [{"role": "user" or "assistant", "content"}], oldest first.
  const Json& messages() const { return messages_; }

  /// Appends a message and its reply to the stored conversation. It drops the oldest messages, and
  /// the caller's oldest conversations, to keep within the limits.
  Status add(Store& store, const std::string& message, const std::string& reply,
             const ChatSettings& limits, Time now) const;

 private:
  Result<Json> stored(Transaction& reading, Time now) const;

  std::string id_;
  std::string tenant_;
  std::string subject_;
  std::string agent_;
  Json messages_ = Json::array();
};

Status pruneConversations(Store& store, Time now);

}  // namespace postern
