
#include <array>

#include "audit/chain.h"
#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/admins.h"
#include "identity/accounts/user_list.h"
#include "operations/publish/governance.h"
#include "operations/publish/review.h"

namespace postern {
namespace {

// These are in the order of ChangeStatus.
constexpr std::array<std::string_view, 5> kChangeStatusNames{"open", "approved", "rejected",
                                                             "published", "stale"};

Result<ChangeRequest> requestOfRow(const StateRow& row) {
  const auto* status = std::ranges::find(kChangeStatusNames, row.text(1));
  if (status == kChangeStatusNames.end())
    return fail({Code::Unavailable, "The server's state cannot answer.", "damaged change request"});
  ChangeRequest request{row.integer(0), ChangeStatus(status - kChangeStatusNames.begin()),
                        row.integer(2), row.integer(3),
                        row.text(4),    {},
                        row.text(6),    row.text(7),
                        row.text(8),    row.time(9),
                        row.text(10),   row.text(11),
                        row.text(12),   row.text(13)};
  ASSIGN_OR_RETURN(const Json changes, parseJson(row.text(5)));
  for (const Json& change : changes) {
    request.changes.push_back({textMember(change, "entity"), textMember(change, "subject"),
                               textMember(change, "before"), textMember(change, "after"),
                               textMember(change, "effect") == "narrowing",
                               textMember(change, "kind")});
  }
  ASSIGN_OR_RETURN(const Json controllers, parseJson(row.text(14)));
  for (const Json& one : controllers) request.controllers.insert(one.get<std::string>());
  return request;
}

Result<std::vector<ChangeRequest>> selectRequests(Transaction& reading, const std::string& rest,
                                                  Parameters parameters) {
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT r.number, CASE WHEN EXISTS (SELECT 1 FROM publications p WHERE "
                    "p.request = r.number) THEN 'published' "
                    "WHEN verdict <> 'rejected' AND base <> (SELECT max(p.number) FROM "
                    "publications p) THEN 'stale' ELSE verdict END, "
                    "base, restores, digest, changes, reason, author, author_account, made_at, "
                    "decider, decider_account, decider_tenant, decider_id, controllers "
                    "FROM change_requests r " +
                        rest,
                    parameters));
  std::vector<ChangeRequest> requests;
  for (const StateRow& row : rows) {
    ASSIGN_OR_RETURN(requests.emplace_back(), requestOfRow(row));
  }
  return requests;
}

// The record names the admin, and also whoever ran the command for them if --by says so. It does
// not use Actor::audit, because the reason for a change may be longer than others.
Status auditRequest(Transaction& writing, std::string event, const ChangeRequest& request,
                    const Actor& actor, const Caller& admin) {
  RETURN_IF_ERROR(checkReason(actor.reason));
  const std::string runner = actor.givenName().empty() ? "" : " (" + actor.by + ")";
  return appendAudit(writing, {.event = std::move(event),
                               .time = actor.now(),
                               .auth = actor.isAtTerminal() ? "cli" : "page",
                               .surface = request.base,
                               .change = std::to_string(request.number),
                               .by = globalAdminName(admin) + runner,
                               .reason = actor.reason});
}

// The approvers are fixed when the request is made, so that its author cannot appoint one later.
// One person can hold several accounts, so those with the author's id or address are left out.
Status recordApprovers(Transaction& writing, int64_t number, const Settings& settings,
                       const User& author) {
  ASSIGN_OR_RETURN(const auto people, listAllUsers(writing, settings, ""));
  ASSIGN_OR_RETURN(const auto tenants, listTenants(writing));
  for (const ListedUser& person : people) {
    const auto reach = person.reach(settings);
    if (!reach || (!reach->isWhole() && tenants.size() > 1)) continue;
    if (!sharedController(identifiersOf(person.user), identifiersOf(author)).empty()) continue;
    RETURN_IF_ERROR(
        writing.execute("INSERT INTO change_approvers VALUES ($1, $2)", {person.account, number}));
  }
  return {};
}

// Returns everyone who could be acting when `actor` acts under the name of `admin`.
Result<Controllers> controllersBehind(Transaction& reading, const Actor& actor,
                                      const Caller& admin) {
  ASSIGN_OR_RETURN(Controllers controllers,
                   controllersOf(reading, accountOfCaller(admin), admin.user.value()));
  if (!actor.givenName().empty()) controllers.merge(identifiersOf({.id = actor.givenName()}));
  return controllers;
}

// The approver's own login is not compared with the author's, because one deploy job may run the
// commands of both. It counts only where that login has replaced the approver's key.
Status checkMayApprove(Transaction& reading, const ChangeRequest& request, const Actor& actor,
                       const Caller& decider) {
  const std::string account = accountOfCaller(decider);
  if (account == request.author_account || globalAdminName(decider) == request.author)
    return fail(Code::NotAllowed, "{} made this request, so a second admin must approve it.",
                request.author);
  ASSIGN_OR_RETURN(
      const auto approver,
      reading.queryOne("SELECT 1 FROM change_approvers WHERE account = $1 AND request = $2",
                       {account, request.number}));
  if (!approver) {
    return fail(Code::NotAllowed,
                "{} became an admin or got a new key after this request was made, or has its "
                "author's id or e-mail address. A second admin must approve it. Or reject it, and "
                "have it made again.",
                globalAdminName(decider));
  }
  ASSIGN_OR_RETURN(const Controllers controllers, controllersBehind(reading, actor, decider));
  const std::string shared = sharedController(controllers, request.controllers);
  if (shared.empty()) return {};
  return fail(Code::NotAllowed,
              "{} could be behind both this request and an approval by {}, having run the command, "
              "issued a key or an invitation, or given the admin right. A second admin must "
              "approve it.",
              describeController(shared), globalAdminName(decider));
}

}  // namespace

std::string_view nameOf(ChangeStatus status) { return kChangeStatusNames.at(size_t(status)); }

std::string digestOfDraft(const Draft& draft) {
  return hex(
      sha256(toJson(Json::array({encodeSettings(draft.settings), encodeSurface(draft.surface)}))));
}

Result<int64_t> requestChange(Transaction& writing, const Actor& actor, const Caller& author,
                              const Draft& draft, int64_t restores) {
  RETURN_IF_ERROR(checkReason(actor.reason));
  if (actor.reason.empty()) return fail(Code::BadRequest, "A change request needs a reason.");
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
  if (!live)
    return fail(Code::NotAllowed,
                "The first publish takes no change request. Run \"postern publish\".");
  RETURN_IF_ERROR(checkGlobalAdmin(writing, live->settings(), author));
  if (isLive(*live, draft))
    return fail(Code::Conflict, "That is live already, so there is nothing to request.");
  RETURN_IF_ERROR(checkAllDecided(draft));
  const std::string digest = digestOfDraft(draft);
  ASSIGN_OR_RETURN(
      const auto same,
      selectRequests(writing, "WHERE base = $1 AND digest = $2 AND verdict <> 'rejected'",
                     {live->number(), digest}));
  if (!same.empty())
    return fail(Code::Conflict, "Change request {} asks for just this, and is {}.", same[0].number,
                nameOf(same[0].status));

  ASSIGN_OR_RETURN(const Impact impact, impactOf(writing, live.get(), draft, actor.now()));
  Json changes = Json::array();
  for (const Difference& change : impact.changes) changes.push_back(differenceAsJson(change));
  ASSIGN_OR_RETURN(const auto last,
                   writing.queryOne("SELECT max(number) FROM change_requests", {}));
  const int64_t number = last.value().integer(0) + 1;
  ASSIGN_OR_RETURN(Controllers controllers, controllersBehind(writing, actor, author));
  ASSIGN_OR_RETURN(Controllers runners, controllersOf(writing, actor));
  controllers.merge(runners);
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO change_requests VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, "
      "'open', '', '', '', '', 0, $10)",
      {number, live->number(), digest, toJson(changes), restores, actor.reason,
       globalAdminName(author), accountOfCaller(author), actor.now(), toJson(controllers)}));
  RETURN_IF_ERROR(recordApprovers(writing, number, live->settings(), author.user.value()));
  RETURN_IF_ERROR(auditRequest(writing, "change-request",
                               {.number = number, .base = live->number()}, actor, author));
  return number;
}

Result<std::vector<ChangeRequest>> listChangeRequests(Transaction& reading) {
  return selectRequests(reading, "ORDER BY r.number DESC", {});
}

Result<ChangeRequest> findChangeRequest(Transaction& reading, std::string_view number) {
  ASSIGN_OR_RETURN(auto found, selectRequests(reading, "WHERE r.number = $1",
                                              {parseInteger(number).value_or(0)}));
  if (found.empty())
    return fail(Code::NotFound, "There is no change request {}.", inQuotes(number));
  return std::move(found[0]);
}

Status decideChange(Transaction& writing, const Actor& actor, const Caller& decider,
                    std::string_view number, bool approves) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
  RETURN_IF_ERROR(checkGlobalAdmin(writing, live ? live->settings() : Settings(), decider));
  ASSIGN_OR_RETURN(const ChangeRequest request, findChangeRequest(writing, number));
  if (!request.isPending()) {
    return fail(Code::Conflict, "Change request {} is {}{}.", request.number,
                nameOf(request.status),
                request.status == ChangeStatus::Stale
                    ? ": something else has been published since. Make a new one"
                    : " already");
  }
  const std::string account = accountOfCaller(decider);
  if (approves) RETURN_IF_ERROR(checkMayApprove(writing, request, actor, decider));
  RETURN_IF_ERROR(writing.execute(
      "UPDATE change_requests SET verdict = $2, decider = $3, decider_account = "
      "$4, decider_tenant = $5, decider_id = $6, decided_at = $7 WHERE number = $1",
      {request.number, nameOf(approves ? ChangeStatus::Approved : ChangeStatus::Rejected),
       globalAdminName(decider), account, decider.tenant.id, decider.user.value().id,
       actor.now()}));
  return auditRequest(writing, approves ? "change-approve" : "change-reject", request, actor,
                      decider);
}

}  // namespace postern
