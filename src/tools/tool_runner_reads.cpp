// ToolRunner's reads of a source.
#include "query/plan/planner.h"
#include "tools/arguments.h"
#include "tools/follow_ups.h"
#include "tools/named_tool_page.h"
#include "tools/tool_runner.h"

namespace postern {
namespace {

Result<Plan> planCall(const Planner& planner, const Tool& tool, const Json& arguments, Time now) {
  if (tool.kind == Tool::Kind::NamedQuery) {
    ASSIGN_OR_RETURN(NamedQueryRequest request, readNamedQueryArguments(tool, arguments));
    request.now = now;
    return planner.namedQuery(request);
  }
  if (tool.kind == Tool::Kind::Aggregate) {
    ASSIGN_OR_RETURN(const AggregateRequest request, readAggregateArguments(tool, arguments));
    return planner.aggregate(request);
  }
  ASSIGN_OR_RETURN(const QueryRequest request, readQueryArguments(tool, arguments));
  return planner.query(request);
}

bool tellsOfRows(const Error& error) {
  return !contains(std::array{Code::Unavailable, Code::SourceChanged, Code::Paused}, error.code);
}

}  // namespace

Async<Result<Page>> ToolRunner::read(const PublicationPtr& publication, const Caller& caller,
                                     const Tool& tool, const Json& arguments) {
  const Planner planner(publication, caller, cursors_);
  const Result<Plan> plan = planCall(planner, tool, arguments, context_.clock.now());
  if (!plan) co_return fail(plan.error());

  Listing listing;
  Page& page = listing.page;
  const Plan* running = &*plan;
  const RowReader reader = [&](Rows& rows) -> Status {
    if (running->namedQuery() != nullptr) {
      ASSIGN_OR_RETURN(page, readNamedQuery(*running, rows, cursors_));
    } else {
      ASSIGN_OR_RETURN(listing, readListing(*running, rows, cursors_));
    }
    if (const Json mirror = rows.mirror(); !mirror.is_null()) page.add("mirror", mirror);
    return {};
  };
  Status outcome = co_await context_.source.read(*plan, reader);
  if (!outcome && outcome.error().code == Code::OverLimit && plan->canBeSliced()) {
    const Plan sliced = Planner::sliced(*plan);
    running = &sliced;
    outcome = co_await context_.source.read(sliced, reader);
  }
  if (outcome && plan->namedQuery() == nullptr)
    co_await addFollowUpNotes(context_.source, planner, *plan, listing);
  // A refusal that came of the rows, such as that none matches, tells as much as an empty answer.
  const int64_t per_day = plan->limits().rows_per_day;
  const TimeZone& zone = plan->settings().time_zone;
  const int64_t shown = outcome ? page.rows : 0;
  if (per_day > 0 && (outcome || tellsOfRows(outcome.error())) &&
      !rows_.payFromReserve(caller.subject, shown, per_day, zone) &&
      !rows_.chargeAtOnce(caller.subject, shown, per_day, zone)) {
    const auto charge = [&] { return rows_.charge(caller.subject, shown, per_day, zone); };
    const Status charged = co_await offload(workers_, caller.subject, charge);
    if (!charged) co_return fail(charged.error());
  }
  if (!outcome) co_return fail(outcome.error());
  if (const Selection* selection = plan->selection();
      selection != nullptr && selection->by_id && page.rows == 0) {
    co_return fail(Code::NotFound, "No {} has that id. {}", selection->entity->name,
                   listing.notes.empty() ? "Search with where instead." : listing.notes.back());
  }
  if (!listing.notes.empty()) page.add("note", join(listing.notes, " "));
  co_return std::move(page);
}

}  // namespace postern
