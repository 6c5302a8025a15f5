#pragma once

#include <functional>

#include "config/config.h"
#include "operations/actor.h"
#include "operations/deployment.h"
#include "operations/import/import.h"

// The owner's writes to a source. Each records its intent in the trail before it writes, so that a
// killed process still leaves a trace, and its outcome afterwards.
namespace postern {

struct LoadTarget {
  /// If empty, a job runs on every source, and a load on the default tenant's.
  std::string tenant;
  std::string role;  ///< The database role to write as, or empty for the login's own.
  std::function<void(std::string_view stage, double fraction)> progress = [](auto, auto) {};
};

Result<LoadTally> importRecords(Deployment& deployment, const Actor& actor,
                                const LoadTarget& target, const ImportRequest& request);

Result<DocumentsTally> importDocuments(Deployment& deployment, const Actor& actor,
                                       const LoadTarget& target, const DocumentsRequest& request);

struct StepOutcome {
  std::string name;
  int64_t changed = 0;
};

/// Runs the job's steps in order on the tenant's whole source, in one transaction. `as_of` must be
/// a date as YYYY-MM-DD. See docs/how-to/import.md.
Result<std::vector<StepOutcome>> runJob(const ImportContext& context, const Job& job,
                                        const std::string& as_of);

struct JobRequest {
  std::string name;
  std::string as_of;  ///< A date as YYYY-MM-DD, or empty for today.
  /// Is told of each source on which the job has committed.
  std::function<Status(const Tenant&, const std::vector<StepOutcome>&)> done;
};

/// Runs a job of the config. A failure on one source is notified and does not stop the others, but
/// the whole then fails.
Status runConfiguredJob(Deployment& deployment, const Actor& actor, const LoadTarget& target,
                        const JobRequest& request);

}  // namespace postern
