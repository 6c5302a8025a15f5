#include "audit/chain.h"
#include "cli/deployment.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"
#include "operations/base44/definition.h"
#include "operations/import/documents.h"
#include "operations/import/import.h"
#include "operations/import/jobs.h"
#include "query/catalog/instant.h"

namespace postern {
namespace {

// What the commands that write into a source share.
class ImportContexts {
 public:
  ImportContexts(const Options& options, const Config& config, Store& store)
      : options_(options), config_(config), store_(store) {}

  Result<Tenant> namedTenant() const {
    return store_.read(
        [&](Transaction& reading) { return findTenant(reading, tenantOf(options_)); });
  }

  ImportContext contextFor(const Tenant& tenant) {
    return {config_, tenant, options_.role,
            [this](const std::string& words) {
              bar_.clear();
              printNotice(printable(words));
            },
            [this](std::string_view stage, double fraction) { bar_.show(stage, fraction); }};
  }

  // Comes before the write, so that one whose process is killed is still in the trail.
  Status announce(const std::string& event, const Tenant& tenant) {
    const AuditRecord intent{.event = "intent",
                             .time = systemClock().now(),
                             .method = event,
                             .tenant = tenant.id,
                             .auth = "cli"};
    return store_.write([&](Transaction& writing) { return appendAudit(writing, intent); });
  }

  // Adds the outcome to the trail. What was committed is never reported as refused.
  Status conclude(const std::string& event, const Tenant& tenant, Result<int64_t> changed) {
    bar_.clear();
    AuditRecord record{
        .event = event, .time = systemClock().now(), .tenant = tenant.id, .auth = "cli"};
    if (changed) record.tool = options_.name;
    if (changed && config_.settings.audit.counts) record.rows = *changed;
    if (!changed) record.setRefusal(changed.error());
    const Status recorded =
        store_.write([&](Transaction& writing) { return appendAudit(writing, record); });
    if (!recorded) printNotice("Warning: this is not in the trail. " + recorded.error().message);
    if (changed) return {};
    const Error& error = changed.error();
    return fail(error.code, "{}{}", printableLines(inFull(error)),
                error.code == Code::OutcomeUnknown ? "" : " Nothing was changed.");
  }

 private:
  const Options& options_;
  const Config& config_;
  Store& store_;
  ProgressBar bar_;
};

int64_t rowsChanged(const LoadTally& tally) { return tally.added + tally.updated + tally.removed; }

std::string tallyWords(const LoadTally& tally) {
  return fmt::format("{} added, {} updated, {} unchanged", tally.added, tally.updated,
                     tally.unchanged);
}

Convention conventionNamed(const std::string& word, std::string_view first) {
  if (word.empty()) return Convention::Unknown;
  return word == first ? Convention::First : Convention::Second;
}

Result<Job> findJob(const Config& config, const std::string& name) {
  ConfigProblems problems(config.file);  // readConfig has reported any.
  Strings listing;
  for (const Job& job : readJobs(ConfigNode(config.file, problems)["jobs"])) {
    if (job.name == name) return job;
    listing.push_back(printable(fmt::format("  {}  {}", job.name, job.description)));
  }
  return fail(Code::NotFound, "There is no job {}. {}", inQuotes(name),
              listing.empty() ? R"(Add it under "jobs" in the config.)"
                              : "There are:\n" + join(listing, "\n"));
}

Result<std::string> jobDate(const std::string& given, const TimeZone& zone) {
  if (given.empty()) return localDate(systemClock().now(), zone);
  const auto moment = momentOf(std::string_view(given));
  if (moment && moment->kind == Moment::Kind::Day) return given;
  return fail(Code::BadRequest, "--as-of takes a date such as 2024-03-31, and not {}.",
              inQuotes(given));
}

Status runJobFor(ImportContexts& contexts, const ImportContext& context, const Job& job,
                 const std::string& as_of) {
  RETURN_IF_ERROR(contexts.announce("job", context.tenant));
  const auto steps = runJob(context, job, as_of);
  int64_t changed = 0;
  Strings words;
  for (const StepOutcome& step : steps.value_or(std::vector<StepOutcome>())) {
    changed += step.changed;
    words.push_back(fmt::format("{} {}", printable(step.name), counted(step.changed, "row")));
  }
  RETURN_IF_ERROR(contexts.conclude("job", context.tenant,
                                    steps.map([&](const auto& /*steps*/) { return changed; })));
  return printResult(fmt::format(
      "{}{}: {}.", context.tenant.id,
      context.tenant.shares_source ? " and all who share its source" : "", join(words, ", ")));
}

}  // namespace

Status importCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Config config, readConfig(options.folder));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ImportContexts contexts(options, config, *store);
  ASSIGN_OR_RETURN(const Tenant tenant, contexts.namedTenant());
  RETURN_IF_ERROR(keepBase44Tables(options.folder, tenant.source));
  RETURN_IF_ERROR(contexts.announce("import", tenant));
  const auto tally =
      importCsv(contexts.contextFor(tenant), {.entity = options.name,
                                              .file = options.input,
                                              .maps = options.maps,
                                              .only = options.only,
                                              .encoding = options.encoding,
                                              .dates = conventionNamed(options.dates, "day-first"),
                                              .numbers = conventionNamed(options.decimal, "point"),
                                              .makes_keys = options.new_keys});
  RETURN_IF_ERROR(contexts.conclude("import", tenant, tally.map(rowsChanged)));
  return printResult(fmt::format("{}: {}.", printable(options.name), tallyWords(*tally)));
}

Status documentsLoadCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Config config, readConfig(options.folder));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ImportContexts contexts(options, config, *store);
  ASSIGN_OR_RETURN(const Tenant tenant, contexts.namedTenant());
  RETURN_IF_ERROR(contexts.announce("documents-load", tenant));
  const auto tally =
      loadDocuments(contexts.contextFor(tenant), {.name = options.name,
                                                  .folder = options.input,
                                                  .encoding = options.encoding,
                                                  .prunes = options.prune,
                                                  .names_tenant = !options.tenant.empty()});
  RETURN_IF_ERROR(contexts.conclude(
      "documents-load", tenant,
      tally.map([](const DocumentsTally& all) { return rowsChanged(all.parts); })));
  return printResult(fmt::format("{}: {}, in parts: {}, {} removed.", printable(options.name),
                                 counted(tally->files, "file"), tallyWords(tally->parts),
                                 tally->parts.removed));
}

Status jobCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Config config, readConfig(options.folder));
  ASSIGN_OR_RETURN(const std::string as_of, jobDate(options.as_of, config.settings.time_zone));
  ASSIGN_OR_RETURN(const Job job, findJob(config, options.name));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ImportContexts contexts(options, config, *store);
  ASSIGN_OR_RETURN(std::vector<Tenant> tenants, store->read(listTenants));
  std::erase_if(tenants, [](const Tenant& tenant) {
    return tenant.source.empty() && tenant.id != kDefaultTenant;
  });
  if (!options.tenant.empty()) {
    ASSIGN_OR_RETURN(const Tenant named, contexts.namedTenant());
    tenants = {named};
  }
  Strings failed;
  for (const Tenant& tenant : tenants) {
    const ImportContext context = contexts.contextFor(tenant);
    if (context.isOnAirtable()) {
      printNotice(fmt::format("Skipped tenant {}: Postern only reads Airtable.", tenant.id));
    } else if (const Status done = runJobFor(contexts, context, job, as_of); !done) {
      printNotice(fmt::format("Tenant {}: {}", tenant.id, done.error().message));
      failed.push_back(tenant.id);
    }
  }
  if (failed.empty()) return {};
  return fail(Code::Unavailable, "The job failed for: {}.", join(failed, ", "));
}

}  // namespace postern
