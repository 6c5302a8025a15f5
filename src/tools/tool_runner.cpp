#include "tools/tool_runner.h"

#include "base/log.h"
#include "changes/undertaking.h"
#include "plan/planner.h"
#include "tools/agent_message.h"
#include "tools/arguments.h"
#include "tools/describe.h"
#include "tools/report_page.h"
#include "tools/self_answers.h"

namespace postern {
namespace {

Result<Plan> planCall(const Planner& planner, const Tool& tool, const Json& arguments, Time now,
                      size_t& from_byte) {
  if (tool.kind == Tool::Kind::Report) {
    ASSIGN_OR_RETURN(ReportRequest request, readReportArguments(tool, arguments));
    request.now = now;
    return planner.report(request);
  }
  if (tool.kind == Tool::Kind::Aggregate) {
    ASSIGN_OR_RETURN(const AggregateRequest request, readAggregateArguments(tool, arguments));
    return planner.aggregate(request);
  }
  ASSIGN_OR_RETURN(const QueryArguments query, readQueryArguments(tool, arguments));
  from_byte = query.from_byte;
  return planner.query(query.request);
}

bool tellsOfRows(const Error& error) {
  return !contains(std::array{Code::Unavailable, Code::SourceChanged, Code::Paused}, error.code);
}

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

// A list counts as its items, as does the longest that an object holds. Anything else is one row.
int64_t rowsInResult(const Json& result) {
  if (result.is_array()) return std::ssize(result);
  int64_t rows = 1;
  for (const Json& part : result) {
    if (part.is_array()) rows = std::max<int64_t>(rows, std::ssize(part));
  }
  return rows;
}

Failure unknownTool(const Toolbox& toolbox, std::string_view name) {
  Strings names;
  for (const Tool& tool : toolbox.tools()) names.push_back(tool.name);
  return fail(Code::UnknownTool, "There is no tool {}. {}", inQuotes(name),
              suggestion(name, names));
}

}  // namespace

std::string refusalText(const Error& error) {
  return fmt::format("{}: {}", error.label(), error.message);
}

std::shared_ptr<const Toolbox> ToolRunner::toolsFor(const PublicationPtr& publication,
                                                    const Caller& caller, bool writes) {
  const RoleView& view = publication->viewFor(caller);
  const std::lock_guard lock(mutex_);
  if (toolboxes_for_ != publication) {
    toolboxes_for_ = publication;
    toolboxes_.clear();
  }
  auto& toolbox = toolboxes_[{&view, writes}];
  if (!toolbox) toolbox = std::make_shared<const Toolbox>(*publication, view, writes);
  return toolbox;
}

Async<Result<Page>> ToolRunner::read(const PublicationPtr& publication, const Caller& caller,
                                     const Tool& tool, const Json& arguments) {
  size_t from_byte = 0;
  const Result<Plan> plan = planCall(Planner(publication, caller, cursors_), tool, arguments,
                                     context_.clock.now(), from_byte);
  if (!plan) co_return fail(plan.error());

  Page page;
  const RowReader reader = [&](Rows& rows) -> Status {
    ASSIGN_OR_RETURN(page, plan->report() != nullptr ? readReport(*plan, rows, cursors_)
                                                     : readPage(*plan, rows, cursors_, from_byte));
    if (const Json mirror = rows.mirror(); !mirror.is_null())
      page.json.insert(page.json.size() - 1, R"(,"mirror":)" + toJson(mirror));
    return {};
  };
  Status outcome = co_await context_.source.read(*plan, reader);
  // A refusal that came of the rows, such as that none matches, tells as much as an empty answer.
  const int64_t per_day = plan->limits().rows_per_day;
  const int64_t shown = outcome ? page.rows : 0;
  if (per_day > 0 && (outcome || tellsOfRows(outcome.error())) &&
      !rows_.chargeAtOnce(caller.subject, shown, per_day)) {
    const auto charge = [&] { return rows_.charge(caller.subject, shown, per_day); };
    const Status charged = co_await offload(workers_, caller.subject, charge);
    if (!charged) co_return fail(charged.error());
  }
  if (!outcome) co_return fail(outcome.error());
  if (const Selection* selection = plan->selection();
      selection != nullptr && selection->by_id && page.rows == 0) {
    co_return fail(Code::NotFound, "No {} has that id. Search with where instead.",
                   selection->entity->name);
  }
  co_return page;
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
                                               const Door* door) {
  const Deadline deadline = std::chrono::steady_clock::now() +
                            std::chrono::milliseconds(publication.settings().chat.timeout_ms);
  const AgentMessage sent{*this, context_, folder_, publication, caller,
                          tool,  origin,   door,    deadline};
  const auto job = [&] {
    return context_.recorded(publication, record,
                             [&](AuditRecord& /*outcome*/) { return sent.answer(arguments); });
  };
  const Result<Json> answer = co_await agents_.run(caller.subject, job);
  if (answer) co_return toJson(*answer);
  co_await watch_.countRefusal(publication, caller, answer.error().code);
  co_return fail(answer.error());
}

void ToolRunner::stop() {
  context_.stopping.request_stop();
  agents_.finish();
  handlers_.finish();
}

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
    co_await watch_.countRefusal(publication, caller, answer.error().code);
    co_return fail(answer.error());
  }
  const int64_t shown = std::ssize(member(*answer, "rows"));
  const Status watched = co_await watch_.countRows(publication, caller, shown);
  if (!watched) withholdRows(*answer, watched.error());
  co_return toJson(*answer);
}

Async<Result<std::string>> ToolRunner::run(const PublicationPtr& publication, const Caller& caller,
                                           std::string_view name, const Json& arguments,
                                           std::string_view origin, const Door* door) {
  const auto started = std::chrono::steady_clock::now();
  AuditRecord record{.event = "request", .method = "tools/call", .surface = publication->number()};
  record.setCaller(caller);

  const bool is_inner = door != nullptr && door->toolbox != nullptr;
  if (is_inner) record.method = door->agent;
  const auto toolbox = is_inner ? door->toolbox : toolsFor(publication, caller);
  const Tool* tool = toolbox->find(name);
  if (tool != nullptr) record.tool = tool->name;
  Status unpaused = context_.switches.checkAssistant(caller, record.tool);
  if (unpaused) unpaused = co_await pauses_.check(*publication, caller);
  if (unpaused && tool != nullptr && tool->agent != nullptr)
    co_return co_await message(*publication, caller, *tool, arguments, origin, record, door);
  if (unpaused && tool != nullptr && !tool->read_only)
    co_return co_await write(*publication, caller, *tool, arguments, origin, record);

  Result<Page> page;
  if (!unpaused) {
    page = fail(unpaused.error());
  } else if (tool == nullptr && !is_inner &&
             toolsFor(publication, caller, true)->find(name) != nullptr) {
    record.tool = name;
    page = fail(Code::NotAllowed,
                "This connection is read-only. The person can connect again and allow changes.");
  } else if (tool == nullptr) {
    page = unknownTool(*toolbox, name);
  } else if (tool->kind == Tool::Kind::ListProposals) {
    const auto job = [&]() -> Result<Page> {
      ASSIGN_OR_RETURN(const std::string id, readProposalArguments(*tool, arguments));
      ASSIGN_OR_RETURN(const Json answer, ownProposals(context_, *publication, caller, id, origin));
      return Page{toJson(answer)};
    };
    page = co_await offload(writers_, caller.subject, job);
  } else if (tool->kind == Tool::Kind::Function) {
    const auto job = [&] { return askFunction(*publication, caller, *tool, arguments); };
    page = co_await handlers_.run(caller.subject, job);
  } else if (tool->kind == Tool::Kind::Self) {
    page = readReportArguments(*tool, arguments).map([&](const ReportRequest& /*none*/) {
      return Page{toJson(answerAboutSelf(*tool->named, *publication, caller, *toolbox))};
    });
  } else if (tool->kind == Tool::Kind::Describe) {
    page = describe(*tool, arguments, publication, caller, cursors_);
  } else {
    const Counted expected = context_.trail.expect();
    page = co_await read(publication, caller, *tool, arguments);
  }

  if (page) {
    const Status watched = co_await watch_.countRows(*publication, caller, page->rows);
    if (!watched) page = fail(watched.error());
  } else {
    co_await watch_.countRefusal(*publication, caller, page.error().code);
  }

  if (!page) record.setRefusal(page.error());
  if (!page && !page.error().detail.empty()) logFault(record.tool, page.error());
  if (publication->settings().audit.counts) record.setCounts(page ? page->rows : 0, started);
  const Status recorded = co_await context_.trail.write(std::move(record));
  if (!recorded) co_return fail(recorded.error());
  if (!page) co_return fail(page.error());
  co_return std::move(page->json);
}

}  // namespace postern
