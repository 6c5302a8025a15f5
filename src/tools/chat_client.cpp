#include "tools/chat_client.h"

#include "changes/handler_call.h"
#include "http/fetch.h"

namespace postern {
namespace {

constexpr size_t kLargestCompletion = 1 << 20;
constexpr std::string_view kCompletionsPath = "/chat/completions";

Failure modelFailed(std::string detail) {
  return fail({Code::Unavailable,
               "The agent's model gave no usable answer. Try again later, or tell the server's "
               "owner.",
               std::move(detail)});
}

Result<Json> argumentsOfCall(const Json& given) {
  if (!given.is_string()) return given;
  const std::string_view text = trim(given.get_ref<const std::string&>());
  auto parsed = parseJson(text.empty() ? "{}" : text);
  if (parsed) return parsed;
  return fail(Code::InvalidArgument, "The arguments are not valid JSON. {}",
              parsed.error().message);
}

Result<ChatTurn> readCompletion(const std::string& body) {
  const Json completion = parseJson(body).value_or(Json());
  const Json& choices = member(completion, "choices");
  if (!choices.is_array() || choices.empty() || !member(choices[0], "message").is_object())
    return modelFailed("The chat endpoint's answer is not a chat completion.");
  const Json& message = choices[0]["message"];
  ChatTurn turn{.text = textMember(message, "content"),
                .is_cut = textMember(choices[0], "finish_reason") == "length",
                .message = message};
  turn.message["role"] = "assistant";
  if (member(message, "content").is_array()) {
    for (const Json& part : message["content"]) turn.text += textMember(part, "text");
  }
  if (turn.text.empty()) turn.text = textMember(message, "refusal");
  if (member(message, "tool_calls").is_array()) {
    for (const Json& call : message["tool_calls"]) {
      const Json& function = member(call, "function");
      turn.calls.push_back({textMember(call, "id"), textMember(function, "name"),
                            argumentsOfCall(member(function, "arguments"))});
    }
  }
  if (turn.text.empty() && turn.calls.empty()) return modelFailed("The model's answer is empty.");
  return turn;
}

}  // namespace

Result<ChatClient> ChatClient::open(const ChatSettings& settings, std::stop_token stop) {
  if (settings.url.empty())
    return fail(Code::Unavailable,
                R"(This agent has no model to run on. The server's owner can set "chat": {{"url", )"
                R"("key", "model"}} in postern.jsonc to an OpenAI-compatible endpoint, or give )"
                R"(the agent a "handler", and publish.)");
  ChatClient client;
  ASSIGN_OR_RETURN(client.url_, serviceUrl(settings.url, "the agent's model"));
  if (client.url_.path.ends_with('/')) client.url_.path.pop_back();
  if (!client.url_.path.ends_with(kCompletionsPath)) client.url_.path += kCompletionsPath;
  const auto key = expandEnvironment(settings.key);
  if (!key)
    return fail(
        {Code::Unavailable,
         R"(The key of "chat" is not in the server's environment. Tell the server's owner.)",
         key.error().message});
  client.key_ = trim(*key);
  client.model_ = settings.model;
  client.stop_ = std::move(stop);
  return client;
}

Result<ChatTurn> ChatClient::complete(Json request, Deadline deadline) const {
  const Failure late =
      fail(Code::Timeout, "The agent ran out of time. Ask it for one thing at a time.");
  request["model"] = model_;
  FetchProgress progress;
  FetchOptions options{.most_bytes = kLargestCompletion,
                       .timeout = std::chrono::ceil<std::chrono::milliseconds>(
                           deadline - std::chrono::steady_clock::now()),
                       .allow_private = true,
                       .allow_http = true,
                       .method = "POST",
                       .headers = {{"Content-Type", "application/json"}},
                       .body = toJson(request),
                       .stop = stop_,
                       .progress = &progress};
  if (options.timeout.count() <= 0) return late;
  if (!key_.empty()) options.headers.emplace_back("Authorization", "Bearer " + key_);
  const auto fetched = fetch(url_, options);
  if (progress.timed_out) return late;
  if (!fetched)
    return modelFailed(fetched.error().detail.empty() ? fetched.error().message
                                                      : fetched.error().detail);
  if (fetched->status != 200)
    return modelFailed(fmt::format("The chat endpoint answered with status {}.", fetched->status));
  return readCompletion(fetched->body);
}

}  // namespace postern
