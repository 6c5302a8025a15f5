#include "tools/tool_runner.h"

#include "base/log.h"
#include "query/plan/planner.h"
#include "tools/answer.h"
#include "tools/arguments.h"

namespace postern {
namespace {

Failure unknownTool(const Toolbox& toolbox, std::string_view name) {
  return fail(Code::UnknownTool, "There is no tool {}. {}", inQuotes(name),
              suggestion(name, namesOf(toolbox.tools())));
}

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

// A refusal that depends on the rows, such as that none matches, reveals as much as an empty
// answer does. So it too is withheld once the day's quota is spent.
bool revealsRows(const Error& error) {
  return !contains(std::array{Code::Unavailable, Code::SourceChanged, Code::Paused}, error.code);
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

void ToolRunner::stop() {
  context_.stopping.request_stop();
  agents_.finish();
  handlers_.finish();
}

const ToolRunner::Handler& ToolRunner::handlerFor(Tool::Kind kind) {
  using Kind = Tool::Kind;
  static constexpr auto kHandlers = std::to_array<Handler>({
      {Kind::Query, &ToolRunner::readSource, nullptr},
      {Kind::Aggregate, &ToolRunner::readSource, nullptr},
      {Kind::NamedQuery, &ToolRunner::readSource, nullptr},
      {Kind::Describe, &ToolRunner::describeEntities, nullptr},
      {Kind::Self, &ToolRunner::describeSelf, nullptr},
      {Kind::ListProposals, &ToolRunner::listProposals, nullptr},
      {Kind::Function, &ToolRunner::askFunction, &ToolRunner::write},
      {Kind::Write, nullptr, &ToolRunner::write},
      {Kind::Withdraw, nullptr, &ToolRunner::withdraw},
      {Kind::Message, nullptr, &ToolRunner::messageAgent},
  });
  static_assert(kHandlers.size() == size_t(Kind::Message) + 1,
                "Each kind of tool needs a handler.");
  return *std::ranges::find(kHandlers, kind, &Handler::kind);
}

Async<Result<std::string>> ToolRunner::dispatch(const Admitted& admitted,
                                                std::shared_ptr<const Toolbox> toolbox,
                                                std::string_view name, const Json& arguments,
                                                HasLeft has_left) {
  const auto started = std::chrono::steady_clock::now();
  const PublicationPtr& publication = admitted.publication();
  const bool is_from_agent = admitted.channel() == Channel::Agent;
  const Tool* tool = toolbox->find(name);
  AuditRecord record{.event = "request", .surface = publication->number()};
  record.method = is_from_agent ? admitted.agent() : "tools/call";
  record.setCaller(admitted.caller());
  if (tool != nullptr) record.tool = tool->name;

  const Result<Admission::Clearance> cleared = co_await admission_.checkCall(admitted, record.tool);
  Result<Answer> answer;
  if (!cleared) {
    answer = fail(cleared.error());
  } else if (tool != nullptr) {
    const ToolCall call{admitted, *toolbox, *tool, arguments, has_left, *cleared};
    const Handler& handler = handlerFor(tool->kind);
    if (handler.read == nullptr || !tool->read_only) {
      Result<Json> changed = co_await (this->*handler.change)(call, record);
      if (!changed) {
        co_await admission_.countForAlerts(admitted, changed.error().code);
        co_return fail(changed.error());
      }
      const int64_t shown = std::ssize(member(*changed, "rows"));
      const Status counted_rows = co_await admission_.countForAlerts(admitted, shown);
      if (!counted_rows) withholdRows(*changed, counted_rows.error());
      co_return toJson(*changed);
    }
    answer = co_await (this->*handler.read)(call);
  } else if (!is_from_agent &&
             toolsFor(publication, admitted.caller(), true)->find(name) != nullptr) {
    record.tool = name;
    answer = fail(Code::NotAllowed,
                  "This connection is read-only. The person can connect again and allow changes.");
  } else {
    answer = unknownTool(*toolbox, name);
  }

  if (answer) {
    const Status counted_rows = co_await admission_.countForAlerts(admitted, answer->rows);
    if (!counted_rows) answer = fail(counted_rows.error());
  } else {
    co_await admission_.countForAlerts(admitted, answer.error().code);
  }

  if (!answer) record.setRefusal(answer.error());
  if (!answer && !answer.error().detail.empty()) logFault(record.tool, answer.error());
  if (publication->settings().audit.counts) record.setCounts(answer ? answer->rows : 0, started);
  const Status recorded = co_await context_.trail.write(record);
  if (!recorded) co_return fail(recorded.error());
  if (!answer) co_return fail(answer.error());
  co_return std::move(answer->json);
}

Async<Result<Answer>> ToolRunner::readSource(const ToolCall& call) {
  const Admitted& admitted = call.admitted;
  // The read itself looks for a pause in the source, but a restore of the source may have lost it.
  // checkNotPaused brings the source and the state's copy into step.
  if (call.clearance.is_listed_as_paused) {
    const Status unpaused = co_await checkNotPaused(admitted);
    if (!unpaused) co_return fail(unpaused.error());
  }

  const Planner planner(admitted.publication(), admitted.caller(), cursors_);
  const Result<Plan> plan = planCall(planner, call.tool, call.arguments, context_.clock.now());
  if (!plan) co_return fail(plan.error());

  Listing listing;
  Answer& answer = listing.page;
  const Plan* running = &*plan;
  const RowReader reader = [&](Rows& rows) -> Status {
    if (running->namedQuery() != nullptr) {
      ASSIGN_OR_RETURN(answer, readNamedQuery(*running, rows, cursors_));
    } else {
      ASSIGN_OR_RETURN(listing, readListing(*running, rows, cursors_));
    }
    if (const Json mirror = rows.mirror(); !mirror.is_null()) answer.add("mirror", mirror);
    return {};
  };
  Status outcome = co_await context_.source.read(*plan, reader);
  // A row with a very long value is read again, with that value in slices.
  if (!outcome && outcome.error().code == Code::OverLimit && plan->canBeSliced()) {
    const Plan sliced = Planner::sliced(*plan);
    running = &sliced;
    outcome = co_await context_.source.read(sliced, reader);
  }
  if (outcome && plan->namedQuery() == nullptr)
    co_await addFollowUpNotes(context_.source, planner, *plan, listing);
  // The source has a pause that the state's copy lacks, so the copy is brought into step.
  if (!outcome && outcome.error().code == Code::Paused && !call.clearance.is_listed_as_paused)
    std::ignore = co_await checkNotPaused(admitted);

  const int64_t shown = outcome ? answer.rows : 0;
  if ((outcome || revealsRows(outcome.error())) && !admission_.chargeRowsAtOnce(admitted, shown)) {
    const auto charge = [&] { return admission_.chargeRows(admitted, shown); };
    const Status charged = co_await offload(workers_, admitted.caller().subject, charge);
    if (!charged) co_return fail(charged.error());
  }
  if (!outcome) co_return fail(outcome.error());
  if (const Selection* selection = plan->selection();
      selection != nullptr && selection->by_id && answer.rows == 0) {
    co_return fail(Code::NotFound, "No {} has that id. {}", selection->entity->name,
                   listing.notes.empty() ? "Search with where instead." : listing.notes.back());
  }
  if (!listing.notes.empty()) answer.add("note", join(listing.notes, " "));
  co_return std::move(answer);
}

Async<Result<Answer>> ToolRunner::describeEntities(const ToolCall& call) {
  co_return describe(call.tool, call.arguments, call.admitted.publication(), call.admitted.caller(),
                     cursors_);
}

Async<Result<Answer>> ToolRunner::describeSelf(const ToolCall& call) {
  const Result<NamedQueryRequest> checked = readNamedQueryArguments(call.tool, call.arguments);
  if (!checked) co_return fail(checked.error());
  const Json answer = answerAboutSelf(*call.tool.named, *call.admitted.publication(),
                                      call.admitted.caller(), call.toolbox);
  co_return Answer{toJson(answer)};
}

}  // namespace postern
