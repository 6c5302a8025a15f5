#include "sources/sources.h"

namespace postern {
namespace {

constexpr int64_t kCommandMillis = 60'000;
constexpr int64_t kProposalTablesFormat = 1;

}  // namespace

Sources::Sources(Path folder, WorkerPool& workers, Store* state, const Clock& clock) {
  const SourceServices services{std::move(folder), workers, state, clock};
  for (const Driver* driver : drivers()) {
    if (state != nullptr || !driver->isMirrored())
      sources_.emplace_back(driver, driver->openSource(services));
  }
}

Source* Sources::sourceOf(const Driver& driver) {
  for (const auto& [owner, source] : sources_) {
    if (owner == &driver) return source.get();
  }
  return nullptr;
}

Async<Status> Sources::read(const Plan& plan, const RowReader& reader) {
  Source* source = sourceOf(driverOf(plan.catalog(), plan.source()));
  if (source == nullptr) co_return fail(Code::Unavailable, "This command cannot read a mirror.");
  Status outcome = co_await source->read(plan, reader);
  if (!outcome && outcome.error().code == Code::Timeout) {
    outcome =
        fail(Code::Timeout,
             "The query was stopped after {} ms. Narrow it with where, or drop sort and include.",
             plan.limits().query_ms);
  }
  co_return outcome;
}

Status Sources::edit(const Publication& publication, const Caller& caller, const EditWork& work) {
  const Driver& driver =
      driverOf(publication.surface().catalog, publication.sourceOf(caller.tenant));
  if (driver.isMirrored()) return mirrorIsReadOnly();
  Status outcome = sourceOf(driver)->edit(publication, caller, work);
  if (outcome || outcome.error().code != Code::Timeout) return outcome;
  return fail(
      Code::Timeout,
      "The database took more than {} ms, and nothing was changed. Try again, with fewer records.",
      publication.settings().limits.query_ms);
}

void Sources::startBackgroundWork() {
  for (const auto& [driver, source] : sources_) source->startBackgroundWork();
}

Result<Catalog> readSourceCatalog(const std::string& url, const Path& folder,
                                  const SchemaChoice& choice) {
  return driverFor(url).readCatalog(url, folder, choice);
}

SchemaChoice schemaChoiceOf(const Catalog& published) {
  SchemaChoice choice{published.role.empty() ? std::string(kLoginRole) : published.role};
  for (const auto& [name, entity] : published.entities) {
    if (!contains(choice.schemas, entity.schema)) choice.schemas.push_back(entity.schema);
  }
  return choice;
}

Result<std::string> sourceIdentity(const std::string& url, const Path& folder) {
  return driverFor(url).identity(url, folder);
}

Status prepareTenantSource(const TenantSource& source, Findings& warnings) {
  Status prepared =
      driverOf(source.publication.surface().catalog, source.url()).prepare(source, warnings);
  if (!prepared && !source.tenant.source.empty()) {
    prepared.error().message =
        fmt::format("Tenant {}: {}", source.tenant.id, prepared.error().message);
  }
  return prepared;
}

Status editSource(const Path& folder, const Publication& publication, const Tenant& tenant,
                  const EditWork& work) {
  // A command may look at every table, which takes longer than a call is allowed.
  Settings settings = publication.settings();
  settings.limits.query_ms = std::max(settings.limits.query_ms, kCommandMillis);
  ASSIGN_OR_RETURN(const PublicationPtr with_more_time,
                   Publication::make(0, 0, std::move(settings), publication.surface()));
  WorkerPool unused(1, 1);
  return Sources(folder, unused).edit(*with_more_time, {.tenant = tenant}, work);
}

Status openProposalTables(Editor& editor, const Catalog& published) {
  ASSIGN_OR_RETURN(const bool has_proposal_tables, editor.hasProposalTables());
  if (!has_proposal_tables) return driverOf(published).createProposalTables(editor);
  ASSIGN_OR_RETURN(const auto format, editor.proposalTables().queryOne(
                                          "SELECT max(number) FROM ai_postern_format", {}));
  if (format.value().integer(0) <= kProposalTablesFormat) return {};
  return fail(Code::SourceFault,
              "A newer Postern keeps its proposals in this database. Use that one.");
}

Status ifProposalTablesExist(Editor& editor, const std::function<Status(Transaction&)>& work) {
  ASSIGN_OR_RETURN(const bool has_proposal_tables, editor.hasProposalTables());
  return has_proposal_tables ? work(editor.proposalTables()) : Status();
}

bool canEnforce(const Publication& publication) {
  return driverOf(publication.surface().catalog).enforcement() != nullptr;
}

}  // namespace postern
