#include "operations/publish/governance.h"

#include "identity/accounts/accounts.h"
#include "identity/accounts/admins.h"
#include "identity/accounts/switches.h"
#include "operations/accounts/user_lookup.h"
#include "operations/publish/review.h"

namespace postern {
namespace {

// An approval counts only while the person who gave it is still an active global admin.
Status checkApprover(Transaction& reading, const Settings& settings, const ChangeRequest& request) {
  const auto person =
      activePerson(reading, settings.auth.provider, request.decider_tenant, request.decider_id);
  if (!person && person.error().code == Code::Unavailable) return fail(person.error());
  if (person && *person && accountOfCaller(**person) == request.decider_account) {
    Status is_admin = checkGlobalAdmin(reading, settings, **person);
    if (is_admin || is_admin.error().code != Code::NotAllowed) return is_admin;
  }
  return fail(Code::NotAllowed,
              "Not published: {} approved change request {}, and is no longer an admin in good "
              "standing. Another must approve it.",
              request.decider, request.number);
}

Result<ChangeRequest> approvedRequestFor(Transaction& reading, const Publication& live,
                                         const Draft& draft, int64_t restores) {
  ASSIGN_OR_RETURN(const auto requests, listChangeRequests(reading));
  const std::string digest = digestOfDraft(draft);
  std::string hint;
  for (const ChangeRequest& request : requests) {
    if (!request.isPending()) continue;
    if (request.digest != digest) {
      if (hint.empty())
        hint =
            fmt::format(" Change request {} is for something else than this diff.", request.number);
      continue;
    }
    if (request.isOpen()) {
      return fail(Code::NotAllowed,
                  "Not published: change request {0} waits for a second admin. They can decide at "
                  "/changes, or with \"postern change approve {0} --as NAME\".",
                  request.number);
    }
    RETURN_IF_ERROR(checkApprover(reading, live.settings(), request));
    return request;
  }
  return fail(Code::NotAllowed,
              "Not published: the live surface is governed, so this needs an approved change "
              "request.{} Make one with \"postern change request{} --as NAME --reason TEXT\".",
              hint, restores == 0 ? "" : fmt::format(" --rollback {}", restores));
}

}  // namespace

Status checkGlobalAdmin(Transaction& reading, const Settings& settings, const Caller& person) {
  ASSIGN_OR_RETURN(const auto reach, adminReach(reading, settings, person));
  ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
  if (!reach || (!reach->isWhole() && tenants.size() > 1)) {
    return fail(
        Code::NotAllowed,
        "{} is not an admin of every tenant. \"postern admin add NAME --all-tenants\" makes one.",
        globalAdminName(person));
  }
  ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
  if (!switches.checkPerson(person))
    return fail(Code::NotAllowed, "{} is turned off.", globalAdminName(person));
  return {};
}

std::string globalAdminName(const Caller& person) {
  return person.tenant.id + "/" + (person.user ? person.user->name : "");
}

Status checkReason(std::string_view reason) {
  constexpr size_t kLongestGovernanceReason = 500;
  const auto is_control = [](char c) { return uint8_t(c) < 0x20 || c == 0x7F; };
  if (reason.size() <= kLongestGovernanceReason && isUtf8(reason) &&
      std::none_of(reason.begin(), reason.end(), is_control))
    return {};
  return fail(Code::BadRequest, "A reason is one line of text, of at most {} bytes.",
              kLongestGovernanceReason);
}

Result<Attribution> checkApproval(Transaction& reading, const Publication* live, const Draft& draft,
                                  Attribution requested) {
  RETURN_IF_ERROR(checkReason(requested.reason));
  const bool is_governed = live != nullptr && live->settings().governance.governed;
  if (is_governed || draft.settings.governance.governed) RETURN_IF_ERROR(checkAllDecided(draft));
  if (live == nullptr || isLive(*live, draft)) return requested;
  const auto request = approvedRequestFor(reading, *live, draft, requested.restores);
  if (request)
    return Attribution{request->author, request->reason, request->decider, request->number,
                       requested.restores};
  if (is_governed || request.error().code != Code::NotAllowed) return fail(request.error());
  return requested;
}

Result<Attribution> attributionOf(Transaction& reading, const Actor& actor, const Author& author) {
  if (author.name.empty()) return Attribution{actor.by, actor.reason};
  ASSIGN_OR_RETURN(const Caller person, callerNamed(reading, author.name, author.tenant));
  return Attribution{globalAdminName(person), actor.reason};
}

}  // namespace postern
