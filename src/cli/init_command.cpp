#include "cli/init_command.h"

#include "cli/airtable_setup.h"
#include "cli/built_in_apps.h"
#include "cli/deployment.h"
#include "cli/editor_schema.h"
#include "cli/init_base44.h"
#include "cli/terminal.h"
#include "config/starter_config.h"
#include "db/postgres/url.h"
#include "sources/sources.h"

namespace postern {
namespace {

Status initFromSource(const Options& options) {
  ASSIGN_OR_RETURN(const Catalog catalog,
                   readSourceCatalog(options.source, options.folder, {options.role}));
  if (catalog.entities.empty())
    return fail(Code::NotFound, "{} has no tables yet.", withoutPassword(options.source));
  ASSIGN_OR_RETURN(const std::string url, expandEnvironment(options.source));
  const std::string name = catalog.dialect == Dialect::Postgres
                               ? postgresDatabaseName(options.source)
                               : Path(url.substr(url.find(':') + 1)).stem().string();
  const bool exposes = !options.expose.empty();
  RETURN_IF_ERROR(writeFile(options.folder / kConfigName,
                            starterConfig(name, options.source, catalog, exposes)));
  warnOfPassword(options.source);
  Strings obstacles;
  for (const auto& entry : catalog.entities) {
    if (!entry.second.obstacle.empty()) obstacles.push_back(entry.second.obstacle);
  }
  if (!obstacles.empty()) {
    printNotice(fmt::format(
        "Warning: {} cannot be opened as things stand; the config says why for each. The first: {}",
        counted(std::ssize(obstacles), "entity", "entities"), printable(obstacles[0])));
  }
  reportStarter(options, catalog);
  return {};
}

Status writeStarter(const Options& options, const Path& config) {
  if (options.source.starts_with(kBase44Scheme)) return initFromBase44(options);
  if (!options.records.empty())
    return fail(Code::BadRequest, "--records goes with --source base44:FOLDER.");
  if (isAirtableUrl(options.source)) return initFromAirtable(options);
  if (options.name.empty()) return initFromSource(options);
  RETURN_IF_ERROR(installApp(options.name, options.folder, options.source, options.sample));
  printNotice(fmt::format("Wrote {} and its database.", config.string()));
  return {};
}

}  // namespace

void reportStarter(const Options& options, const Catalog& catalog) {
  printNotice(fmt::format("Wrote {} with {}. {}, then run \"postern publish\".",
                          (options.folder / kConfigName).lexically_normal().string(),
                          counted(std::ssize(catalog.entities), "entity", "entities"),
                          !options.expose.empty()
                              ? "Check what it shows, masks and hides"
                              : "All are closed: open those that assistants may read"));
}

Status initCommand(const Options& options) {
  if (options.source.empty() && options.name.empty()) {
    return fail(Code::BadRequest, "init needs --source URL, or --app NAME.");
  }
  const Path config = (options.folder / kConfigName).lexically_normal();
  std::error_code error;
  if (std::filesystem::exists(config, error)) {
    return fail(Code::Conflict, "{} exists already. Edit it, or name another folder with -C.",
                config.string());
  }
  std::filesystem::create_directories(options.folder, error);
  if (error)
    return fail(Code::Unavailable, "Cannot create {}: {}.", options.folder.string(),
                error.message());
  RETURN_IF_ERROR(writeStarter(options, config));
  // The deployment is whole without it, and a second init would be refused.
  if (const Status attached = attachEditorSchema(options.folder); !attached)
    printNotice("Warning: editors get no schema. " + printable(attached.error().message));
  return {};
}

}  // namespace postern
