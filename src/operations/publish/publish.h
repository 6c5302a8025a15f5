#pragma once

#include <functional>

#include "operations/publish/approval.h"
#include "operations/publish/candidate.h"

namespace postern {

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
