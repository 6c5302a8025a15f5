#pragma once

#include "config/job_config.h"
#include "operations/import/import_context.h"

namespace postern {

struct StepOutcome {
  std::string name;
  int64_t changed = 0;
};

/// Runs the job's steps in order on the tenant's whole source, in one transaction. `as_of` must be
/// a date as YYYY-MM-DD. See docs/how-to/import.md.
Result<std::vector<StepOutcome>> runJob(const ImportContext& context, const Job& job,
                                        const std::string& as_of);

}  // namespace postern
