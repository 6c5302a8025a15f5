#include "operations/publish/publishing.h"

#include "identity/accounts/admins.h"
#include "identity/accounts/person_lookup.h"
#include "operations/publish/change_requests.h"
#include "operations/publish/global_admins.h"
#include "operations/publish/review.h"

namespace postern {
namespace {

// An approval lapses with its giver's rights.
Status checkApprover(Transaction& reading, const Settings& settings, const ChangeRequest& request) {
  const auto person =
      activePerson(reading, settings.auth.provider, request.decider_tenant, request.decider_id);
  if (!person && person.error().code == Code::Unavailable) return fail(person.error());
  if (person && *person && accountOfCaller(**person) == request.decider_account) {
    Status standing = checkGlobalAdmin(reading, settings, **person);
    if (standing || standing.error().code != Code::NotAllowed) return standing;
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
    if (request.status == "open") {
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

Result<Attribution> admitDraft(Transaction& reading, const Publication* live, const Draft& draft,
                               Attribution wish) {
  RETURN_IF_ERROR(checkReason(wish.reason));
  const bool is_governed = live != nullptr && live->settings().governance.governed;
  if (is_governed || draft.settings.governance.governed) RETURN_IF_ERROR(checkAllDecided(draft));
  if (live == nullptr || isLive(*live, draft)) return wish;
  const auto request = approvedRequestFor(reading, *live, draft, wish.restores);
  if (request)
    return Attribution{request->author, request->reason, request->decider, request->number,
                       wish.restores};
  if (is_governed || request.error().code != Code::NotAllowed) return fail(request.error());
  return wish;
}

Result<PublicationPtr> publishIfAdmitted(Transaction& writing, const Draft& draft,
                                         const Attribution& wish, Time now) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
  ASSIGN_OR_RETURN(const Attribution by, admitDraft(writing, live.get(), draft, wish));
  return publishDraft(writing, draft, now, by);
}

}  // namespace postern
