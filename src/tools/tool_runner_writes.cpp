// ToolRunner's handlers that block: writes, proposals, an application's functions, and agents.
#include "tools/arguments.h"
#include "tools/tool_runner.h"
#include "writes/checked_write.h"

namespace postern {
namespace {

bool goesToHandler(const ToolCall& call) {
  const Tool& tool = call.tool;
  const auto& exposures = call.admitted.publication()->surface().exposures;
  const auto found =
      exposures.find(tool.entity.empty() ? textMember(call.arguments, "entity") : tool.entity);
  return tool.function != nullptr ||
         (found != exposures.end() && found->second.handlers.contains(tool.operation));
}

// A list counts as its items, and an object as the longest list in it. Anything else is one row.
int64_t rowsInResult(const Json& result) {
  if (result.is_array()) return std::ssize(result);
  int64_t rows = 1;
  for (const Json& part : result) {
    if (part.is_array()) rows = std::max<int64_t>(rows, std::ssize(part));
  }
  return rows;
}

}  // namespace

void withholdRows(Json& answer, const Error& why) {
  answer["rows"] = Json::array();
  answer["truncated"] = true;
  answer["note"] = "All were written, but cannot be shown. " + why.message;
}

Async<Status> ToolRunner::checkNotPaused(const Admitted& admitted) {
  const auto job = [&]() -> Status {
    RETURN_IF_ERROR(connectionMode(context_, admitted));
    return {};
  };
  co_return co_await offload(writers_, admitted.caller().subject, job);
}

Async<bool> ToolRunner::modeAllowsWrites(const Admitted& admitted) {
  const auto job = [&] {
    const auto mode = connectionMode(context_, admitted);
    return mode.has_value() && *mode != ConnectionMode::ReadOnly;
  };
  co_return co_await offload(writers_, admitted.caller().subject, job);
}

Async<Result<Answer>> ToolRunner::listProposals(const ToolCall& call) {
  const Admitted& admitted = call.admitted;
  const auto job = [&]() -> Result<Answer> {
    ASSIGN_OR_RETURN(const std::string id, readProposalArguments(call.tool, call.arguments));
    ASSIGN_OR_RETURN(const Json answer, ownProposals(context_, admitted, id));
    return Answer{toJson(answer)};
  };
  co_return co_await offload(writers_, admitted.caller().subject, job);
}

Async<Result<Answer>> ToolRunner::askFunction(const ToolCall& call) {
  const Admitted& admitted = call.admitted;
  const AppFunction& function = *call.tool.function;
  const auto job = [&]() -> Result<Answer> {
    ASSIGN_OR_RETURN(const WriteCall asked, readFunctionArguments(call.tool, call.arguments));
    const HandlerCall request{function.handler, call.tool.name, asked.request.items.front().values};
    RETURN_IF_ERROR(checkFunctionArguments(function, request.body));
    RETURN_IF_ERROR(connectionMode(context_, admitted));
    ASSIGN_OR_RETURN(const Json result, callHandler(context_, admitted.publication()->settings(),
                                                    admitted.caller(), request));
    const int64_t rows = rowsInResult(result);
    RETURN_IF_ERROR(admission_.chargeRows(admitted, rows));
    return Answer{toJson({{"result", result}}), rows};
  };
  co_return co_await handlers_.run(admitted.caller().subject, job);
}

Async<Result<Json>> ToolRunner::write(const ToolCall& call, const AuditRecord& record) {
  const auto job = [&] {
    return context_.recorded(*call.admitted.publication(), record,
                             [&](AuditRecord& outcome) { return chargeAndWrite(call, outcome); });
  };
  const std::string& lane = call.admitted.caller().subject;
  if (goesToHandler(call)) co_return co_await handlers_.run(lane, job);
  co_return co_await offload(writers_, lane, job);
}

Result<Json> ToolRunner::chargeAndWrite(const ToolCall& call, AuditRecord& record) {
  const Admitted& admitted = call.admitted;
  ASSIGN_OR_RETURN(const WriteCall asked, call.tool.function != nullptr
                                              ? readFunctionArguments(call.tool, call.arguments)
                                              : readWriteArguments(call.tool, call.arguments));
  const bool creates = call.tool.operation == "create";
  // An update or a delete shows its rows, so it would otherwise be a way to read past the quota.
  if (!creates) RETURN_IF_ERROR(admission_.chargeRows(admitted, std::ssize(asked.request.items)));
  ASSIGN_OR_RETURN(Json answer, writeOrPropose(context_, admitted, asked, record.change));
  // New rows hold what defaults and triggers put there, which may come from other rows.
  if (const int64_t shown = std::ssize(member(answer, "rows")); creates && shown > 0) {
    if (const Status charged = admission_.chargeRows(admitted, shown); !charged)
      withholdRows(answer, charged.error());
  }
  record.rows = answer.value("count", 0) + answer.value("cascaded", 0);
  return answer;
}

Async<Result<Json>> ToolRunner::withdraw(const ToolCall& call, const AuditRecord& record) {
  const Admitted& admitted = call.admitted;
  const auto work = [&](AuditRecord& outcome) -> Result<Json> {
    ASSIGN_OR_RETURN(const std::string id, readProposalArguments(call.tool, call.arguments));
    ASSIGN_OR_RETURN(Json answer, withdrawProposal(context_, admitted, id));
    outcome.change = id;
    return answer;
  };
  const auto job = [&] { return context_.recorded(*admitted.publication(), record, work); };
  co_return co_await offload(writers_, admitted.caller().subject, job);
}

Async<Result<Json>> ToolRunner::messageAgent(const ToolCall& call, const AuditRecord& record) {
  const Publication& publication = *call.admitted.publication();
  // The time spent waiting for a thread counts towards the deadline.
  const Deadline deadline = std::chrono::steady_clock::now() +
                            std::chrono::milliseconds(publication.settings().chat.timeout_ms);
  const auto job = [&] {
    return context_.recorded(publication, record,
                             [&](AuditRecord& /*outcome*/) { return run_agent_(call, deadline); });
  };
  co_return co_await agents_.run(call.admitted.caller().subject, job);
}

}  // namespace postern
