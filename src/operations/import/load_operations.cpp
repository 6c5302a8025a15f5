#include "operations/import/load_operations.h"

#include "base/redaction.h"
#include "base/text.h"
#include "identity/accounts/accounts.h"
#include "operations/base44/definition.h"
#include "query/catalog/instant.h"
#include "sources/driver.h"
#include "sources/job_sql.h"
#include "sources/loading.h"
#include "sources/sources.h"

namespace postern {
namespace {

int64_t rowsChanged(const LoadTally& tally) { return tally.added + tally.updated + tally.removed; }
int64_t rowsChanged(const DocumentsTally& tally) { return rowsChanged(tally.parts); }

int64_t rowsChanged(const std::vector<StepOutcome>& steps) {
  int64_t changed = 0;
  for (const StepOutcome& step : steps) changed += step.changed;
  return changed;
}

Result<Tenant> targetTenant(Deployment& deployment, const LoadTarget& target) {
  return deployment.read([&](Transaction& reading) {
    return findTenant(reading, target.tenant.empty() ? std::string(kDefaultTenant) : target.tenant);
  });
}

ImportContext loadContext(const Deployment& deployment, const Config& config, const Tenant& tenant,
                          const LoadTarget& target) {
  return {config, tenant, target.role,
          [&deployment](const std::string& notice) { deployment.notify(printable(notice)); },
          target.progress};
}

// Runs `load` between its two audit records. A load that has committed is reported as a success,
// even if the second record cannot be written.
template <typename Load>
std::invoke_result_t<Load> auditedLoad(Deployment& deployment, const Actor& actor,
                                       const ImportContext& context, const std::string& event,
                                       const std::string& subject, const Load& load) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  const auto audit = [&](AuditRecord record) {
    record.tenant = context.tenant.id;
    return deployment.write([&](Transaction& writing) { return actor.audit(writing, record); });
  };
  RETURN_IF_ERROR(audit({.event = "intent", .method = event}));
  auto loaded = load();
  AuditRecord outcome{.event = event};
  if (loaded) outcome.tool = subject;
  if (loaded && context.config.settings.audit.counts) outcome.rows = rowsChanged(*loaded);
  if (!loaded) outcome.setRefusal(loaded.error());
  if (const Status recorded = audit(outcome); !recorded)
    deployment.warn("this is not in the trail. " + recorded.error().message);
  if (loaded) return loaded;
  const Error& error = loaded.error();
  return fail(error.code, "{}{}", printableLines(inFull(error)),
              error.code == Code::OutcomeUnknown ? "" : " Nothing was changed.");
}

Result<Job> findJob(const Config& config, const std::string& name) {
  ConfigProblems problems(config.file);  // readConfig has already refused any problem.
  Strings listing;
  for (const Job& job : readJobs(ConfigNode(config.file, problems)["jobs"])) {
    if (job.name == name) return job;
    listing.push_back(printable(fmt::format("  {}  {}", job.name, job.description)));
  }
  return fail(Code::NotFound, "There is no job {}. {}", inQuotes(name),
              listing.empty() ? R"(Add it under "jobs" in the config.)"
                              : "There are:\n" + join(listing, "\n"));
}

Result<std::string> jobDate(const std::string& given, Time now, const TimeZone& zone) {
  if (given.empty()) return localDate(now, zone);
  const auto moment = momentOf(std::string_view(given));
  if (moment && moment->kind == Moment::Kind::Day) return given;
  return fail(Code::BadRequest, "--as-of takes a date such as 2024-03-31, and not {}.",
              inQuotes(given));
}

// Returns the named tenant, or else one tenant for each source, whether it is enabled or not.
Result<std::vector<Tenant>> jobTenants(Deployment& deployment, const LoadTarget& target) {
  if (!target.tenant.empty()) {
    ASSIGN_OR_RETURN(const Tenant named, targetTenant(deployment, target));
    if (!named.shares_source) return std::vector{named};
    return fail(Code::NotAllowed,
                "Tenant {} shares its source, and a job runs on the rows of all who share it. Run "
                "it without --tenant.",
                named.id);
  }
  ASSIGN_OR_RETURN(std::vector<Tenant> tenants, deployment.read(listTenants));
  std::erase_if(tenants, [](const Tenant& tenant) {
    return tenant.source.empty() && tenant.id != kDefaultTenant;
  });
  return tenants;
}

}  // namespace

Result<LoadTally> importRecords(Deployment& deployment, const Actor& actor,
                                const LoadTarget& target, const ImportRequest& request) {
  ASSIGN_OR_RETURN(const Config config, readConfig(deployment.folder()));
  ASSIGN_OR_RETURN(const Tenant tenant, targetTenant(deployment, target));
  RETURN_IF_ERROR(keepBase44Tables(deployment.folder(), tenant.source));
  const ImportContext context = loadContext(deployment, config, tenant, target);
  return auditedLoad(deployment, actor, context, "import", request.entity,
                     [&] { return importCsv(context, request); });
}

Result<DocumentsTally> importDocuments(Deployment& deployment, const Actor& actor,
                                       const LoadTarget& target, const DocumentsRequest& request) {
  ASSIGN_OR_RETURN(const Config config, readConfig(deployment.folder()));
  ASSIGN_OR_RETURN(const Tenant tenant, targetTenant(deployment, target));
  const ImportContext context = loadContext(deployment, config, tenant, target);
  return auditedLoad(deployment, actor, context, "documents-load", request.name,
                     [&] { return loadDocuments(context, request); });
}

Status runConfiguredJob(Deployment& deployment, const Actor& actor, const LoadTarget& target,
                        const JobRequest& request) {
  ASSIGN_OR_RETURN(const Config config, readConfig(deployment.folder()));
  ASSIGN_OR_RETURN(const std::string as_of,
                   jobDate(request.as_of, actor.now(), config.settings.time_zone));
  ASSIGN_OR_RETURN(const Job job, findJob(config, request.name));
  ASSIGN_OR_RETURN(const auto tenants, jobTenants(deployment, target));
  Strings failed;
  for (const Tenant& tenant : tenants) {
    const ImportContext context = loadContext(deployment, config, tenant, target);
    if (driverFor(context.source()).isMirrored()) {
      deployment.notify(fmt::format("Skipped tenant {}: Postern only reads Airtable.", tenant.id));
      continue;
    }
    const auto steps = auditedLoad(deployment, actor, context, "job", job.name,
                                   [&] { return runJob(context, job, as_of); });
    const Status done = steps ? request.done(tenant, *steps) : Status(fail(steps.error()));
    if (done) continue;
    deployment.notify(fmt::format("Tenant {}: {}", tenant.id, done.error().message));
    failed.push_back(tenant.id);
  }
  if (failed.empty()) return {};
  return fail(Code::Unavailable, "The job failed for: {}.", join(failed, ", "));
}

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
