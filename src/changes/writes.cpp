#include "changes/writes.h"

#include "base/crypto.h"
#include "changes/apply.h"
#include "changes/ceilings.h"
#include "changes/connections.h"
#include "source/books.h"

namespace postern {
namespace {

constexpr int64_t kProposalsListed = 50;

// Also takes the person's turn.
Result<std::string> modeUnlessPaused(Transaction& books, const Party& party, Time now) {
  RETURN_IF_ERROR(lockPerson(books, party, now));
  ASSIGN_OR_RETURN(auto modes, modesOf(books, party));
  if (modes[party.client] == "paused") return connectionPaused();
  return modes[party.client];
}

Result<ChangeRecord> ownProposal(Transaction& books, const Party& party, const std::string& id,
                                 Time now) {
  ASSIGN_OR_RETURN(auto found,
                   listRecords(books, {.party = party, .id = id, .proposals_only = true}, now));
  if (found.empty() || id.empty())
    return fail(Code::NotFound, "You have no proposal with that id. list_proposals gives yours.");
  return std::move(found[0]);
}

class WriteAttempt {
 public:
  WriteAttempt(const Publication& publication, const Caller& caller, const WriteCall& call,
               Time now)
      : record{.party = Party::of(caller),
               .request = toJson(call.request.encode()),
               .reason = call.reason,
               .created_at = now},
        planner(publication, caller),
        settings_(publication.settings()),
        caller_(caller),
        call_(call),
        now_(now) {}

  // A refusal is part of what commits, as a line of activity.
  Status run(Editor& editor, const ChangePlan& plan) {
    ASSIGN_OR_RETURN(const std::string mode, modeUnlessPaused(editor.books(), record.party, now_));
    if (!call_.idempotency_key.empty()) {
      ASSIGN_OR_RETURN(
          auto earlier,
          listRecords(editor.books(),
                      {.party = record.party, .idempotency_key = call_.idempotency_key}, now_));
      if (!earlier.empty()) return repeat(std::move(earlier[0]));
    }
    verdict = editor.attempt([&]() -> Result<bool> {
      if (mode == "read_only")
        return fail(Code::NotAllowed, "The person has set this connection to read-only.");
      if (plan.permit().is_direct && mode != "propose_only")
        RETURN_IF_ERROR(applyDirectly(editor, plan));
      if (record.id.empty()) RETURN_IF_ERROR(propose(editor, plan));
      return true;
    });
    Status logged =
        logActivity(editor.books(), record.party,
                    {.time = now_,
                     .action = verdict && !record.isDirect() ? "propose" : plan.operation(),
                     .entity = call_.request.entity,
                     .records = std::ssize(plan.steps()),
                     .change = verdict ? record.id : "",
                     .code = std::string(verdict ? "" : verdict.error().label())});
    return logged || verdict ? logged : verdict;
  }

  ChangeRecord record;
  const ChangePlanner planner;
  Status verdict;
  bool is_repeat = false;

 private:
  Status repeat(ChangeRecord earlier) {
    if (earlier.request != record.request)
      return fail(Code::Conflict,
                  "That idempotency_key was used for another change. Use a new one.");
    record = std::move(earlier);
    is_repeat = true;
    return {};
  }

  // Leaves the record without an id if the change turns out to need approval.
  Status applyDirectly(Editor& editor, const ChangePlan& plan) {
    editor.actAs(caller_, true);
    return editor.attempt([&]() -> Result<bool> {
      RETURN_IF_ERROR(chargeCreates(editor.books(), record.party, plan, now_));
      ASSIGN_OR_RETURN(const Outcome outcome, applyChange(editor, planner, plan));
      if (outcome.needs_approval) return false;
      record.status = "applied";
      record.decided_at = record.expires_at = now_;
      RETURN_IF_ERROR(keep(editor, "w_", outcome));
      return true;
    });
  }

  Status propose(Editor& editor, const ChangePlan& plan) {
    RETURN_IF_ERROR(chargeProposal(editor.books(), record.party, settings_.limits, now_));
    // New records are charged when they are approved, and only tried now.
    RETURN_IF_ERROR(editor.attempt([&]() -> Result<bool> {
      RETURN_IF_ERROR(chargeCreates(editor.books(), record.party, plan, now_));
      return false;
    }));
    editor.actAs(caller_, false);
    ASSIGN_OR_RETURN(const Outcome outcome, tryChange(editor, planner, plan));
    record.status = "pending";
    record.expires_at = now_ + std::chrono::hours(settings_.approvals.expire_hours);
    return keep(editor, "p_", outcome);
  }

  Status keep(Editor& editor, std::string_view prefix, const Outcome& outcome) {
    record.id = std::string(prefix) + hex(randomBytes(8));
    const bool is_trial = !record.isDirect();
    record.details =
        ChangeDetails::of(caller_, outcome, is_trial,
                          record.expires_at + std::chrono::days(settings_.approvals.undo_days));
    RETURN_IF_ERROR(addRecord(editor.books(), record));
    return saveDetails(editor.books(), record, call_.idempotency_key,
                       is_trial ? std::vector<Effect>() : outcome.effects);
  }

  const Settings& settings_;
  const Caller& caller_;
  const WriteCall& call_;
  const Time now_;
};

// The rows that were named, as far as a reply has room. Those of a cascade are only counted.
void addRows(Json& answer, const ChangeRecord& record, const Publication& publication,
             const Caller& caller) {
  const Json diff = diffSeenThrough(Json::parse(record.details ? record.details->diff : "[]"),
                                    publication.viewFor(caller).catalog);
  int64_t room = publication.settings().limits.reply_bytes;
  int64_t named = 0;
  answer["rows"] = Json::array();
  for (const Json& change : diff) {
    if (change["cascade"] == true) continue;
    ++named;
    const Json& row = change[change["after"].is_null() ? "before" : "after"];
    room -= std::ssize(toJson(row)) + 1;
    if (room >= 0) answer["rows"].push_back(row);
  }
  answer["count"] = named;
  if (named < std::ssize(diff)) answer["cascaded"] = std::ssize(diff) - named;
  if (room >= 0) return;
  answer["truncated"] = true;
  answer["note"] = "All were written, and only the first fit in this reply. Query for the rest.";
}

Json proposalSummary(const ChangeRecord& record, const Settings& settings,
                     std::string_view origin) {
  const ChangeRequest request = record.decodedRequest().value_or(ChangeRequest());
  return {{"proposal_id", record.id},
          {"status", record.status},
          {"entity", request.entity},
          {"operation", request.operation},
          {"records", request.items.size()},
          {"created_at", formatTime(record.created_at)},
          {"expires_at", formatTime(record.expires_at)},
          {"review_url", reviewUrl(settings, origin, record.id)}};
}

}  // namespace

Result<Json> writeOrPropose(ChangeContext& context, const Publication& publication,
                            const Caller& caller, const WriteCall& call, std::string_view origin) {
  WriteAttempt attempt(publication, caller, call, context.clock.now());
  ASSIGN_OR_RETURN(const ChangePlan plan, attempt.planner.plan(call.request));
  RETURN_IF_ERROR(context.withBooks(publication, caller,
                                    [&](Editor& editor) { return attempt.run(editor, plan); }));
  RETURN_IF_ERROR(attempt.verdict);

  const ChangeRecord& record = attempt.record;
  Json answer{{"status", record.status == "pending" ? "proposed" : record.status}};
  if (attempt.is_repeat) answer["repeated"] = true;
  if (record.isDirect()) {
    answer["change_id"] = record.id;
    addRows(answer, record, publication, caller);
    return answer;
  }
  Json summary = proposalSummary(record, publication.settings(), origin);
  for (const char* name : {"proposal_id", "review_url", "expires_at"}) answer[name] = summary[name];
  if (record.status == "pending")
    answer["note"] = "Nothing has changed yet. Ask the person to approve it at review_url.";
  if (!attempt.is_repeat) {
    summary.update(Json{{"tenant", record.party.tenant},
                        {"user", record.party.user},
                        {"client", record.party.client}});
    context.webhook.announce(
        publication.settings().approvals, record.id,
        {{"type", "proposal.created"}, {"timestamp", summary["created_at"]}, {"data", summary}});
  }
  return answer;
}

Result<Json> ownProposals(ChangeContext& context, const Publication& publication,
                          const Caller& caller, const std::string& id, std::string_view origin) {
  const Party party = Party::of(caller);
  const Time now = context.clock.now();
  std::vector<ChangeRecord> records;
  RETURN_IF_ERROR(context.withBooks(publication, caller, [&](Editor& editor) -> Status {
    RETURN_IF_ERROR(modeUnlessPaused(editor.books(), party, now));
    if (id.empty()) {
      ASSIGN_OR_RETURN(
          records,
          listRecords(editor.books(),
                      {.party = party, .proposals_only = true, .most = kProposalsListed + 1}, now));
    } else {
      ASSIGN_OR_RETURN(records.emplace_back(), ownProposal(editor.books(), party, id, now));
    }
    return {};
  }));
  Json answer{{"proposals", Json::array()}};
  if (std::ssize(records) > kProposalsListed) {
    records.pop_back();
    answer["note"] = "These are the latest. Ask for an older one by its proposal_id.";
  }
  for (const ChangeRecord& record : records)
    answer["proposals"].push_back(proposalSummary(record, publication.settings(), origin));
  return answer;
}

Result<Json> withdrawProposal(ChangeContext& context, const Publication& publication,
                              const Caller& caller, const std::string& id) {
  const Party party = Party::of(caller);
  const Time now = context.clock.now();
  RETURN_IF_ERROR(context.withBooks(publication, caller, [&](Editor& editor) -> Status {
    RETURN_IF_ERROR(modeUnlessPaused(editor.books(), party, now));
    ASSIGN_OR_RETURN(ChangeRecord record, ownProposal(editor.books(), party, id, now));
    if (record.status == "withdrawn") return {};
    if (record.status != "pending")
      return fail(Code::Conflict, "It is {} already, so it cannot be withdrawn.", record.status);
    RETURN_IF_ERROR(decideRecord(editor.books(), record, "withdrawn", party.user, now));
    return logActivity(editor.books(), party, activityOn(record, "withdraw", now));
  }));
  return Json{{"status", "withdrawn"}, {"proposal_id", id}};
}

}  // namespace postern
