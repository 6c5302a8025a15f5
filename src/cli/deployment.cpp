#include "cli/deployment.h"

#include "audit/chain.h"
#include "cli/terminal.h"
#include "source/sqlite/schema.h"
#include "sqlite/connection.h"

namespace postern {
namespace {

constexpr size_t kLongestUrl = 1 << 16;

Failure atKey(const Config& config, const std::string& pointer, const Error& error) {
  return fail(Code::InvalidConfig, "{}: {}", config.file.position(pointer), error.message);
}

Result<std::string> configuredState(const Path& folder) {
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  const std::string url = config.file.root.value("state", std::string(kDefaultState));
  if (const auto path = sqlitePath(url, folder); !path)
    return atKey(config, "/state", path.error());
  return url;
}

}  // namespace

Result<std::unique_ptr<Store>> openState(const Path& folder) {
  const Path private_folder = folder / ".postern";
  const Path memo = private_folder / "state-url";
  const Result<std::string> last = readFile(memo, kLongestUrl);
  const Result<std::string> configured = configuredState(folder);
  if (!configured && !last) return fail(configured.error());
  if (!configured)
    printNotice(configured.error().message + "\nGoing on with what was last published.");
  const std::string& url = configured ? *configured : *last;

  RETURN_IF_ERROR(makePrivateFolder(private_folder));
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  ASSIGN_OR_RETURN(auto store, openSqliteStore(file));
  if (!last) RETURN_IF_ERROR(writeFile(private_folder / ".gitignore", "*\n"));
  if (!last || *last != url) RETURN_IF_ERROR(writeFile(memo, url));
  return store;
}

Result<Catalog> readSourceCatalog(const std::string& url, const Path& folder) {
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return readSqliteCatalog(file);
}

Result<Draft> compileDraft(const Path& folder) {
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  auto catalog = readSourceCatalog(config.surface.source, folder);
  if (!catalog) return atKey(config, "/source", catalog.error());
  return compileSurface(config, std::move(*catalog));
}

Status checkSourceIsFree(const std::string& url, const std::vector<Tenant>& tenants,
                         const Path& folder) {
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  for (const Tenant& tenant : tenants) {
    const auto theirs = sqlitePath(tenant.source, folder);
    if (std::error_code error; theirs && std::filesystem::equivalent(file, *theirs, error)) {
      return fail(Code::Conflict,
                  "{} is the source of tenant {}. Give each tenant its own, or share the config's "
                  "source with "
                  "\"tenant add ID --shared\" and tenant rules.",
                  file.string(), tenant.id);
    }
  }
  return {};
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
      R"(Give each a rule, such as "tenant": {"org_id": "{{user.tenant}}"}, or mark it "tenant": "common", and publish.)");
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
