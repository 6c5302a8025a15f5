#include "cli/deployment.h"

#include "audit/chain.h"
#include "cli/airtable_setup.h"
#include "cli/terminal.h"
#include "db/postgres/url.h"
#include "db/sqlite/connection.h"
#include "operations/base44/definition.h"
#include "sources/airtable/compile.h"
#include "sources/sources.h"
#include "sources/vetting.h"

namespace postern {
namespace {

constexpr size_t kLongestUrl = 1 << 16;
constexpr std::string_view kStateMemo = ".postern/state-url";

Failure atKey(const Config& config, const std::string& pointer, const Error& error) {
  return fail(Code::InvalidConfig, "{}: {}", config.file.position(pointer), error.message);
}

Result<Draft> compileAgainstSource(const Config& config) {
  auto catalog = readSourceCatalog(config.surface.source, config.folder, config.schema_choice);
  if (!catalog) return atKey(config, "/source", catalog.error());
  return compileSurface(config, std::move(*catalog));
}

Result<std::string> configuredState(const Path& folder) {
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  const std::string url = config.file.root.value("state", std::string(kDefaultState));
  if (isPostgresUrl(url)) {
    if (const auto checked = checkedPostgresUrl(url); !checked)
      return atKey(config, "/state", checked.error());
  } else if (const auto path = sqlitePath(url, folder); !path) {
    return atKey(config, "/state", path.error());
  }
  return url;
}

}  // namespace

Result<std::string> stateUrlOf(const Path& folder) {
  Result<std::string> configured = configuredState(folder);
  if (configured) return configured;
  Result<std::string> last = readFile(folder / kStateMemo, kLongestUrl);
  if (!last) return configured;
  printNotice(configured.error().message + "\nGoing on with what was last published.");
  return last;
}

Result<std::unique_ptr<Store>> openState(const Path& folder) {
  const Path memo = folder / kStateMemo;
  const Path private_folder = memo.parent_path();
  const Result<std::string> last = readFile(memo, kLongestUrl);
  ASSIGN_OR_RETURN(const std::string url, stateUrlOf(folder));

  RETURN_IF_ERROR(makePrivateFolder(private_folder));
  closeToOthers(private_folder);
  ASSIGN_OR_RETURN(auto store, openStore(url, folder));
  if (!last) RETURN_IF_ERROR(writeFile(private_folder / ".gitignore", "*\n"));
  if (!last || *last != url) RETURN_IF_ERROR(writeFile(memo, url));
  closeToOthers(memo);  // The URL may hold a password.
  return store;
}

void warnOfPassword(const std::string& url) {
  if (withoutPassword(url) == url) return;
  printNotice(
      "Warning: the URL is stored as you wrote it, with its password. Write ${NAME} in "
      "single quotes to read that from the environment instead.");
}

Result<Draft> compileDraft(const Path& folder) {
  ASSIGN_OR_RETURN(Config config, readConfig(folder));
  if (isAirtableUrl(config.surface.source) && !hasBase44Folder(config))
    return compileAirtableDraft(config);
  ASSIGN_OR_RETURN(Draft draft,
                   hasBase44Folder(config) ? compileBase44(config) : compileAgainstSource(config));
  RETURN_IF_ERROR(addTenantMappings(config, draft));
  RETURN_IF_ERROR(vetNamedTools(config, folder, draft));
  return draft;
}

Status checkSourceIsFree(const std::string& url, const std::vector<Tenant>& tenants,
                         const Path& folder) {
  ASSIGN_OR_RETURN(const std::string identity, sourceIdentity(url, folder));
  for (const Tenant& tenant : tenants) {
    if (tenant.source.empty()) continue;
    const auto theirs = sourceIdentity(tenant.source, folder);
    if (!theirs && tenant.enabled) {
      return fail(
          {Code::Unavailable,
           fmt::format(
               "The source of tenant {} cannot be reached, to see that it is another database. "
               "Bring it back, or disable that tenant. {}",
               tenant.id, theirs.error().message),
           theirs.error().detail});
    }
    if (theirs && *theirs == identity) {
      return fail(Code::Conflict,
                  "{} is the source of tenant {}. Give each tenant its own, or share the config's "
                  "source with "
                  "\"tenant add ID --shared\" and tenant rules.",
                  withoutPassword(url), tenant.id);
    }
  }
  return {};
}

Status checkNoTenantSince(Transaction& writing, const std::vector<Tenant>& checked) {
  ASSIGN_OR_RETURN(const auto tenants, listTenants(writing));
  if (tenants.size() == checked.size()) return {};  // None is ever removed.
  return fail(Code::Conflict, "Someone else has just added a tenant. Run this again.");
}

Status checkSharing(const Publication& publication, const std::vector<Tenant>& tenants) {
  if (std::none_of(tenants.begin(), tenants.end(),
                   [](const Tenant& tenant) { return tenant.shares_source; }))
    return {};
  if (!publication.settings().shared_sources) {
    return fail(Code::NotAllowed, "{}", kSharingForbidden);
  }
  if (publication.unfitForSharing().empty()) return {};
  return fail(
      Code::NotAllowed, "Tenants that share a source would see each other's rows in: {}.\n{}",
      join(publication.unfitForSharing(), ", "),
      R"(Give each a rule, such as "tenant": {"org_id": "{{user.tenant}}"}, or mark it "tenant": "rls" or "common", and publish.)");
}

Status auditChange(Transaction& writing, std::string event, std::string tenant, std::string user,
                   std::string client) {
  return appendAudit(writing, {.event = std::move(event),
                               .time = systemClock().now(),
                               .tenant = std::move(tenant),
                               .user = std::move(user),
                               .auth = "cli",
                               .client = std::move(client)});
}

}  // namespace postern
