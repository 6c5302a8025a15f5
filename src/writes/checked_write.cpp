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

// Returns the row's key in the form of a tool's `id`, or null if a part of it is missing.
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
  is_direct_ = permit.isDirect();
  const std::string& operation = operationName(request.operation);
  if (permit.exposure().handlers.contains(operation))
    call_ = {permit.exposure().handlers.at(operation),
             publication_.surface().toolName(operation, request.entity)};
  return {};
}

Status CheckedWrite::charge(Transaction& tables, const ConnectionKey& connection, Time now) const {
  return plan_ ? chargeCreates(tables, connection, *plan_, dayAt(now)) : Status();
}

Status CheckedWrite::checkAssistantCanRead(Editor& editor) const {
  if (!plan_ || plan_->operation() == WriteOperation::Create) return {};
  const Target& target = plan_->permit().target();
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
  if (!plan_) return Outcome{.cannot_undo = kDoneByApplication};
  const WritePlan& plan = *plan_;
  editor.actAs(caller_, false);
  // A handled write is tried in SQL too, so that every rule can test the row as it would be.
  ASSIGN_OR_RETURN(Outcome outcome,
                   tryWrite(editor, publication_.surface(), planner_, plan, !isHandled()));
  if (!isHandled()) return outcome;
  outcome.cannot_undo = kDoneByApplication;
  dry_run_ = outcome.effects;
  call_.body = handlerBody();
  return outcome;
}

Result<Outcome> CheckedWrite::apply(Editor& editor, bool as_assistant) {
  if (isHandled()) return dryRun(editor);
  editor.actAs(caller_, as_assistant);
  return applyWrite(editor, publication_.surface(), planner_, plan_.value());
}

// The ids come from the rows that were checked, however the assistant spelt them.
Json CheckedWrite::handlerBody() const {
  const WritePlan& plan = plan_.value();
  const Entity& table = plan.permit().table();
  WriteRequest request{table.name, plan.operation()};
  for (const Effect& effect : dry_run_) {
    if (effect.is_cascade) continue;
    Json values = valuesAsJson(table, plan.steps().at(request.items.size()).values);
    request.items.push_back(
        {effect.before ? idOfRow(table, effect.before->shown) : Json(), std::move(values)});
  }
  return request.encode();
}

// Replaces the dry run's rows in `diff` with what the database now holds, where that can be read.
// The handler's own answer is never shown, because field rules have not been applied to it.
void CheckedWrite::readBack(Editor& editor, const Json& reply, Json& diff) const {
  const Target& target = plan_.value().permit().target();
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
      ASSIGN_OR_RETURN(const auto rows,
                       editor.find(target, {}, Filter::all({std::move(match), target.readable})));
      if (!rows.empty()) change["after"] = rows[0].shown;
      return false;
    });
  }
}

Status CheckedWrite::recordAnswer(Editor& editor, WriteRecord& record,
                                  const Result<Json>& reply) const {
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
    return resolveUnconfirmed(tables, record, RecordStatus::Applied);
  }
  if (reply.error().code == Code::OutcomeUnknown) return {};
  if (plan_) RETURN_IF_ERROR(refundCreates(tables, record.connection, *plan_, dayAt(charged_at)));
  const bool can_wait = reply.error().code == Code::Unavailable && !record.isDirect();
  return resolveUnconfirmed(tables, record,
                            can_wait ? RecordStatus::Pending : RecordStatus::Failed);
}

Result<Json> CheckedWrite::dispatch(WriteContext& context, WriteRecord& record,
                                    const std::string& action) {
  call_.may_write = true;
  call_.change = record.id;
  call_.approved_by = record.decided_by;
  Caller asker = caller_;
  asker.client = record.connection.client;
  Result<Json> reply = callHandler(context, publication_.settings(), asker, call_);
  const auto note = [&](Editor& editor) -> Status {
    Activity activity = activityOn(record, action, context.clock.now());
    if (!reply) activity.code = reply.error().label();
    RETURN_IF_ERROR(lockPerson(editor.proposalTables(), record.connection, dayAt(activity.time)));
    RETURN_IF_ERROR(recordAnswer(editor, record, reply));
    return logActivity(editor.proposalTables(), record.connection, activity);
  };
  const Status noted = context.withProposalTables(publication_, caller_, note);
  // If that failed, the record stays Unconfirmed, but the caller is still told what happened.
  if (!noted) logFault("noting a handler's answer", noted.error());
  if (reply) record.status = RecordStatus::Applied;
  return reply;
}

}  // namespace postern
