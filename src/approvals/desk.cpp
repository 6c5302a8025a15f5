#include "approvals/desk.h"

#include <set>

#include "approvals/readable_rows.h"
#include "identity/accounts/incidents.h"
#include "identity/accounts/person_lookup.h"
#include "writes/parent_marks.h"
#include "writes/undo.h"

namespace postern {
namespace {

Failure noSuchProposal() {
  return fail(Code::NotFound, "There is no such proposal for you to decide.");
}

Failure staleProposal() {
  return fail(
      Code::Stale,
      "The records have changed since this was proposed, so it was not applied. Ask for it again.");
}

// Those of its cascades too.
bool seesEveryEntity(const WriteRecord& record, const Catalog& view) {
  const Json diff = Json::parse(record.details.value().diff);
  return std::all_of(diff.begin(), diff.end(), [&](const Json& change) {
    return view.find(textMember(change, "entity")) != nullptr;
  });
}

// As at its trial. A function's call has none, and keeps its result in place of effects.
Result<bool> hasSameParents(Editor& editor, const WriteRecord& record, const Caller& proposer) {
  if (record.decodedRequest().value_or(WriteRequest()).isCall()) return true;
  ASSIGN_OR_RETURN(const auto trial, loadEffects(editor.proposalTables(), record.id));
  editor.actAs(proposer, false);
  return areParentsTheSame(editor, trial);
}

}  // namespace

Status Desk::checkPerson() const {
  if (!person_.user) return fail(Code::NotAllowed, "Only a person can decide.");
  RETURN_IF_ERROR(context_.switches.checkPerson(person_));
  if (settings_.require_aal2 && person_.auth != "cli" &&
      textMember(parseJson(person_.claims).value_or(Json()), "aal") != "aal2")
    return fail(Code::NotAllowed,
                "Approvals need a sign-in with a second factor. Set one up in the application, and "
                "sign in again.");
  return {};
}

RecordQuery Desk::reach() const {
  const User& user = person_.user.value();
  return {.party = {person_.tenant.id, contains(settings_.roles, user.role) ? "" : user.id}};
}

Result<WriteRecord> Desk::find(Editor& editor, const std::string& id) const {
  RecordQuery query = reach();
  query.id = id;
  ASSIGN_OR_RETURN(auto found, listRecords(editor.proposalTables(), query, now_));
  if (found.empty() || id.empty()) return noSuchProposal();
  return std::move(found[0]);
}

// A change is made with the rights that its proposer has now, whoever approves it.
Result<Caller> Desk::proposerOf(const WriteRecord& record) const {
  if (record.party.user == person_.user.value().id) return person_;
  ASSIGN_OR_RETURN(auto proposer, context_.store.read([&](Transaction& reading) {
    return activePerson(reading, publication_.settings().auth.provider, record.party.tenant,
                        record.party.user);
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

// For a request that went straight into the database. Nothing else that its row says is believed.
Status Desk::deriveDetails(Editor& editor, WriteRecord& record) const {
  if (record.details || record.status != "pending") return {};
  ASSIGN_OR_RETURN(const Outcome outcome, dryRun(editor, record));
  ASSIGN_OR_RETURN(Caller proposer, proposerOf(record));
  proposer.client_name.clear();
  // Unless it has been decided meanwhile. This also keeps that from happening until the commit.
  ASSIGN_OR_RETURN(
      const auto is_pending,
      editor.proposalTables().queryOne(
          fmt::format("SELECT 1 FROM ai_proposals WHERE id = $1 AND status = 'pending'{}",
                      editor.proposalTables().forUpdate()),
          {record.id}));
  if (!is_pending) return fail(Code::Conflict, "Someone else has just decided this.");
  record.details = WriteDetails::of(proposer, outcome, true,
                                    record.expires_at + std::chrono::days(settings_.undo_days));
  return saveDetails(editor.proposalTables(), record, "", outcome.effects);
}

// Whether all that `reach` finds is theirs to see.
bool Desk::seesEveryRow() const { return settings_.see_all_rows || !reach().party.user.empty(); }

// Another's change is theirs to see if they could read each of its rows. A function's call has
// none.
bool Desk::needsJudging(const WriteRecord& record) const {
  return !seesEveryRow() && record.party.user != person_.user.value().id &&
         !record.decodedRequest().value_or(WriteRequest()).isCall();
}

// A transaction acts as one person only, so each trial has its own, and the judging another.
Result<std::vector<Desk::Entry>> Desk::entriesAmong(std::vector<WriteRecord> records) const {
  std::vector<Entry> entries;
  for (WriteRecord& record : records) {
    Entry& entry = entries.emplace_back(Entry{std::ssize(entries), std::move(record)});
    const WriteRecord found = entry.record;
    const bool lacks_trial = found.details && !found.details->has_effects && needsJudging(found);
    if (found.status != "pending" || (found.details && !lacks_trial)) continue;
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
  if (std::ranges::none_of(entries, [&](const Entry& one) { return needsJudging(one.record); }))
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
  if (!needsJudging(record)) return true;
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
  const bool is_handled = record.details->lasting == kDoneByApplication;
  return rows.readsAll(effects, record.status == "pending"   ? Stage::Waiting
                                : record.status != "applied" ? Stage::NotApplied
                                : is_handled                 ? Stage::Handled
                                                             : Stage::Applied);
}

// Of the record as it was found to be theirs to see. Nothing if that needs no judging.
Result<std::optional<std::string>> Desk::hashOfAnothers(const std::string& id) const {
  if (seesEveryRow()) return std::optional<std::string>();
  WriteRecord record;
  RETURN_IF_ERROR(context_.withProposalTables(publication_, person_, [&](Editor& editor) -> Status {
    ASSIGN_OR_RETURN(record, find(editor, id));
    return {};
  }));
  if (!needsJudging(record)) return std::optional<std::string>();
  ASSIGN_OR_RETURN(const auto entries, entriesAmong({record}));
  if (entries.empty()) return noSuchProposal();
  return std::optional(entries[0].record.hash());
}

Json Desk::describe(const WriteRecord& record) const {
  const WriteRequest request = record.decodedRequest().value_or(WriteRequest());
  const WriteDetails details = record.details.value_or(WriteDetails{.diff = "[]"});
  const bool is_undoable = record.status == "applied" && record.details && details.lasting.empty();
  Json shown{
      {"id", record.id},
      {"status", record.status},
      {"direct", record.isDirect()},
      {"user", record.party.user},
      {"user_name", details.user_name.empty() ? record.party.user : details.user_name},
      {"client", record.party.client},
      {"client_name", details.client_name.empty() ? record.party.client : details.client_name},
      {"entity", request.entity},
      {"operation", request.operation},
      {"records", request.items.size()},
      {"reason", textOrNull(record.reason)},
      {"created_at", formatTime(record.created_at)},
      {"expires_at", record.isDirect() ? Json() : Json(formatTime(record.expires_at))},
      {"decided_at", record.decided_at ? Json(formatTime(*record.decided_at)) : Json()},
      {"decided_by", textOrNull(record.decided_by)},
      {"hash", record.status == "pending" && record.details ? Json(record.hash()) : Json()},
      {"changes", diffSeenThrough(Json::parse(details.diff), publication_.viewFor(person_).catalog,
                                  record.party.user == person_.user.value().id)},
      {"cannot_undo", textOrNull(details.lasting)},
      {"undo_until", is_undoable ? Json(formatTime(details.purge_at)) : Json()}};
  if (request.isCall()) shown["arguments"] = request.items.front().values;
  return shown;
}

Result<Json> Desk::list(RecordQuery::Stage stage, const std::string& id, int64_t page) {
  RETURN_IF_ERROR(checkPerson());
  const Deadline started = std::chrono::steady_clock::now();
  RecordQuery query = reach();
  query.id = id;
  query.stage = stage;
  query.most = kPageSize + 1;
  page = std::clamp<int64_t>(page, 0, INT32_MAX);
  int64_t to_pass = page * kPageSize;  // Of those that they may see.
  if (seesEveryRow()) {
    query.skip = std::exchange(to_pass, 0);
  } else if (const auto start = page_starts_.find({stage, page}); start != page_starts_.end()) {
    query.skip = start->second;
    to_pass = 0;
  }
  Json proposals = Json::array();
  bool has_more = false;
  // In batches, since on SQLite a transaction keeps the application from writing.
  for (bool is_last = !publication_.isWritable(); !is_last && !has_more; query.skip += query.most) {
    std::vector<WriteRecord> records;
    RETURN_IF_ERROR(
        context_.withProposalTables(publication_, person_, [&](Editor& editor) -> Status {
          ASSIGN_OR_RETURN(records, listRecords(editor.proposalTables(), query, now_));
          return {};
        }));
    is_last = std::ssize(records) < query.most;
    ASSIGN_OR_RETURN(const auto entries, entriesAmong(std::move(records)));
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

// What could not be asked for now cannot be approved now. It goes on waiting.
Status Desk::checkSwitchesOf(const WriteRecord& record) const {
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(Caller asker, proposerOf(record));
  const Surface& surface = publication_.surface();
  const std::string tool = !request.isCall() && surface.exposures.contains(request.entity)
                               ? surface.toolName(request.operation, request.entity)
                               : request.entity;
  asker.client = record.party.client;
  return context_.store.read([&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
    ASSIGN_OR_RETURN(const Strings hosts, hostsOfClient(reading, asker.client));
    for (const std::string& host : hosts) {
      asker.host = host;
      RETURN_IF_ERROR(switches.checkPerson(asker));
    }
    return switches.checkAssistant(asker, tool);
  });
}

Status Desk::approve(Editor& editor, WriteRecord& record, const std::optional<std::string>& hash,
                     std::unique_ptr<CheckedWrite>& unsent) const {
  RETURN_IF_ERROR(deriveDetails(editor, record));
  if (hash && *hash != record.hash())
    return fail(Code::Conflict, "This is not the proposal that you were shown. Look at it again.");
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(const Caller proposer, proposerOf(record));
  ASSIGN_OR_RETURN(auto checked, CheckedWrite::check(publication_, proposer, request));
  if (!request.isCall() && !seesEveryEntity(record, publication_.viewFor(person_).catalog))
    return fail(Code::NotAllowed, "You cannot see what this changes, so you cannot approve it.");
  RETURN_IF_ERROR(decideRecord(editor.proposalTables(), record,
                               checked->isHandled() ? kUnconfirmed : "applied",
                               person_.user.value().id, now_));
  RETURN_IF_ERROR(checked->charge(editor.proposalTables(), record.party, now_));
  ASSIGN_OR_RETURN(const bool has_its_parents, hasSameParents(editor, record, proposer));
  auto outcome = checked->apply(editor, false);
  if (!outcome)
    return outcome.error().code == Code::NotFound ? staleProposal() : fail(outcome.error());
  const WriteDetails shown = record.details.value();
  if (!has_its_parents || basisOf(outcome->effects) != shown.basis) return staleProposal();
  if (checked->isHandled()) {
    // The entity has been given a handler since the desk said that this could be undone.
    if (shown.lasting.empty()) return staleProposal();
    unsent = std::move(checked);
    return {};
  }
  if (outcome->lasting.empty()) outcome->lasting = shown.lasting;
  record.details =
      WriteDetails::of(proposer, *outcome, false, now_ + std::chrono::days(settings_.undo_days));
  record.details->client_name = shown.client_name;
  return saveDetails(editor.proposalTables(), record, "", outcome->effects);
}

Status Desk::undo(Editor& editor, WriteRecord& record) const {
  if (!record.details) return fail(Code::NotAllowed, "The time to undo this has passed.");
  if (!record.details->lasting.empty())
    return fail(Code::NotAllowed, "This cannot be undone. {}", record.details->lasting);
  ASSIGN_OR_RETURN(const Caller proposer, proposerOf(record));
  ASSIGN_OR_RETURN(const WriteRequest request, record.decodedRequest());
  ASSIGN_OR_RETURN(auto effects, loadEffects(editor.proposalTables(), record.id));
  if (effects.empty()) return fail(Code::NotAllowed, "What it changed is no longer kept.");
  editor.actAs(proposer, false);
  RETURN_IF_ERROR(checkNotMigrated(editor, effects));
  const WritePlanner planner(publication_, proposer);
  const auto plan = planner.plan(request);
  if (!plan) return outOfReach();
  if (!seesEveryEntity(record, publication_.viewFor(person_).catalog))
    return fail(Code::NotAllowed, "You cannot see what this changed, so you cannot undo it.");
  RETURN_IF_ERROR(
      decideRecord(editor.proposalTables(), record, "undone", person_.user.value().id, now_));
  return revertWrite(editor, planner, *plan, std::move(effects));
}

Result<Json> Desk::decide(const std::string& action, const std::string& id,
                          const std::optional<std::string>& hash) {
  AuditRecord entry{.event = action};
  entry.setCaller(person_);
  return context_.recorded(publication_, entry, [&](AuditRecord& audited) -> Result<Json> {
    RETURN_IF_ERROR(checkPerson());
    if (!publication_.isWritable()) return noSuchProposal();
    ASSIGN_OR_RETURN(const auto judged, hashOfAnothers(id));
    Result<Json> answer;
    WriteRecord decided;
    std::unique_ptr<CheckedWrite> unsent;
    RETURN_IF_ERROR(
        context_.withProposalTables(publication_, person_, [&](Editor& editor) -> Status {
          unsent.reset();
          ASSIGN_OR_RETURN(WriteRecord record, find(editor, id));
          RETURN_IF_ERROR(lockPerson(editor.proposalTables(), record.party,
                                     {publication_.settings().time_zone, now_}));
          ASSIGN_OR_RETURN(record, find(editor, id));  // As whoever held the lock left it.
          audited.change = record.id;
          if (record.status != (action == "undo" ? "applied" : "pending"))
            return fail(Code::Conflict, "It is {}, so there is nothing to {}.", record.status,
                        action);
          if (judged && *judged != record.hash())
            return fail(Code::Conflict, "It has just changed. Look at it again.");
          if (action == "approve") RETURN_IF_ERROR(checkSwitchesOf(record));
          decided = record;
          const std::string& by = person_.user.value().id;
          Status verdict = editor.attempt([&]() -> Result<bool> {
            RETURN_IF_ERROR(action == "approve" ? approve(editor, decided, hash, unsent)
                            : action == "undo"  ? undo(editor, decided)
                                                : decideRecord(editor.proposalTables(), decided,
                                                               "rejected", by, now_));
            return true;
          });
          if (!verdict && isTransient(verdict.error())) return verdict;
          if (!verdict) unsent.reset();
          if (unsent) return {};  // Logged with its outcome.
          Activity activity = activityOn(record, action, now_);
          if (verdict) {
            answer = describe(decided);
            audited.rows = action == "reject" ? 0 : std::ssize(answer->at("changes"));
          } else {
            answer = fail(verdict.error());
            activity.code = verdict.error().label();
            if (action == "approve" && verdict.error().code == Code::Stale)
              RETURN_IF_ERROR(decideRecord(editor.proposalTables(), record, "stale", by, now_));
          }
          // A trigger's refusal may have ended the transaction, and is then the better thing to
          // say.
          Status logged = logActivity(editor.proposalTables(), record.party, activity);
          return logged || verdict ? logged : verdict;
        }));
    if (action != "undo" && (answer || answer.error().code == Code::Stale))
      context_.webhook.giveUp(settings_, id);
    if (!unsent) return answer;
    RETURN_IF_ERROR(unsent->dispatch(context_, decided, action));
    answer = describe(decided);
    audited.rows = std::ssize(answer->at("changes"));
    return answer;
  });
}

}  // namespace postern
