// ToolRunner's reads of a source.
#include "plan/planner.h"
#include "tools/arguments.h"
#include "tools/report_page.h"
#include "tools/tool_runner.h"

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

}  // namespace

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
      !rows_.payFromReserve(caller.subject, shown, per_day) &&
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

}  // namespace postern
