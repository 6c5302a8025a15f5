#pragma once

#include "base/caller.h"
#include "config/history.h"
#include "operations/accounts/controllers.h"
#include "operations/actor.h"
#include "operations/publish/impact.h"
#include "query/policy/settings.h"
#include "state/store.h"

// Governed mode: who may ask for a change and approve it, and what may then be published. One
// surface serves every tenant, so only an admin of every tenant may request or approve a change.
namespace postern {

/// Fails as NotAllowed unless the person is an admin of every tenant and is not turned off. Pass
/// the live settings, so that no change can appoint its own approver.
Status checkGlobalAdmin(Transaction& reading, const Settings& settings, const Caller& person);

/// Returns "TENANT/NAME", for the history and the trail.
std::string globalAdminName(const Caller& person);

/// Refuses a reason or a note that is not one line of moderate length.
Status checkReason(std::string_view reason);

// A change request asks to go from the live publish to exactly one set of settings and surface.
// The functions that make or decide one write their own audit records.

/// A request is Stale once something else has been published after it was made.
enum class ChangeStatus { Open, Approved, Rejected, Published, Stale };

/// Returns the status as it is stored and shown, such as "open".
std::string_view nameOf(ChangeStatus status);

struct ChangeRequest {
  int64_t number = 0;
  ChangeStatus status = ChangeStatus::Open;
  int64_t base = 0;      ///< The publish that was live.
  int64_t restores = 0;  ///< For a rollback: the publish that it asks for.
  std::string digest;
  Differences changes;
  std::string reason;
  std::string author;
  std::string author_account;
  Time made_at;
  std::string decider;
  std::string decider_account;
  std::string decider_tenant;
  std::string decider_id;
  Controllers controllers;  ///< Everyone who could be behind the request.

  bool isOpen() const { return status == ChangeStatus::Open; }
  bool isPending() const { return isOpen() || status == ChangeStatus::Approved; }
};

/// Returns a hash of everything that publishing the draft would make live.
std::string digestOfDraft(const Draft& draft);

/// Asks for the draft in the name of `author`, with the actor's reason, and returns the request's
/// number. For a rollback, `restores` is the publish that the draft comes from; otherwise it is 0.
Result<int64_t> requestChange(Transaction& writing, const Actor& actor, const Caller& author,
                              const Draft& draft, int64_t restores);

/// Returns every request, newest first.
Result<std::vector<ChangeRequest>> listChangeRequests(Transaction& reading);
Result<ChangeRequest> findChangeRequest(Transaction& reading, std::string_view number);

/// Approves or rejects a request in the name of `decider`. Any admin of every tenant may reject it
/// until it is published. An approver must have been such an admin when it was made, must have had
/// no new key since, and must share no controller with it (see accounts/controllers.h).
Status decideChange(Transaction& writing, const Actor& actor, const Caller& decider,
                    std::string_view number, bool approves);

/// The person whom --as and --tenant name. With an empty name, the actor is the author.
struct Author {
  std::string name;
  std::string tenant;
};

/// Returns the author's name as the history shows it, with the actor's reason.
Result<Attribution> attributionOf(Transaction& reading, const Actor& actor, const Author& author);

/// Refuses, with NotAllowed, a draft that may not go live now. Otherwise it returns the attribution
/// of the draft's approved change request, or `requested` if it has none. The live surface decides
/// whether an approval is needed, so a draft cannot exempt itself by leaving governed mode.
Result<Attribution> checkApproval(Transaction& reading, const Publication* live, const Draft& draft,
                                  Attribution requested);

}  // namespace postern
