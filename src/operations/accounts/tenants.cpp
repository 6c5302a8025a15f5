#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/tenant_hosts.h"
#include "operations/accounts/accounts.h"
#include "operations/base44/definition.h"
#include "operations/tenant_sources.h"
#include "sources/mirrors.h"
#include "sources/sources.h"

namespace postern {
namespace {

// A tenant's database may lag behind a migration, so this warns and does not refuse.
void warnOfDrift(const Deployment& deployment, const Catalog& theirs, const Catalog& published) {
  const Strings unlike = driftFrom(published, theirs);
  if (unlike.empty()) return;
  deployment.warn(fmt::format(
      "these are missing or different in this source, so calls that need them will be refused: {}.",
      join(unlike, ", ")));
}

// Checks that the source is of the right kind and is nobody else's, and readies it for `live`.
Status prepareOwnSource(Deployment& deployment, const Tenant& tenant, std::vector<Tenant> others,
                        const Publication* live) {
  const Path& folder = deployment.folder();
  RETURN_IF_ERROR(keepBase44Tables(folder, tenant.source));
  const auto config = readConfig(folder);
  SchemaChoice choice = config ? config->schema_choice : SchemaChoice();
  if (live != nullptr) choice = schemaChoiceOf(live->surface().catalog);
  const bool is_mirrored = driverFor(tenant.source).isMirrored();
  ASSIGN_OR_RETURN(const Catalog catalog, is_mirrored
                                              ? Result<Catalog>()
                                              : readSourceCatalog(tenant.source, folder, choice));
  if (live != nullptr) {
    if (catalog.dialect != live->surface().catalog.dialect)
      return fail(Code::NotAllowed,
                  "A tenant's source must be the same kind of database as the config's.");
    others.push_back({std::string(kDefaultTenant), live->surface().source});
  }
  if (const auto file = readConfigFile(folder)) {
    others.push_back({.id = std::string(kDefaultTenant),
                      .source = textMember(file->root, "source"),
                      .enabled = live == nullptr});
  }
  RETURN_IF_ERROR(checkSourceIsFree(tenant.source, others, folder));
  if (live != nullptr) {
    if (!is_mirrored) warnOfDrift(deployment, catalog, live->surface().catalog);
    RETURN_IF_ERROR(prepareSource(deployment, *live, tenant));
  } else if (is_mirrored) {
    ASSIGN_OR_RETURN(Store* const state, deployment.state());
    RETURN_IF_ERROR(checkBaseIsReadable(folder, *state, tenant.source));
  }
  deployment.warnOfPassword(tenant.source);
  return {};
}

// Runs after the tenant is added, so that the list shows who would share. Before the first publish
// only the config can forbid it.
Status checkMayShare(Transaction& writing, const Path& folder, const Publication* live) {
  if (live != nullptr) {
    ASSIGN_OR_RETURN(const auto tenants, listTenants(writing));
    return checkSharing(*live, tenants);
  }
  const auto config = readConfigFile(folder);
  if (!config || member(config->root, "shared_sources") != false) return {};
  return fail(Code::NotAllowed, "{}", kSharingForbidden);
}

}  // namespace

bool allowsSharedTenants(const Publication& publication) {
  return publication.settings().shared_sources && publication.unfitForSharing().empty();
}

Status createTenant(Deployment& deployment, const Actor& actor, const std::string& id,
                    const std::string& source) {
  RETURN_IF_ERROR(source.empty() ? actor.requireAllTenants() : actor.requireTerminal());
  ASSIGN_OR_RETURN(const auto others, deployment.read(listTenants));
  ASSIGN_OR_RETURN(const PublicationPtr checked, deployment.live());
  if (!source.empty()) {
    RETURN_IF_ERROR(prepareOwnSource(deployment, {id, source}, others, checked.get()));
  } else if (!actor.isAtTerminal() && checked && !allowsSharedTenants(*checked)) {
    return fail(Code::NotAllowed,
                "Tenants cannot share this source. Use \"postern tenant add ID --source URL\".");
  }
  return deployment.write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing, checked));
    if (live != checked)
      return fail(Code::Conflict, "Someone else has just published. Run this again.");
    if (!source.empty()) RETURN_IF_ERROR(checkNoTenantSince(writing, others));
    RETURN_IF_ERROR(addTenant(writing, id, source, actor.now()));
    if (source.empty()) RETURN_IF_ERROR(checkMayShare(writing, deployment.folder(), live.get()));
    return actor.audit(writing, {.event = "tenant-add", .tenant = id});
  });
}

Result<Strings> restrictTenantHosts(Deployment& deployment, const Actor& actor,
                                    const std::string& id, const Strings& typed) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  ASSIGN_OR_RETURN(Strings hosts, readHostEntries(typed));
  RETURN_IF_ERROR(deployment.write([&](Transaction& writing) -> Status {
    RETURN_IF_ERROR(setTenantHosts(writing, id, hosts));
    return actor.audit(writing, {.event = "tenant-hosts", .tenant = id});
  }));
  return hosts;
}

}  // namespace postern
