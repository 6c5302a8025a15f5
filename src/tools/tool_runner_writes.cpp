// ToolRunner's writes and proposals.
#include "tools/arguments.h"
#include "tools/tool_runner.h"
#include "writes/checked_write.h"

namespace postern {
namespace {

// The write has committed, so only its rows can be held back.
void withholdRows(Json& answer, const Error& why) {
  answer["rows"] = Json::array();
  answer["truncated"] = true;
  answer["note"] = "All were written, but cannot be shown. " + why.message;
}

bool goesToHandler(const Surface& surface, const Tool& tool, const Json& arguments) {
  const auto found =
      surface.exposures.find(tool.entity.empty() ? textMember(arguments, "entity") : tool.entity);
  return tool.function != nullptr ||
         (found != surface.exposures.end() && found->second.handlers.contains(tool.operation));
}

}  // namespace

Result<Json> ToolRunner::change(const Publication& publication, const Caller& caller,
                                const Tool& tool, const Json& arguments, std::string_view origin,
                                AuditRecord& record) {
  if (tool.kind == Tool::Kind::Withdraw) {
    ASSIGN_OR_RETURN(const std::string id, readProposalArguments(tool, arguments));
    ASSIGN_OR_RETURN(Json answer, withdrawProposal(context_, publication, caller, id));
    record.change = id;
    return answer;
  }
  ASSIGN_OR_RETURN(const WriteCall call, tool.function != nullptr
                                             ? readFunctionArguments(tool, arguments)
                                             : readWriteArguments(tool, arguments));
  const auto charge = [&](int64_t rows) -> Status {
    const int64_t per_day = publication.settings().limits.rows_per_day;
    if (per_day == 0) return {};
    return rows_.charge(caller.subject, rows, per_day);
  };
  const bool creates = tool.operation == "create";
  // An update or a delete shows its rows, so it would be a way to read past the day's limit.
  if (!creates) RETURN_IF_ERROR(charge(std::ssize(call.request.items)));
  ASSIGN_OR_RETURN(Json answer,
                   writeOrPropose(context_, publication, caller, call, origin, record.change));
  // New rows hold what defaults and triggers put there, which may come from other rows.
  if (const int64_t shown = std::ssize(member(answer, "rows")); creates && shown > 0) {
    if (const Status charged = charge(shown); !charged) withholdRows(answer, charged.error());
  }
  record.rows = answer.value("count", 0) + answer.value("cascaded", 0);
  return answer;
}

Async<Result<std::string>> ToolRunner::write(const Publication& publication, const Caller& caller,
                                             const Tool& tool, const Json& arguments,
                                             std::string_view origin, const AuditRecord& record) {
  const auto job = [&] {
    return context_.recorded(publication, record, [&](AuditRecord& outcome) {
      return change(publication, caller, tool, arguments, origin, outcome);
    });
  };
  Result<Json> answer;
  if (goesToHandler(publication.surface(), tool, arguments)) {
    answer = co_await handlers_.run(caller.subject, job);
  } else {
    answer = co_await offload(writers_, caller.subject, job);
  }
  if (!answer) {
    co_await detector_.countRefusal(publication, caller, answer.error().code);
    co_return fail(answer.error());
  }
  const int64_t shown = std::ssize(member(*answer, "rows"));
  const Status watched = co_await detector_.countRows(publication, caller, shown);
  if (!watched) withholdRows(*answer, watched.error());
  co_return toJson(*answer);
}

}  // namespace postern
