#include "writes/checked_write.h"

#include "base/json_schema/json_schema.h"
#include "base/log.h"
#include "query/catalog/wire_value.h"
#include "query/plan/planner.h"
#include "writes/apply.h"
#include "writes/connections.h"
#include "writes/row_checks.h"

namespace postern {
namespace {

constexpr size_t kLargestFunctionArguments = 100'000;

// As a tool's `id` takes it. Null if the row lacks a part of its key.
Json idOfRow(const Entity& table, const Json& row) {
  Json id = Json::object();
  for (const std::string& name : table.key) {
    if (member(row, name).is_null()) return {};
    id[name] = row[name];
  }
  return id.size() == 1 ? id.front() : id;
}

Json valuesAsJson(const Entity& table, const Cells& values) {
  Json json = Json::object();
  for (const auto& [name, value] : values) {
    std::string text;
    appendCellJson(text, viewOf(value), *table.field(name));
    json[name] = Json::parse(text);
  }
  return json;
}

}  // namespace

const AppFunction* functionFor(const Publication& publication, const Caller& caller,
                               std::string_view name) {
  const AppFunction* function = publication.surface().function(name);
  return contains(publication.viewFor(caller).functions, function) ? function : nullptr;
}

Status checkFunctionArguments(const AppFunction& function, const Json& arguments) {
  if (toJson(arguments).size() > kLargestFunctionArguments)
    return fail(Code::OverLimit, "The arguments have at most {} bytes.", kLargestFunctionArguments);
  return JsonSchema(function.input_schema).check(arguments, "arguments");
}

Result<std::unique_ptr<CheckedWrite>> CheckedWrite::check(const Publication& publication,
                                                          Caller caller,
                                                          const WriteRequest& request) {
  auto made = std::make_unique<CheckedWrite>(publication, std::move(caller));
  RETURN_IF_ERROR(request.isCall() ? made->checkCall(request) : made->checkWrite(request));
  if (made->isHandled()) RETURN_IF_ERROR(handlerUrl(publication.settings(), made->call_.handler));
  return made;
}

Status CheckedWrite::checkCall(const WriteRequest& request) {
  const AppFunction* function = functionFor(publication_, caller_, request.entity);
  if (function == nullptr || function->read_only)
    return fail(Code::NotAllowed, "This person has no function {}.", inQuotes(request.entity));
  is_direct_ = !function->approval;
  call_ = {function->handler, function->name, request.items.front().values};
  return checkFunctionArguments(*function, call_.body);
}

Status CheckedWrite::checkWrite(const WriteRequest& request) {
  ASSIGN_OR_RETURN(plan_, planner_.plan(request));
  const Permit& permit = plan_.value().permit();
  is_direct_ = permit.is_direct;
  if (permit.exposure->handlers.contains(request.operation))
    call_ = {permit.exposure->handlers.at(request.operation),
             publication_.surface().toolName(request.operation, request.entity)};
  return {};
}

Status CheckedWrite::charge(Transaction& tables, const Party& party, Time now) const {
  return plan_ ? chargeCreates(tables, party, *plan_, dayAt(now)) : Status();
}

Status CheckedWrite::checkReach(Editor& editor) const {
  if (!plan_ || plan_->operation() == "create") return {};
  const Target& target = plan_->permit().target;
  if (!target.table->meetsRls()) return {};
  editor.actAs(caller_, true);
  for (size_t i = 0; i < plan_->steps().size(); ++i) {
    ASSIGN_OR_RETURN(
        const bool is_found,
        editor.exists(*target.table, {}, Filter::guarded(target.readable, plan_->steps()[i].id)));
    if (!is_found) return inRecord(noSuchRow(*target.table).value(), i, plan_->steps().size());
  }
  return {};
}

Result<Outcome> CheckedWrite::dryRun(Editor& editor) {
  if (!plan_) return Outcome{.lasting = kDoneByApplication};
  const WritePlan& plan = *plan_;
  editor.actAs(caller_, false);
  // A handler's write is made and taken back too, so that every rule judges the row as it would be.
  ASSIGN_OR_RETURN(Outcome outcome, tryWrite(editor, planner_, plan, !isHandled()));
  if (!isHandled()) return outcome;
  outcome.lasting = kDoneByApplication;
  dry_run_ = outcome.effects;
  call_.body = handlerBody();
  return outcome;
}

Result<Outcome> CheckedWrite::apply(Editor& editor, bool as_assistant) {
  if (isHandled()) return dryRun(editor);
  editor.actAs(caller_, as_assistant);
  return applyWrite(editor, planner_, plan_.value());
}

// Ids are those of the rows that were judged, however the assistant spelt them.
Json CheckedWrite::handlerBody() const {
  const WritePlan& plan = plan_.value();
  const Entity& table = *plan.permit().target.table;
  WriteRequest request{table.name, plan.operation()};
  for (const Effect& effect : dry_run_) {
    if (effect.is_cascade) continue;
    Json values = valuesAsJson(table, plan.steps().at(request.items.size()).values);
    request.items.push_back(
        {effect.before ? idOfRow(table, effect.before->shown) : Json(), std::move(values)});
  }
  return request.encode();
}

// Nothing of a handler's answer is shown, since it knows no field rules. A row that cannot be read
// back stays as it was rehearsed.
void CheckedWrite::readBack(Editor& editor, const Json& reply, Json& diff) const {
  const Target& target = plan_.value().permit().target;
  const Json& ids = member(reply, "ids");
  editor.actAs(caller_, false);
  for (size_t i = 0; i < diff.size(); ++i) {
    Json& change = diff[i];
    if (change["cascade"] == true || change["after"].is_null()) continue;
    const bool is_named = change["before"].is_null() && ids.is_array() && ids.size() == diff.size();
    const Json id = is_named ? ids[i] : idOfRow(*target.table, change["after"]);
    if (id.is_null()) continue;
    (void)editor.attempt([&]() -> Result<bool> {
      ASSIGN_OR_RETURN(Filter match, matchId(*target.shown, id));
      ASSIGN_OR_RETURN(
          const auto rows,
          editor.find(target, {}, Filter::all({std::move(match), target.readable}), {}, 1));
      if (!rows.empty()) change["after"] = rows[0].shown;
      return false;
    });
  }
}

Status CheckedWrite::settle(Editor& editor, WriteRecord& record, const Result<Json>& reply) const {
  Transaction& tables = editor.proposalTables();
  const Time charged_at = record.decided_at.value();
  if (reply) {
    Json diff = diffOf(dry_run_, true);
    if (plan_) readBack(editor, *reply, diff);
    record.details.value().diff = toJson(diff);
    record.details.value().purge_at =
        charged_at + std::chrono::days(publication_.settings().approvals.undo_days);
    RETURN_IF_ERROR(saveDetails(tables, record, "", dry_run_));
    if (!plan_) RETURN_IF_ERROR(saveResult(tables, record.id, *reply));
    return settleRecord(tables, record, "applied");
  }
  if (reply.error().code == Code::OutcomeUnknown) return {};
  if (plan_) RETURN_IF_ERROR(refundCreates(tables, record.party, *plan_, dayAt(charged_at)));
  const bool can_wait = reply.error().code == Code::Unavailable && !record.isDirect();
  return settleRecord(tables, record, can_wait ? "pending" : "failed");
}

Result<Json> CheckedWrite::dispatch(WriteContext& context, WriteRecord& record,
                                    const std::string& action) {
  call_.may_write = true;
  call_.change = record.id;
  call_.approved_by = record.decided_by;
  Caller asker = caller_;
  asker.client = record.party.client;
  Result<Json> reply = callHandler(context, publication_.settings(), asker, call_);
  const Status noted =
      context.withProposalTables(publication_, caller_, [&](Editor& editor) -> Status {
        Activity activity = activityOn(record, action, context.clock.now());
        if (!reply) activity.code = reply.error().label();
        RETURN_IF_ERROR(lockPerson(editor.proposalTables(), record.party, dayAt(activity.time)));
        RETURN_IF_ERROR(settle(editor, record, reply));
        return logActivity(editor.proposalTables(), record.party, activity);
      });
  // The books then still say kUnconfirmed, but whoever asked is told what happened.
  if (!noted) logFault("noting a handler's answer", noted.error());
  if (reply) record.status = "applied";
  return reply;
}

}  // namespace postern
