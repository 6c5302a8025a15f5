// ToolRunner's calls of an application's read-only functions and its agents.
#include "agents/agent_message.h"
#include "tools/arguments.h"
#include "tools/tool_runner.h"
#include "writes/checked_write.h"

namespace postern {
namespace {

// A list counts as its items, as does the longest that an object holds. Anything else is one row.
int64_t rowsInResult(const Json& result) {
  if (result.is_array()) return std::ssize(result);
  int64_t rows = 1;
  for (const Json& part : result) {
    if (part.is_array()) rows = std::max<int64_t>(rows, std::ssize(part));
  }
  return rows;
}

}  // namespace

Failure stoppedByCaller() {
  return fail(Code::Timeout, "The caller stopped waiting, so the agent was stopped.");
}

Async<bool> ToolRunner::modeAllowsWrites(const Publication& publication, const Caller& caller) {
  const auto job = [&] { return connectionMode(context_, publication, caller); };
  const Result<std::string> mode = co_await offload(writers_, caller.subject, job);
  co_return mode.has_value() && *mode != "read_only";
}

Result<Page> ToolRunner::askFunction(const Publication& publication, const Caller& caller,
                                     const Tool& tool, const Json& arguments) {
  ASSIGN_OR_RETURN(const WriteCall asked, readFunctionArguments(tool, arguments));
  const HandlerCall call{tool.function->handler, tool.name, asked.request.items.front().values};
  RETURN_IF_ERROR(checkFunctionArguments(*tool.function, call.body));
  RETURN_IF_ERROR(connectionMode(context_, publication, caller));
  ASSIGN_OR_RETURN(const Json result, callHandler(context_, publication.settings(), caller, call));
  Page page{toJson({{"result", result}})};
  page.rows = rowsInResult(result);
  if (const int64_t per_day = publication.settings().limits.rows_per_day; per_day > 0)
    RETURN_IF_ERROR(rows_.charge(caller.subject, page.rows, per_day));
  return page;
}

Async<Result<std::string>> ToolRunner::message(const Publication& publication, const Caller& caller,
                                               const Tool& tool, const Json& arguments,
                                               std::string_view origin, const AuditRecord& record,
                                               const Channel* channel) {
  const Deadline deadline = std::chrono::steady_clock::now() +
                            std::chrono::milliseconds(publication.settings().chat.timeout_ms);
  const AgentMessage sent{*this, context_, folder_, publication, caller,
                          tool,  origin,   channel, deadline};
  const auto job = [&] {
    return context_.recorded(publication, record,
                             [&](AuditRecord& /*outcome*/) { return sent.answer(arguments); });
  };
  const Result<Json> answer = co_await agents_.run(caller.subject, job);
  if (answer) co_return toJson(*answer);
  co_await detector_.countRefusal(publication, caller, answer.error().code);
  co_return fail(answer.error());
}

}  // namespace postern
