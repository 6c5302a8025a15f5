#include "tools/tool_runner.h"

#include "base/log.h"
#include "limits/row_quota.h"
#include "plan/planner.h"
#include "tools/arguments.h"
#include "tools/describe.h"

namespace postern {
namespace {

Result<Plan> planCall(const Planner& planner, const Tool& tool, const Json& arguments,
                      size_t& from_byte) {
  if (tool.kind == Tool::Kind::Aggregate) {
    ASSIGN_OR_RETURN(const AggregateRequest request, readAggregateArguments(tool, arguments));
    return planner.aggregate(request);
  }
  ASSIGN_OR_RETURN(const QueryArguments query, readQueryArguments(tool, arguments));
  from_byte = query.from_byte;
  return planner.query(query.request);
}

Failure unknownTool(const Toolbox& toolbox, std::string_view name) {
  Strings names;
  for (const Tool& tool : toolbox.tools()) names.push_back(tool.name);
  return fail(Code::UnknownTool, "There is no tool {}. {}", inQuotes(name),
              suggestion(name, names));
}

}  // namespace

std::string refusalText(const Error& error) {
  return fmt::format("{}: {}", codeName(error.code), error.message);
}

std::shared_ptr<const Toolbox> ToolRunner::toolsFor(const PublicationPtr& publication,
                                                    const Caller& caller) {
  const RoleView& view = publication->viewFor(caller);
  const std::lock_guard lock(mutex_);
  if (toolboxes_for_ != publication) {
    toolboxes_for_ = publication;
    toolboxes_.clear();
  }
  auto& toolbox = toolboxes_[&view];
  if (!toolbox) toolbox = std::make_shared<const Toolbox>(*publication, view);
  return toolbox;
}

Async<Result<Page>> ToolRunner::read(const PublicationPtr& publication, const Caller& caller,
                                     const Tool& tool, const Json& arguments) {
  size_t from_byte = 0;
  const Result<Plan> plan =
      planCall(Planner(publication, caller, cursors_), tool, arguments, from_byte);
  if (!plan) co_return fail(plan.error());

  Page page;
  const RowReader reader = [&](Rows& rows) -> Status {
    ASSIGN_OR_RETURN(page, readPage(*plan, rows, cursors_, from_byte));
    return {};
  };
  Status outcome = co_await source_.read(*plan, reader);
  if (const int64_t per_day = plan->limits().rows_per_day; outcome && per_day > 0) {
    const auto charge = [&] {
      return chargeRows(store_, caller.subject, page.rows, per_day, clock_.now());
    };
    outcome = co_await offload(workers_, caller.subject, charge);
  }
  if (!outcome) co_return fail(outcome.error());
  if (const Selection* selection = plan->selection();
      selection != nullptr && selection->by_id && page.rows == 0) {
    co_return fail(Code::NotFound, "No {} has that id. Search with where instead.",
                   selection->entity->name);
  }
  co_return page;
}

Async<Result<std::string>> ToolRunner::run(const PublicationPtr& publication, const Caller& caller,
                                           std::string_view name, const Json& arguments) {
  const auto started = std::chrono::steady_clock::now();
  AuditRecord record{.event = "request", .method = "tools/call", .surface = publication->number()};
  record.setCaller(caller);

  const auto toolbox = toolsFor(publication, caller);
  const Tool* tool = toolbox->find(name);
  Result<Page> page;
  if (tool == nullptr) {
    page = unknownTool(*toolbox, name);
  } else if (tool->kind == Tool::Kind::Describe) {
    page = describe(*tool, arguments, publication, caller, cursors_);
  } else {
    page = co_await read(publication, caller, *tool, arguments);
  }

  if (tool != nullptr) record.tool = tool->name;
  if (!page) record.setRefusal(page.error().code);
  if (!page && !page.error().detail.empty()) logFault(record.tool, page.error());
  if (publication->settings().audit.counts) record.setCounts(page ? page->rows : 0, started);
  const Status recorded = co_await trail_.write(std::move(record));
  if (!recorded) co_return fail(recorded.error());
  if (!page) co_return fail(page.error());
  co_return std::move(page->json);
}

}  // namespace postern
