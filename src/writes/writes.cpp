#include "writes/writes.h"

#include "base/crypto.h"
#include "sources/proposal_tables.h"
#include "writes/checked_write.h"

namespace postern {
namespace {

constexpr int64_t kProposalsListed = 50;

// Runs `work` in a transaction that holds the person's lock, and passes it the connection's mode.
// If the connection is paused, it refuses instead.
Status withConnectionMode(WriteContext& context, const Admitted& admitted,
                          const std::function<Status(Editor&, ConnectionMode mode)>& work) {
  const Publication& publication = *admitted.publication();
  const Caller& caller = admitted.caller();
  const ConnectionKey connection = ConnectionKey::of(caller);
  const LocalDay day(publication.settings().time_zone, context.clock.now());
  ConnectionMode mode = ConnectionMode::Full;
  RETURN_IF_ERROR(context.withProposalTables(publication, caller, [&](Editor& editor) -> Status {
    RETURN_IF_ERROR(lockPerson(editor.proposalTables(), connection, day));
    RETURN_IF_ERROR(reconcileSettings(context.store, editor.proposalTables(), connection, day));
    ASSIGN_OR_RETURN(auto modes, modesOf(editor.proposalTables(), connection));
    mode = modes[connection.client];
    return mode == ConnectionMode::Paused ? Status() : work(editor, mode);
  }));
  return mode == ConnectionMode::Paused ? connectionPaused() : Status();
}

Result<WriteRecord> ownProposal(Transaction& tables, const ConnectionKey& connection,
                                const std::string& id, Time now) {
  ASSIGN_OR_RETURN(
      auto found,
      listRecords(tables, {.connection = connection, .id = id, .proposals_only = true}, now));
  if (found.empty() || id.empty())
    return fail(Code::NotFound, "You have no proposal with that id. list_proposals gives yours.");
  return std::move(found[0]);
}

// One run of a call inside its transaction, which applies it, proposes it or finds it repeated.
class WriteAttempt {
 public:
  WriteAttempt(const Publication& publication, CheckedWrite& checked, const WriteCall& call,
               Time now)
      : record{.connection = ConnectionKey::of(checked.caller()),
               .request = toJson(call.request.encode()),
               .reason = call.reason,
               .created_at = now},
        settings_(publication.settings()),
        checked_(checked),
        call_(call),
        now_(now) {}

  // A refusal goes into `verdict`, because its line of activity must still be committed.
  Status run(Editor& editor, ConnectionMode mode) {
    if (!call_.idempotency_key.empty()) {
      ASSIGN_OR_RETURN(auto earlier, listRecords(editor.proposalTables(),
                                                 {.connection = record.connection,
                                                  .idempotency_key = call_.idempotency_key},
                                                 now_));
      if (!earlier.empty()) return repeat(editor, std::move(earlier[0]));
    }
    verdict = editor.attempt([&]() -> Result<bool> {
      if (mode == ConnectionMode::ReadOnly)
        return fail(Code::NotAllowed, "The person has set this connection to read-only.");
      if (checked_.isDirect() && mode != ConnectionMode::ProposeOnly)
        RETURN_IF_ERROR(applyDirectly(editor));
      if (record.id.empty()) RETURN_IF_ERROR(propose(editor));
      return true;
    });
    // It is logged when the handler has answered.
    if (verdict && record.status == RecordStatus::Unconfirmed) return {};
    Activity activity = activityOn(
        record, verdict && !record.isDirect() ? "propose" : operationName(call_.request.operation),
        now_);
    if (!verdict) {
      activity.change.clear();
      activity.code = verdict.error().label();
    }
    Status logged = logActivity(editor.proposalTables(), record.connection, activity);
    return logged || verdict ? logged : verdict;
  }

  WriteRecord record;
  Json result;  // A function's result.
  Status verdict;
  bool is_repeat = false;

 private:
  Status repeat(Editor& editor, WriteRecord earlier) {
    if (earlier.request != record.request)
      return fail(Code::Conflict,
                  "That idempotency_key was used for another change. Use a new one.");
    record = std::move(earlier);
    is_repeat = true;
    if (call_.request.isCall()) {
      ASSIGN_OR_RETURN(result, loadResult(editor.proposalTables(), record.id));
    }
    return {};
  }

  // Leaves the record without an id if the change turns out to need approval.
  Status applyDirectly(Editor& editor) {
    return editor.attempt([&]() -> Result<bool> {
      RETURN_IF_ERROR(checked_.charge(editor.proposalTables(), record.connection, now_));
      ASSIGN_OR_RETURN(const Outcome outcome, checked_.apply(editor, true));
      if (outcome.needs_approval) return false;
      record.status = checked_.isHandled() ? RecordStatus::Unconfirmed : RecordStatus::Applied;
      record.decided_at = record.expires_at = now_;
      RETURN_IF_ERROR(saveRecord(editor, "w_", outcome));
      return true;
    });
  }

  Status propose(Editor& editor) {
    RETURN_IF_ERROR(chargeProposal(editor.proposalTables(), record.connection, settings_.limits,
                                   {settings_.time_zone, now_}));
    // New records are charged at approval. For now, only check that they would fit.
    RETURN_IF_ERROR(editor.attempt([&]() -> Result<bool> {
      RETURN_IF_ERROR(checked_.charge(editor.proposalTables(), record.connection, now_));
      return false;
    }));
    RETURN_IF_ERROR(checked_.checkAssistantCanRead(editor));
    ASSIGN_OR_RETURN(const Outcome outcome, checked_.dryRun(editor));
    record.status = RecordStatus::Pending;
    record.expires_at = now_ + std::chrono::hours(settings_.approvals.expire_hours);
    return saveRecord(editor, "p_", outcome);
  }

  Status saveRecord(Editor& editor, std::string_view prefix, const Outcome& outcome) {
    record.id = std::string(prefix) + hex(randomBytes(8));
    const bool is_trial = record.status != RecordStatus::Applied;
    record.details =
        WriteDetails::of(checked_.caller(), outcome, is_trial,
                         record.expires_at + std::chrono::days(settings_.approvals.undo_days));
    RETURN_IF_ERROR(addRecord(editor.proposalTables(), record));
    return saveDetails(editor.proposalTables(), record, call_.idempotency_key, outcome.effects);
  }

  const Settings& settings_;
  CheckedWrite& checked_;
  const WriteCall& call_;
  const Time now_;
};

// As in a query, bytes are given only for a key, or for a field that the call names.
Json withBytesCounted(Json row, const Entity* entity, const Json& named) {
  for (auto&& item : row.items()) {
    const Field* field = entity == nullptr ? nullptr : entity->field(item.key());
    if (field == nullptr || field->isStructured() || !item.value().contains("base64") ||
        named.contains(item.key()) || entity->linksBy(item.key()))
      continue;
    item.value() = {
        {"bytes", decodeBase64(textMember(item.value(), "base64")).value_or("").size()}};
  }
  return row;
}

// Adds the rows that the call named, as many as fit in a reply. A cascade's rows are only counted.
void addRows(Json& answer, const WriteRecord& record, const WriteRequest& request,
             const Publication& publication, const Caller& caller) {
  const Entity* entity = publication.viewFor(caller).catalog.find(request.entity);
  const Json diff = diffSeenThrough(Json::parse(record.details ? record.details->diff : "[]"),
                                    publication.viewFor(caller).catalog, true);
  int64_t room = publication.settings().limits.reply_bytes;
  int64_t named = 0;
  answer["rows"] = Json::array();
  for (const Json& change : diff) {
    if (change["cascade"] == true) continue;
    const Json row = withBytesCounted(change[change["after"].is_null() ? "before" : "after"],
                                      entity, request.items.at(size_t(named++)).values);
    room -= std::ssize(toJson(row)) + 1;
    if (room >= 0) answer["rows"].push_back(row);
  }
  answer["count"] = named;
  if (named < std::ssize(diff)) answer["cascaded"] = std::ssize(diff) - named;
  if (room >= 0) return;
  answer["truncated"] = true;
  answer["note"] = "All were written, and only the first fit in this reply. Query for the rest.";
}

Json proposalSummary(const WriteRecord& record, const Admitted& admitted) {
  const WriteRequest request = record.decodedRequest().value_or(WriteRequest());
  return {
      {"proposal_id", record.id},
      {"status", recordStatusName(record.status)},
      {"entity", request.entity},
      {"operation", operationName(request.operation)},
      {"records", request.items.size()},
      {"created_at", formatTime(record.created_at)},
      {"expires_at", formatTime(record.expires_at)},
      {"review_url", reviewUrl(admitted.publication()->settings(), admitted.origin(), record.id)}};
}

}  // namespace

Result<Json> writeOrPropose(WriteContext& context, const Admitted& admitted, const WriteCall& call,
                            std::string& change) {
  const Publication& publication = *admitted.publication();
  const Caller& caller = admitted.caller();
  ASSIGN_OR_RETURN(const auto checked, CheckedWrite::check(publication, caller, call.request));
  std::optional<WriteAttempt> latest;
  RETURN_IF_ERROR(withConnectionMode(context, admitted, [&](Editor& editor, ConnectionMode mode) {
    return latest.emplace(publication, *checked, call, context.clock.now()).run(editor, mode);
  }));
  WriteAttempt& attempt = latest.value();
  RETURN_IF_ERROR(attempt.verdict);

  WriteRecord& record = attempt.record;
  change = record.id;
  if (record.status == RecordStatus::Unconfirmed && attempt.is_repeat)
    return fail(Code::OutcomeUnknown,
                "This was sent before, and the application has not said what came of it. It was "
                "not sent again. Ask the person to check in the application.");
  if (record.status == RecordStatus::Unconfirmed) {
    ASSIGN_OR_RETURN(attempt.result,
                     checked->dispatch(context, record, operationName(call.request.operation)));
  }
  Json answer{{"status", record.status == RecordStatus::Pending ? "proposed"
                                                                : recordStatusName(record.status)}};
  if (attempt.is_repeat) answer["repeated"] = true;
  if (call.request.isCall() && record.status == RecordStatus::Applied)
    answer["result"] = attempt.result;
  if (record.isDirect()) {
    answer["change_id"] = record.id;
    if (!call.request.isCall()) addRows(answer, record, call.request, publication, caller);
    return answer;
  }
  Json summary = proposalSummary(record, admitted);
  for (const char* name : {"proposal_id", "review_url", "expires_at"}) answer[name] = summary[name];
  if (record.status == RecordStatus::Pending)
    answer["note"] = "Nothing has changed yet. Ask the person to approve it at review_url.";
  if (!attempt.is_repeat) {
    summary.update(Json{{"tenant", record.connection.tenant},
                        {"user", record.connection.user},
                        {"client", record.connection.client}});
    context.webhook.announce(
        publication.settings().approvals, record.id,
        {{"type", "proposal.created"}, {"timestamp", summary["created_at"]}, {"data", summary}},
        record.expires_at);
  }
  return answer;
}

Result<ConnectionMode> connectionMode(WriteContext& context, const Admitted& admitted) {
  ConnectionMode found = ConnectionMode::Full;
  if (!admitted.publication()->isWritable() || !admitted.caller().user) return found;
  RETURN_IF_ERROR(
      withConnectionMode(context, admitted, [&](Editor& /*editor*/, ConnectionMode mode) {
        found = mode;
        return Status();
      }));
  return found;
}

Result<Json> ownProposals(WriteContext& context, const Admitted& admitted, const std::string& id) {
  const Caller& caller = admitted.caller();
  const ConnectionKey connection = ConnectionKey::of(caller);
  const Time now = context.clock.now();
  std::vector<WriteRecord> records;
  Json result;
  const auto work = [&](Editor& editor, ConnectionMode /*mode*/) -> Status {
    if (id.empty()) {
      ASSIGN_OR_RETURN(records, listRecords(editor.proposalTables(),
                                            {.connection = connection,
                                             .proposals_only = true,
                                             .most = kProposalsListed + 1},
                                            now));
    } else {
      ASSIGN_OR_RETURN(records.emplace_back(),
                       ownProposal(editor.proposalTables(), connection, id, now));
      const WriteRequest request = records[0].decodedRequest().value_or(WriteRequest());
      if (request.isCall() && records[0].details &&
          functionFor(*admitted.publication(), caller, request.entity) != nullptr) {
        ASSIGN_OR_RETURN(result, loadResult(editor.proposalTables(), id));
      }
    }
    return {};
  };
  RETURN_IF_ERROR(withConnectionMode(context, admitted, work));
  Json answer{{"proposals", Json::array()}};
  if (std::ssize(records) > kProposalsListed) {
    records.pop_back();
    answer["note"] = "These are the latest. Ask for an older one by its proposal_id.";
  }
  for (const WriteRecord& record : records)
    answer["proposals"].push_back(proposalSummary(record, admitted));
  if (!result.is_null()) answer["proposals"][0]["result"] = std::move(result);
  return answer;
}

Result<Json> withdrawProposal(WriteContext& context, const Admitted& admitted,
                              const std::string& id) {
  const ConnectionKey connection = ConnectionKey::of(admitted.caller());
  const Time now = context.clock.now();
  const auto work = [&](Editor& editor, ConnectionMode /*mode*/) -> Status {
    ASSIGN_OR_RETURN(WriteRecord record, ownProposal(editor.proposalTables(), connection, id, now));
    if (record.status == RecordStatus::Withdrawn) return {};
    if (record.status != RecordStatus::Pending)
      return fail(Code::Conflict, "It is {} already, so it cannot be withdrawn.",
                  recordStatusName(record.status));
    RETURN_IF_ERROR(decideRecord(editor.proposalTables(), record, RecordStatus::Withdrawn,
                                 connection.user, now));
    return logActivity(editor.proposalTables(), connection, activityOn(record, "withdraw", now));
  };
  RETURN_IF_ERROR(withConnectionMode(context, admitted, work));
  context.webhook.giveUp(admitted.publication()->settings().approvals, id);
  return Json{{"status", "withdrawn"}, {"proposal_id", id}};
}

}  // namespace postern
