#include "config/job_config.h"

namespace postern {

std::vector<Job> readJobs(const ConfigNode& node) {
  std::vector<Job> jobs;
  for (const ConfigNode& entry : node.members()) {
    Job& job = jobs.emplace_back(Job{entry.key()});
    entry.allowKeys({"description", "sql"});
    entry["description"].read(job.description);
    entry["sql"].read(job.sql);
    if (!entry["sql"]) entry.complain(R"(A job names its file, as in "sql": "sql/nightly.sql".)");
  }
  return jobs;
}

}  // namespace postern
