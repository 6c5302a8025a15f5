#include "operations/import/jobs.h"

#include "sources/job_sql.h"
#include "sources/loading.h"
#include "sources/sources.h"

namespace postern {

Result<std::vector<StepOutcome>> runJob(const ImportContext& context, const Job& job,
                                        const std::string& as_of) {
  const Config& config = context.config;
  ASSIGN_OR_RETURN(const Catalog catalog,
                   readSourceCatalog(context.source(), config.folder, context.schemaChoice()));
  ASSIGN_OR_RETURN(const Loading* loading, loadingFor(context.source()));
  ASSIGN_OR_RETURN(const auto statements,
                   jobStatements(config, job, catalog, loading->dateLiteral(as_of)));
  ASSIGN_OR_RETURN(const auto database,
                   beginAsOwner(context.source(), config.folder, context.role));
  RETURN_IF_ERROR(database->useTimeZone(config.settings.time_zone));
  std::vector<StepOutcome> outcomes;
  for (const JobStatement& statement : statements) {
    const Result<int64_t> changed = database->run(statement.sql);
    if (!changed) return failureInStep(job, statement.name, changed.error());
    outcomes.push_back({statement.name, *changed});
  }
  RETURN_IF_ERROR(database->commit());
  return outcomes;
}

}  // namespace postern
