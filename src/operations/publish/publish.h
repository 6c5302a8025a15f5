#pragma once

#include <functional>

#include "config/history.h"
#include "operations/deployment.h"
#include "operations/publish/governance.h"
#include "operations/publish/impact.h"

namespace postern {

/// A draft, with the state that it was checked against and the effect that it would have there.
struct Candidate {
  Draft draft;
  PublicationPtr live;  ///< Null before the first publish.
  std::vector<Tenant> tenants;
  Impact impact;
};

/// Prepares the config as it is now or, unless `restores` is 0, the earlier publish of that number.
/// This is the first step of a diff, a publish, a rollback and a change request, and changes
/// nothing. It refuses a draft that would not keep the tenants apart.
Result<Candidate> prepareCandidate(Deployment& deployment, int64_t restores = 0);

/// Compares the config with that of another deployment. Only `draft` and `impact` are set.
Result<Candidate> compareConfigs(Deployment& deployment, Deployment& other);

struct PublishRequest {
  int64_t restores = 0;  ///< For a rollback, the number of the publish to bring back.
  Author author;
  bool accepts_defaults = false;  ///< Whether to publish what only a default exposes.
  /// Is given the candidate before anything is decided. A failure stops the publish.
  std::function<Status(const Candidate&)> show;
  /// Is asked whether to go on, if the live surface would change. Without it, the answer is yes.
  std::function<bool()> confirm;
};

struct Published {
  PublicationPtr live;
  bool starts_governed_mode = false;
  Status mirror_cleanup;  ///< Whether old mirrors were deleted. The publish holds even if not.
};

/// Makes the config, or an earlier publish, live. This is the only way to do so. It records the
/// publish in the trail, and also a refusal by governed mode.
Result<Published> publish(Deployment& deployment, const Actor& actor,
                          const PublishRequest& request);

}  // namespace postern
