#include "agents/conversations.h"

#include "base/crypto.h"

namespace postern {

Result<Conversation> Conversation::open(Store& store, const Caller& caller, const Agent& agent,
                                        const std::string& id, Time now) {
  Conversation conversation;
  conversation.id_ = id.empty() ? "c_" + hex(randomBytes(12)) : id;
  conversation.tenant_ = caller.tenant.id;
  conversation.subject_ = caller.subject;
  conversation.agent_ = agent.name;
  if (id.empty()) return conversation;
  ASSIGN_OR_RETURN(conversation.messages_, store.read([&](Transaction& reading) {
    return conversation.stored(reading, now);
  }));
  if (conversation.messages_.empty())
    return fail(Code::NotFound,
                "You have no such conversation with this agent; it may have expired. Leave out "
                "conversation_id to start one.");
  return conversation;
}

Result<Json> Conversation::stored(Transaction& reading, Time now) const {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT messages FROM conversations WHERE id = $1 AND tenant = "
                                    "$2 AND subject = $3 AND agent = $4 AND expires_at > $5",
                                    {id_, tenant_, subject_, agent_, now}));
  return parseJson(row ? row->text(0) : "[]");
}

Status Conversation::add(Store& store, const std::string& message, const std::string& reply,
                         const ChatSettings& limits, Time now) const {
  return store.write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(Json all, stored(writing, now));
    all.push_back({{"role", "user"}, {"content", message}});
    all.push_back({{"role", "assistant"}, {"content", reply}});
    auto first = all.begin();
    for (int64_t size = std::ssize(toJson(all));
         size > limits.history_bytes && all.end() - first > 2; first += 2)
      size -= std::ssize(toJson(first[0])) + std::ssize(toJson(first[1])) + 2;
    all.erase(all.begin(), first);
    RETURN_IF_ERROR(writing.execute(
        "INSERT INTO conversations VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET "
        "messages = $5, expires_at = $6",
        {id_, tenant_, subject_, agent_, toJson(all),
         now + std::chrono::days(limits.expire_days)}));
    return writing.enqueue(
        "DELETE FROM conversations WHERE tenant = $1 AND subject = $2 AND id <> $3 AND id NOT IN "
        "(SELECT id FROM conversations WHERE tenant = $1 AND subject = $2 AND id <> $3 ORDER BY "
        "expires_at DESC LIMIT $4)",
        {tenant_, subject_, id_, limits.conversations - 1});
  });
}

Status pruneConversations(Store& store, Time now) {
  return store.writeOne("DELETE FROM conversations WHERE expires_at <= $1", {now});
}

}  // namespace postern
