#pragma once

#include "config/history.h"
#include "operations/deployment.h"
#include "operations/publish/impact.h"

// The first step of a diff, a publish, a rollback and a change request. Nothing here changes what
// is live.
namespace postern {

/// A draft, with the state that it was checked against and the effect that it would have there.
struct Candidate {
  Draft draft;
  PublicationPtr live;  ///< Null before the first publish.
  std::vector<Tenant> tenants;
  Impact impact;
};

/// Prepares the config as it is now or, unless `restores` is 0, the earlier publish of that number.
/// Refuses a draft that would not keep the tenants apart.
Result<Candidate> prepareCandidate(Deployment& deployment, int64_t restores = 0);

/// Compares the config with that of another deployment. Only `draft` and `impact` are set.
Result<Candidate> compareConfigs(Deployment& deployment, Deployment& other);

}  // namespace postern
