#include "agents/chat_client.h"

#include "base/periodic.h"
#include "writes/handler_call.h"

namespace postern {
namespace {

constexpr size_t kLargestCompletion = 1 << 20;
constexpr int kMostChatTries = 3;
constexpr std::chrono::milliseconds kFirstChatPause{500};
constexpr std::string_view kCompletionsPath = "/chat/completions";

Failure modelFailed(std::string detail) {
  return fail({Code::Unavailable,
               "The agent's model gave no usable answer. Try again later, or tell the server's "
               "owner.",
               std::move(detail)});
}

// Some providers send a list of one error.
Json providerError(const Fetched& answer) {
  const Json body = parseJson(answer.body).value_or(Json());
  return member(body.is_array() && !body.empty() ? body[0] : body, "error");
}

// These are the faults that OpenAI's own clients retry, except a spent quota, which is also a 429.
bool isTransientFault(const Fetched& answer) {
  if (const std::string told = answer.header("x-should-retry"); told == "true" || told == "false")
    return told == "true";
  if (answer.status == 429) return member(providerError(answer), "code") != "insufficient_quota";
  return answer.status == 408 || answer.status == 409 || answer.status >= 500;
}

std::chrono::milliseconds pauseAfter(const Result<Fetched>& answer, int tries) {
  const std::chrono::milliseconds usual = kFirstChatPause * tries;
  if (!answer) return usual;
  const int64_t exact = parseInteger(answer->header("retry-after-ms")).value_or(0);
  if (exact > 0) return std::chrono::milliseconds(std::min<int64_t>(exact, INT32_MAX));
  if (answer->retry_after.count() > 0) return answer->retry_after;
  return usual;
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
  client.parameters_ = settings.parameters;
  client.stop_ = std::move(stop);
  return client;
}

Result<ChatTurn> ChatClient::complete(Json request, Deadline deadline,
                                      const std::function<Status()>& may_retry) const {
  request["model"] = model_;
  for (const auto& item : parameters_.items()) request.emplace(item.key(), item.value());
  if (!request.contains("tools")) request.erase("parallel_tool_calls");  // OpenAI would refuse it.
  const std::string body = toJson(request);
  for (int tries = 1;; ++tries) {
    const Result<Fetched> answer = post(body, deadline);
    if (answer && answer->status == 200) return readCompletion(answer->body);
    const std::chrono::milliseconds pause = pauseAfter(answer, tries);
    const bool is_transient =
        answer ? isTransientFault(*answer) : answer.error().code == Code::Unavailable;
    if (!is_transient || tries == kMostChatTries ||
        std::chrono::steady_clock::now() + pause >= deadline || !sleepUnlessStopped(stop_, pause))
      return answer ? refusalIn(*answer) : fail(answer.error());
    RETURN_IF_ERROR(may_retry());
  }
}

// Of the provider's words, only a code and a parameter's name reach the log.
Failure ChatClient::refusalIn(const Fetched& answer) const {
  constexpr size_t kLongestWord = 40;
  const Json error = providerError(answer);
  std::string detail = fmt::format("The chat endpoint answered with status {}", answer.status);
  for (const char* part : {"code", "param"}) {
    const std::string word = textMember(error, part);
    if (!word.empty() && word.size() <= kLongestWord &&
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos &&
        (key_.empty() || word.find(key_) == std::string::npos))
      detail += fmt::format(", {} {}", part, word);
  }
  if (isTransientFault(answer)) return modelFailed(detail + ".");
  return sourceFault("The agent's model refused the request as this server makes it.",
                     detail + ".");
}

Result<Fetched> ChatClient::post(const std::string& body, Deadline deadline) const {
  const Failure late =
      fail(Code::Timeout, "The agent ran out of time. Ask it for one thing at a time.");
  FetchProgress progress;
  FetchOptions options{.most_bytes = kLargestCompletion,
                       .timeout = std::chrono::ceil<std::chrono::milliseconds>(
                           deadline - std::chrono::steady_clock::now()),
                       .allow_private = true,
                       .allow_http = true,
                       .method = "POST",
                       .headers = {{"Content-Type", "application/json"}},
                       .body = body,
                       .stop = stop_,
                       .progress = &progress};
  if (options.timeout.count() <= 0) return late;
  if (!key_.empty()) options.headers.emplace_back("Authorization", "Bearer " + key_);
  auto fetched = fetch(url_, options);
  if (progress.timed_out) return late;
  if (fetched) return fetched;
  if (fetched.error().code == Code::OverLimit)
    return fail(Code::OverLimit, "The model's answer is too long. Ask the agent for less.");
  return modelFailed(fetched.error().detail);
}

}  // namespace postern
