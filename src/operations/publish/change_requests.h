#pragma once

#include "config/history.h"
#include "operations/publish/impact.h"

// A change request asks to go from the live publish to exactly one set of settings and surface.
// Each change here adds its own record to the trail.
namespace postern {

struct ChangeRequest {
  int64_t number = 0;
  /// "open", "approved", "rejected", "published", or "stale" once something else has gone live.
  std::string status;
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

  bool isOpen() const { return status == "open"; }
  bool isPending() const { return status == "open" || status == "approved"; }
};

/// Identifies all that a publish makes live.
std::string digestOfDraft(const Draft& draft);

/// Gives its number. Of `wish`, the reason and `restores` count.
Result<int64_t> requestChange(Transaction& writing, const Draft& draft, const Caller& author,
                              const Attribution& wish, Time now);

/// Newest first.
Result<std::vector<ChangeRequest>> listChangeRequests(Transaction& reading);
Result<ChangeRequest> findChangeRequest(Transaction& reading, std::string_view number);

/// An approval takes another person than the author, who was an admin when the request was made and
/// has had no new key since. Any admin may reject, until it is published.
Status decideChange(Transaction& writing, std::string_view number, bool approves,
                    const Caller& decider, Time now);

}  // namespace postern
