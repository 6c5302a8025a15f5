#pragma once

#include "config/history.h"
#include "operations/accounts/controllers.h"
#include "operations/actor.h"
#include "operations/publish/impact.h"

// A change request asks to go from the live publish to exactly one set of settings and surface.
// The functions that make or decide one write their own audit records.
namespace postern {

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

}  // namespace postern
