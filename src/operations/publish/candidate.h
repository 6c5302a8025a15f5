#pragma once

#include "cli/deployment.h"
#include "config/history.h"
#include "operations/publish/impact.h"

// What diff, publish, rollback and change requests have in common.
namespace postern {

/// A draft, checked against the state in which it would go live.
struct Candidate {
  Draft draft;
  std::unique_ptr<Store> store;
  PublicationPtr live;
  std::vector<Tenant> tenants;
  Impact impact;
};

/// The config as it is now or, unless `restores` is 0, that earlier publish.
Result<Candidate> prepareCandidate(const Path& folder, int64_t restores = 0);

/// As text, or in the form that the options ask for.
Status printChanges(const Differences& changes, const Options& options);

/// The changes as the result, and all the rest as notices.
Status printImpact(const Impact& impact, const Strings& warnings, const Options& options);

/// The person of --as, or else the login at the terminal, with --reason.
Result<Attribution> attributionOf(Transaction& reading, const Options& options);

}  // namespace postern
