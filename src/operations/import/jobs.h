#pragma once

#include "config/job_config.h"
#include "operations/import/import_context.h"

namespace postern {

struct StepOutcome {
  std::string name;
  int64_t changed = 0;
};

struct JobStatement {
  std::string name;
  std::string sql;
};

/// The job's steps as plain SQL. `as_of` is SQL too, which gives a date.
Result<std::vector<JobStatement>> jobStatements(const Config& config, const Job& job,
                                                const Catalog& catalog, const std::string& as_of);

/// Runs the job's steps in order on the tenant's whole source, in one transaction. `as_of` must be
/// a date as YYYY-MM-DD. See docs/jobs.md.
Result<std::vector<StepOutcome>> runJob(const ImportContext& context, const Job& job,
                                        const std::string& as_of);

}  // namespace postern
