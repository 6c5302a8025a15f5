#include "operations/init/init.h"

#include "base/redaction.h"
#include "config/starter_config.h"
#include "operations/init/built_in_apps.h"
#include "operations/init/editor_schema.h"
#include "operations/init/starters.h"
#include "sources/sources.h"

namespace postern {
namespace {

Result<std::string> initFromDatabase(const Deployment& deployment, const InitRequest& request) {
  const std::string& url = request.source;
  ASSIGN_OR_RETURN(const Catalog catalog,
                   readSourceCatalog(url, deployment.folder(), {request.role}));
  if (catalog.entities.empty())
    return fail(Code::NotFound, "{} has no tables yet.", withoutPassword(url));
  RETURN_IF_ERROR(writeFile(
      deployment.folder() / kConfigName,
      starterConfig(driverFor(url).databaseName(url), url, catalog, request.exposes_reads)));
  deployment.warnOfPassword(url);
  Strings obstacles;
  for (const auto& entry : catalog.entities) {
    if (!entry.second.obstacle.empty()) obstacles.push_back(entry.second.obstacle);
  }
  if (!obstacles.empty()) {
    deployment.warn(fmt::format(
        "{} cannot be opened as things stand; the config says why for each. The first: {}",
        counted(std::ssize(obstacles), "entity", "entities"), obstacles[0]));
  }
  return starterSummary(deployment, request, catalog);
}

Result<std::string> writeFirstConfig(Deployment& deployment, const Actor& actor,
                                     const InitRequest& request) {
  if (request.source.starts_with(kBase44Scheme)) return initFromBase44(deployment, request);
  if (!request.records.empty())
    return fail(Code::BadRequest, "--records goes with --source base44:FOLDER.");
  if (driverFor(request.source).isMirrored()) return initFromAirtable(deployment, actor, request);
  if (request.app.empty()) return initFromDatabase(deployment, request);
  RETURN_IF_ERROR(installApp(deployment, actor, request));
  return fmt::format("Wrote {} and its database.", configPath(deployment).string());
}

}  // namespace

std::string starterSummary(const Deployment& deployment, const InitRequest& request,
                           const Catalog& catalog) {
  return fmt::format("Wrote {} with {}. {}, then run \"postern publish\".",
                     configPath(deployment).string(),
                     counted(std::ssize(catalog.entities), "entity", "entities"),
                     request.exposes_reads ? "Check what it shows, masks and hides"
                                           : "All are closed: open those that assistants may read");
}

Result<std::string> initDeployment(Deployment& deployment, const Actor& actor,
                                   const InitRequest& request) {
  if (request.source.empty() && request.app.empty())
    return fail(Code::BadRequest, "init needs --source URL, or --app NAME.");
  const Path& folder = deployment.folder();
  std::error_code error;
  if (std::filesystem::exists(configPath(deployment), error)) {
    return fail(Code::Conflict, "{} exists already. Edit it, or name another folder with -C.",
                configPath(deployment).string());
  }
  std::filesystem::create_directories(folder, error);
  if (error)
    return fail(Code::Unavailable, "Cannot create {}: {}.", folder.string(), error.message());
  ASSIGN_OR_RETURN(std::string summary, writeFirstConfig(deployment, actor, request));
  // This is only a warning: the deployment works without the schema, and init cannot be run again.
  if (const Status attached = attachEditorSchema(folder); !attached)
    deployment.warn("editors get no schema. " + attached.error().message);
  return summary;
}

}  // namespace postern
