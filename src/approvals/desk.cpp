#include "approvals/desk.h"

#include <set>

#include "approvals/readable_rows.h"
#include "identity/accounts/accounts.h"
#include "writes/apply.h"
#include "writes/effect.h"

namespace postern {
namespace {

constexpr auto kDecisionNames = std::to_array<std::string_view>({"approve", "reject", "undo"});

Failure noSuchProposal() {
  return fail(Code::NotFound, "There is no such proposal for you to decide.");
}

Failure staleProposal() {
  return fail(
      Code::Stale,
      "The records have changed since this was proposed, so it was not applied. Ask for it again.");
}

// Returns whether the view has every entity that the change touches, also by cascades.
bool seesEveryEntity(const WriteRecord& record, const Catalog& view) {
  const Json diff = Json::parse(record.details.value().diff);
  return std::all_of(diff.begin(), diff.end(), [&](const Json& change) {
    return view.find(textMember(change, "entity")) != nullptr;
  });
}

// Returns whether the rows' parents are the same as at the trial. A function's call has no parents,
// and stores its result in place of effects.
Result<bool> hasSameParents(Editor& editor, const WriteRecord& record, const Caller& proposer) {
  if (record.decodedRequest().value_or(WriteRequest()).isCall()) return true;
  ASSIGN_OR_RETURN(const auto trial, loadEffects(editor.proposalTables(), record.id));
  editor.actAs(proposer, false);
  return areParentsTheSame(editor, trial);
}

}  // namespace

std::string decisionName(DeskDecision decision) {
  return std::string(kDecisionNames.at(size_t(decision)));
}

std::optional<DeskDecision> decisionNamed(std::string_view name) {
  const auto found = std::ranges::find(kDecisionNames, name);
  if (found == kDecisionNames.end()) return {};
  return DeskDecision(found - kDecisionNames.begin());
}

Status Desk::checkPerson() const {
  if (!person_.user) return fail(Code::NotAllowed, "Only a person can decide.");
  RETURN_IF_ERROR(admission_.checkPerson(person_));
  if (settings_.require_aal2 && person_.auth != "cli" &&
      textMember(parseJson(person_.claims).value_or(Json()), "aal") != "aal2")
    return fail(Code::NotAllowed,
                "Approvals need a sign-in with a second factor. Set one up in the application, and "
                "sign in again.");
  return {};
}

RecordQuery Desk::recordsInScope() const {
  const User& user = person_.user.value();
  return {.connection = {person_.tenant.id, contains(settings_.roles, user.role) ? "" : user.id}};
}

Result<WriteRecord> Desk::find(Editor& editor, const std::string& id) const {
  RecordQuery query = recordsInScope();
  query.id = id;
  ASSIGN_OR_RETURN(auto found, listRecords(editor.proposalTables(), query, now_));
  if (found.empty() || id.empty()) return noSuchProposal();
  return std::move(found[0]);
}

// A change is made with the rights that its proposer has now, whoever approves it.
Result<Caller> Desk::proposerOf(const WriteRecord& record) const {
  if (record.connection.user == person_.user.value().id) return person_;
  ASSIGN_OR_RETURN(auto proposer, context_.store.read([&](Transaction& reading) {
    return activePerson(reading, publication_.settings().auth.provider, record.connection.tenant,
                        record.connection.user);
  }));
  if (!proposer)
    return fail(Code::NotAllowed,
                "The person for whom this was asked has no account here any more.");
  return std::move(*proposer);
}

Result<Outcome> Desk::dryRun(Editor& editor, const WriteRecord& record) const {
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(const Caller proposer, proposerOf(record));
  ASSIGN_OR_RETURN(const auto checked, CheckedWrite::check(publication_, proposer, request));
  return checked->dryRun(editor);
}

// Works out the details of a request that a token inserted straight into the database, by trying
// it.
Status Desk::deriveDetails(Editor& editor, WriteRecord& record) const {
  if (record.details || record.status != RecordStatus::Pending) return {};
  ASSIGN_OR_RETURN(const Outcome outcome, dryRun(editor, record));
  ASSIGN_OR_RETURN(Caller proposer, proposerOf(record));
  proposer.client_name.clear();
  // Check that nobody has decided it meanwhile, and lock it so that nobody does before the commit.
  Transaction& tables = editor.proposalTables();
  const std::string sql = "SELECT 1 FROM ai_proposals WHERE id = $1 AND status = 'pending'";
  ASSIGN_OR_RETURN(const bool is_pending,
                   tables.hasRow(sql + std::string(tables.forUpdate()), {record.id}));
  if (!is_pending) return fail(Code::Conflict, "Someone else has just decided this.");
  record.details = WriteDetails::of(proposer, outcome, true,
                                    record.expires_at + std::chrono::days(settings_.undo_days));
  return saveDetails(editor.proposalTables(), record, "", outcome.effects);
}

// Returns whether the person may see every record in their scope, whatever its rows.
bool Desk::seesEveryRow() const {
  return settings_.see_all_rows || !recordsInScope().connection.user.empty();
}

// An approver may see another person's change only if they can read each of its rows. A function's
// call has no rows.
bool Desk::needsRowCheck(const WriteRecord& record) const {
  return !seesEveryRow() && record.connection.user != person_.user.value().id &&
         !record.decodedRequest().value_or(WriteRequest()).isCall();
}

// Returns the records that the person may see. A transaction acts as one person only, so each trial
// gets its own, and checking the rows gets another.
Result<std::vector<Desk::Entry>> Desk::visibleEntries(std::vector<WriteRecord> records) const {
  std::vector<Entry> entries;
  for (WriteRecord& record : records) {
    Entry& entry = entries.emplace_back(Entry{std::ssize(entries), std::move(record)});
    const WriteRecord found = entry.record;
    const bool lacks_trial = found.details && !found.details->has_effects && needsRowCheck(found);
    if (found.status != RecordStatus::Pending || (found.details && !lacks_trial)) continue;
    RETURN_IF_ERROR(context_.withProposalTables(publication_, person_, [&](Editor& editor) {
      entry.record = found;
      entry.derived = deriveDetails(editor, entry.record);
      if (!lacks_trial) return Status();
      auto trial = dryRun(editor, found);
      if (trial && basisOf(trial->effects) == found.details.value().basis)
        entry.trial = std::move(trial->effects);
      return Status();
    }));
  }
  if (std::ranges::none_of(entries, [&](const Entry& one) { return needsRowCheck(one.record); }))
    return entries;
  std::set<int64_t> unseen;
  RETURN_IF_ERROR(context_.withProposalTables(publication_, person_, [&](Editor& editor) -> Status {
    editor.actAs(person_, false);
    for (const Entry& entry : entries) {
      ASSIGN_OR_RETURN(const bool is_theirs, maySee(editor, entry));
      if (!is_theirs) unseen.insert(entry.place);
    }
    return {};
  }));
  std::erase_if(entries, [&](const Entry& one) { return unseen.contains(one.place); });
  return entries;
}

Result<bool> Desk::maySee(Editor& editor, const Entry& entry) const {
  const WriteRecord& record = entry.record;
  if (!needsRowCheck(record)) return true;
  const WritePlanner reader(publication_, person_);
  ReadableRows rows(editor, reader);
  if (!record.details)
    return rows.readsWhole(record.decodedRequest().value_or(WriteRequest()).entity);
  ASSIGN_OR_RETURN(std::vector<Effect> effects, loadEffects(editor.proposalTables(), record.id));
  if (effects.empty()) effects = entry.trial;
  if (effects.empty()) {
    const Json diff = Json::parse(record.details->diff);
    return std::all_of(diff.begin(), diff.end(), [&](const Json& change) {
      return rows.readsWhole(textMember(change, "entity"));
    });
  }
  // A rule may follow a parent whose key another row has taken since.
  if (!std::ranges::all_of(effects,
                           [&](const Effect& one) { return rows.readsWhole(one.entity); })) {
    ASSIGN_OR_RETURN(const bool are_the_same, areParentsTheSame(editor, effects));
    if (!are_the_same) return false;
  }
  using Stage = ReadableRows::Stage;
  const bool is_handled = record.details->cannot_undo == kDoneByApplication;
  return rows.readsAll(effects, record.status == RecordStatus::Pending   ? Stage::Waiting
                                : record.status != RecordStatus::Applied ? Stage::NotApplied
                                : is_handled                             ? Stage::Handled
                                                                         : Stage::Applied);
}

// Refuses unless the person may see the record. If that depended on its rows, returns the hash that
// the record had when they were checked.
Result<std::optional<std::string>> Desk::hashIfVisible(const std::string& id) const {
  if (seesEveryRow()) return std::optional<std::string>();
  WriteRecord record;
  RETURN_IF_ERROR(context_.withProposalTables(publication_, person_, [&](Editor& editor) -> Status {
    ASSIGN_OR_RETURN(record, find(editor, id));
    return {};
  }));
  if (!needsRowCheck(record)) return std::optional<std::string>();
  ASSIGN_OR_RETURN(const auto entries, visibleEntries({record}));
  if (entries.empty()) return noSuchProposal();
  return std::optional(entries[0].record.hash());
}

Json Desk::describe(const WriteRecord& record) const {
  const WriteRequest request = record.decodedRequest().value_or(WriteRequest());
  const WriteDetails details = record.details.value_or(WriteDetails{.diff = "[]"});
  const bool is_undoable =
      record.status == RecordStatus::Applied && record.details && details.cannot_undo.empty();
  Json shown{
      {"id", record.id},
      {"status", recordStatusName(record.status)},
      {"direct", record.isDirect()},
      {"user", record.connection.user},
      {"user_name", details.user_name.empty() ? record.connection.user : details.user_name},
      {"client", record.connection.client},
      {"client_name", details.client_name.empty() ? record.connection.client : details.client_name},
      {"entity", request.entity},
      {"operation", operationName(request.operation)},
      {"records", request.items.size()},
      {"reason", textOrNull(record.reason)},
      {"created_at", formatTime(record.created_at)},
      {"expires_at", record.isDirect() ? Json() : Json(formatTime(record.expires_at))},
      {"decided_at", record.decided_at ? Json(formatTime(*record.decided_at)) : Json()},
      {"decided_by", textOrNull(record.decided_by)},
      {"hash",
       record.status == RecordStatus::Pending && record.details ? Json(record.hash()) : Json()},
      {"changes", diffSeenThrough(Json::parse(details.diff), publication_.viewFor(person_).catalog,
                                  record.connection.user == person_.user.value().id)},
      {"cannot_undo", textOrNull(details.cannot_undo)},
      {"undo_until", is_undoable ? Json(formatTime(details.purge_at)) : Json()}};
  if (request.isCall()) shown["arguments"] = request.items.front().values;
  return shown;
}

Result<Json> Desk::list(RecordQuery::Stage stage, const std::string& id, int64_t page) {
  RETURN_IF_ERROR(checkPerson());
  const Deadline started = std::chrono::steady_clock::now();
  RecordQuery query = recordsInScope();
  query.id = id;
  query.stage = stage;
  query.most = kPageSize + 1;
  page = std::clamp<int64_t>(page, 0, INT32_MAX);
  int64_t to_pass = page * kPageSize;  // This counts only records that the person may see.
  if (seesEveryRow()) {
    query.skip = std::exchange(to_pass, 0);
  } else if (const auto start = page_starts_.find({stage, page}); start != page_starts_.end()) {
    query.skip = start->second;
    to_pass = 0;
  }
  Json proposals = Json::array();
  bool has_more = false;
  // Records are read in batches, because on SQLite a transaction keeps the application from
  // writing.
  for (bool is_last = !publication_.isWritable(); !is_last && !has_more; query.skip += query.most) {
    std::vector<WriteRecord> records;
    RETURN_IF_ERROR(
        context_.withProposalTables(publication_, person_, [&](Editor& editor) -> Status {
          ASSIGN_OR_RETURN(records, listRecords(editor.proposalTables(), query, now_));
          return {};
        }));
    is_last = std::ssize(records) < query.most;
    ASSIGN_OR_RETURN(const auto entries, visibleEntries(std::move(records)));
    for (const Entry& entry : entries) {
      if (to_pass-- > 0) continue;
      has_more = std::ssize(proposals) == kPageSize;
      if (has_more) {
        page_starts_[{stage, page + 1}] = query.skip + entry.place;
        break;
      }
      proposals.push_back(describe(entry.record));
      if (!entry.derived)
        proposals.back()["problem"] =
            fmt::format("{}: {}", entry.derived.error().label(), entry.derived.error().message);
    }
  }
  AuditRecord record{.event = "desk", .surface = publication_.number()};
  record.setCaller(person_);
  if (publication_.settings().audit.counts) record.setCounts(std::ssize(proposals), started);
  RETURN_IF_ERROR(blockOn(context_.trail.write(record)));
  if (!id.empty() && proposals.empty()) return noSuchProposal();
  return Json{{"proposals", std::move(proposals)}, {"more", has_more}};
}

// Refuses while the proposer, their client or the tool is switched off. The proposal stays pending.
Status Desk::checkSwitchesOf(const WriteRecord& record) const {
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(Caller asker, proposerOf(record));
  const Surface& surface = publication_.surface();
  const std::string tool = !request.isCall() && surface.exposures.contains(request.entity)
                               ? surface.toolName(operationName(request.operation), request.entity)
                               : request.entity;
  asker.client = record.connection.client;
  return admission_.checkProposer(std::move(asker), tool);
}

Status Desk::approve(Editor& editor, const std::optional<std::string>& hash,
                     Decided& decided) const {
  WriteRecord& record = decided.record;
  RETURN_IF_ERROR(deriveDetails(editor, record));
  if (hash && *hash != record.hash())
    return fail(Code::Conflict, "This is not the proposal that you were shown. Look at it again.");
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(const Caller proposer, proposerOf(record));
  ASSIGN_OR_RETURN(auto checked, CheckedWrite::check(publication_, proposer, request));
  if (!request.isCall() && !seesEveryEntity(record, publication_.viewFor(person_).catalog))
    return fail(Code::NotAllowed, "You cannot see what this changes, so you cannot approve it.");
  RETURN_IF_ERROR(
      decideRecord(editor.proposalTables(), record,
                   checked->isHandled() ? RecordStatus::Unconfirmed : RecordStatus::Applied,
                   person_.user.value().id, now_));
  RETURN_IF_ERROR(checked->charge(editor.proposalTables(), record.connection, now_));
  ASSIGN_OR_RETURN(const bool has_its_parents, hasSameParents(editor, record, proposer));
  auto outcome = checked->apply(editor, false);
  if (!outcome)
    return outcome.error().code == Code::NotFound ? staleProposal() : fail(outcome.error());
  const WriteDetails shown = record.details.value();
  if (!has_its_parents || basisOf(outcome->effects) != shown.basis) return staleProposal();
  if (checked->isHandled()) {
    // The entity has been given a handler since the desk said that this could be undone.
    if (shown.cannot_undo.empty()) return staleProposal();
    decided.unsent = std::move(checked);
    return {};
  }
  if (outcome->cannot_undo.empty()) outcome->cannot_undo = shown.cannot_undo;
  record.details =
      WriteDetails::of(proposer, *outcome, false, now_ + std::chrono::days(settings_.undo_days));
  record.details->client_name = shown.client_name;
  return saveDetails(editor.proposalTables(), record, "", outcome->effects);
}

Status Desk::undo(Editor& editor, WriteRecord& record) const {
  if (!record.details) return fail(Code::NotAllowed, "The time to undo this has passed.");
  if (!record.details->cannot_undo.empty())
    return fail(Code::NotAllowed, "This cannot be undone. {}", record.details->cannot_undo);
  ASSIGN_OR_RETURN(const Caller proposer, proposerOf(record));
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(const auto effects, loadEffects(editor.proposalTables(), record.id));
  if (effects.empty()) return fail(Code::NotAllowed, "What it changed is no longer kept.");
  editor.actAs(proposer, false);
  RETURN_IF_ERROR(checkNotMigrated(editor, effects));
  const WritePlanner planner(publication_, proposer);
  const auto plan = planner.plan(request);
  if (!plan) return noLongerPermitted();
  if (!seesEveryEntity(record, publication_.viewFor(person_).catalog))
    return fail(Code::NotAllowed, "You cannot see what this changed, so you cannot undo it.");
  RETURN_IF_ERROR(decideRecord(editor.proposalTables(), record, RecordStatus::Undone,
                               person_.user.value().id, now_));
  return undoWrite(editor, publication_.surface(), planner, *plan, effects);
}

// A refusal goes into `decided.outcome`, because its line of activity must still be committed.
Status Desk::decideIn(Editor& editor, DeskDecision decision, const std::optional<std::string>& hash,
                      Decided& decided) const {
  Transaction& tables = editor.proposalTables();
  WriteRecord found = decided.record;
  const std::string& by = person_.user.value().id;
  if (decision == DeskDecision::Approve) RETURN_IF_ERROR(checkSwitchesOf(found));
  const Status& outcome = decided.outcome = editor.attempt([&]() -> Result<bool> {
    RETURN_IF_ERROR(decision == DeskDecision::Approve ? approve(editor, hash, decided)
                    : decision == DeskDecision::Undo
                        ? undo(editor, decided.record)
                        : decideRecord(tables, decided.record, RecordStatus::Rejected, by, now_));
    return true;
  });
  if (outcome && decided.unsent) return {};  // It is logged when the handler has answered.
  Activity activity = activityOn(found, decisionName(decision), now_);
  if (!outcome) {
    if (isTransient(outcome.error())) return outcome;
    activity.code = outcome.error().label();
    if (decision == DeskDecision::Approve && outcome.error().code == Code::Stale)
      RETURN_IF_ERROR(decideRecord(editor.proposalTables(), found, RecordStatus::Stale, by, now_));
  }
  // If a trigger's refusal has ended the transaction, logging fails, and the refusal says more.
  Status logged = logActivity(editor.proposalTables(), found.connection, activity);
  return logged || outcome ? logged : outcome;
}

Result<Json> Desk::decide(DeskDecision decision, const std::string& id,
                          const std::optional<std::string>& hash, std::string by) {
  const std::string action = decisionName(decision);
  AuditRecord entry{.event = action, .by = std::move(by)};
  entry.setCaller(person_);
  return context_.recorded(publication_, entry, [&](AuditRecord& audited) -> Result<Json> {
    RETURN_IF_ERROR(checkPerson());
    if (!publication_.isWritable()) return noSuchProposal();
    ASSIGN_OR_RETURN(const auto visible_hash, hashIfVisible(id));
    Decided decided;
    const auto work = [&](Editor& editor) -> Status {
      ASSIGN_OR_RETURN(WriteRecord record, find(editor, id));
      RETURN_IF_ERROR(lockPerson(editor.proposalTables(), record.connection,
                                 {publication_.settings().time_zone, now_}));
      ASSIGN_OR_RETURN(record, find(editor, id));  // Whoever held the lock may have decided it.
      audited.change = record.id;
      if (record.status !=
          (decision == DeskDecision::Undo ? RecordStatus::Applied : RecordStatus::Pending))
        return fail(Code::Conflict, "It is {}, so there is nothing to {}.",
                    recordStatusName(record.status), action);
      if (visible_hash && *visible_hash != record.hash())
        return fail(Code::Conflict, "It has just changed. Look at it again.");
      decided = {std::move(record)};
      return decideIn(editor, decision, hash, decided);
    };
    RETURN_IF_ERROR(context_.withProposalTables(publication_, person_, work));
    if (decision != DeskDecision::Undo &&
        (decided.outcome || decided.outcome.error().code == Code::Stale))
      context_.webhook.giveUp(settings_, id);
    RETURN_IF_ERROR(decided.outcome);
    if (decided.unsent) RETURN_IF_ERROR(decided.unsent->dispatch(context_, decided.record, action));
    Json answer = describe(decided.record);
    audited.rows = decision == DeskDecision::Reject ? 0 : std::ssize(answer.at("changes"));
    return answer;
  });
}

}  // namespace postern
