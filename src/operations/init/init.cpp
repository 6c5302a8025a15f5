#include "operations/init/init.h"

#include <cstdlib>

#include "base/assets.h"
#include "base/redaction.h"
#include "base/text.h"
#include "config/config.h"
#include "config/starter_config.h"
#include "operations/base44/app.h"
#include "operations/base44/definition.h"
#include "sources/mirrors.h"
#include "sources/sources.h"

namespace postern {
namespace {

constexpr std::string_view kBase44Scheme = "base44:";

// Returns the path of the config, as messages show it.
Path configPath(const Deployment& deployment) {
  return (deployment.folder() / kConfigName).lexically_normal();
}

// Says that a starter config was written for this catalog, and what to do next.
std::string starterSummary(const Deployment& deployment, const InitRequest& request,
                           const Catalog& catalog) {
  return fmt::format("Wrote {} with {}. {}, then run \"postern publish\".",
                     configPath(deployment).string(),
                     counted(std::ssize(catalog.entities), "entity", "entities"),
                     request.exposes_reads ? "Check what it shows, masks and hides"
                                           : "All are closed: open those that assistants may read");
}

// Returns the Base44 folder as the config should name it. The typed path may be relative to the
// deployment or to the working directory, and may name the project that contains the folder.
Path findBase44Folder(const Path& typed, const Path& deployment) {
  std::error_code error;
  for (const Path& start : {typed, std::filesystem::absolute(typed, error)}) {
    for (const Path& folder : {start, start / "base44"}) {
      const Base44Project project =
          readBase44Project(deployment / folder).value_or(Base44Project());
      if (std::filesystem::is_directory(deployment / folder / project.entities, error) ||
          !project.plugins.empty())
        return folder.lexically_normal();
    }
  }
  return std::filesystem::is_directory(deployment / typed / "base44", error) ? typed / "base44"
                                                                             : typed;
}

std::string nameOfBase44App(const Base44App& app, const Path& folder) {
  if (!app.name.empty()) return app.name;
  std::error_code error;
  const Path whole = std::filesystem::canonical(folder, error);
  return (whole.filename() == "base44" ? whole.parent_path() : whole).filename().string();
}

Result<std::string> initFromBase44(const Deployment& deployment, const InitRequest& request) {
  if (request.exposes_reads || !request.role.empty() || !request.app.empty())
    return fail(
        Code::BadRequest,
        "A Base44 folder says itself what is exposed. Leave out --expose, --role and --app.");
  const Path folder =
      findBase44Folder(request.source.substr(kBase44Scheme.size()), deployment.folder());
  ASSIGN_OR_RETURN(const Base44App app, readBase44App(deployment.folder() / folder));
  const std::string records = request.records.empty() ? "sqlite:records.db" : request.records;
  RETURN_IF_ERROR(extendTables(app, records, deployment.folder()));
  const Path config = configPath(deployment);
  RETURN_IF_ERROR(
      writeFile(config, base44StarterConfig(app, nameOfBase44App(app, deployment.folder() / folder),
                                            folder.string(), records)));
  deployment.warnOfPassword(records);
  for (const std::string& notice : app.notices) deployment.notify(printable(notice));
  return fmt::format(
      "Wrote {}, and made empty tables for {}. Postern does not connect to Base44's "
      "hosted data: load an export "
      "with \"postern import\". Check what is exposed with \"postern review\", then "
      "run \"postern publish\".",
      config.string(), counted(std::ssize(app.entities), "entity", "entities"));
}

// Writes the config with an "airtable" object, which holds `members`, ahead of its entities.
Status writeWithAirtable(const Path& folder, const JsonFile& config, const std::string& members) {
  const AirtableSettings defaults;
  const char* address = std::getenv(kAirtableAddressVariable);
  const std::string api = address == nullptr || trim(address).empty()
                              ? ""
                              : fmt::format("    \"api\": {},\n", toJson(trim(address)));
  const std::string block = fmt::format(
      "\n  // Assistants read a copy, kept in .postern/mirrors, of what is published.\n"
      "  \"airtable\": {{\n{}"
      "    \"refresh_minutes\": {},  // while in use\n"
      "    \"monthly_calls\": {}{}  // Airtable's free plan allows 1,000 for a workspace\n{}  "
      "}},\n",
      api, defaults.refresh_minutes, defaults.monthly_calls, members.empty() ? "" : ",", members);
  std::string text = config.text;
  const size_t entities = config.offsets.at("/entities");
  const size_t gap = text.rfind("\n\n", entities);
  text.insert((gap != std::string::npos ? gap : text.rfind('\n', entities)) + 1, block);
  return writeFile(folder / kConfigName, text);
}

Result<std::string> initFromBase(const Deployment& deployment, const InitRequest& request,
                                 const NewBase& base) {
  const std::string name = base.name();
  ASSIGN_OR_RETURN(const Catalog catalog, base.catalog());
  ASSIGN_OR_RETURN(
      const JsonFile starter,
      parseJsonFile(std::string(kConfigName),
                    starterConfig(name.empty() ? "Airtable base" : name, request.source, catalog,
                                  request.exposes_reads, /*hides_json=*/false)));
  RETURN_IF_ERROR(writeWithAirtable(deployment.folder(), starter, ""));
  return starterSummary(deployment, request, catalog);
}

// Adds to an installed app's config a guess at how the base fills the app's entities.
Result<std::string> mapAppOntoBase(const Deployment& deployment, const InitRequest& request,
                                   const NewBase& base) {
  const Path& folder = deployment.folder();
  for (const std::string_view name : {std::string_view("schema.sql"), kAirtableHintsName}) {
    if (std::error_code error; !std::filesystem::exists(folder / name, error))
      RETURN_IF_ERROR(
          writeFile(folder / name, asset(fmt::format("apps/{}/{}", request.app, name))));
  }
  ASSIGN_OR_RETURN(Config config, readConfig(folder));
  config.surface.airtable.schema = asset(fmt::format("apps/{}/schema.sql", request.app));
  ASSIGN_OR_RETURN(const MappingSuggestion mapping, base.suggest_mapping(config));
  std::string members = "    \"schema\": \"schema.sql\",\n";
  Strings jobs;
  for (const auto& job : member(config.file.root, "jobs").items()) jobs.push_back(job.key());
  if (!jobs.empty())
    members +=
        fmt::format("    \"jobs\": {},  // run on the copy at each full pass\n", toJson(jobs));
  RETURN_IF_ERROR(writeWithAirtable(folder, config.file, members + mapping.text));
  return fmt::format(
      R"(Wrote {} with a guess at how the base fills {}, and {} marked CHECK. Read it under )"
      R"("airtable", set "confirmed" to true, then run "postern publish".)",
      configPath(deployment).string(), counted(mapping.tables, "entity", "entities"),
      counted(mapping.doubts, "doubt"));
}

// Starts from a mirrored source, with or without a built-in app.
Result<std::string> initFromAirtable(Deployment& deployment, const Actor& actor,
                                     const InitRequest& request) {
  if (request.with_sample)
    return fail(Code::BadRequest, "Airtable is only read, so --sample cannot fill it.");
  if (!request.app.empty() && !appFile(request.app, kAirtableHintsName)) {
    return fail(Code::NotFound, "There is no built-in app {} that runs on Airtable.",
                inQuotes(request.app));
  }
  ASSIGN_OR_RETURN(const NewBase base, readNewBase(request.source));
  if (request.app.empty()) return initFromBase(deployment, request, base);
  RETURN_IF_ERROR(installApp(deployment, actor, request));
  return mapAppOntoBase(deployment, request, base);
}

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

// The folder exists and has no config. Returns what initDeployment returns.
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

// Writes the schema beside the new config, unless it is there, and names it in "$schema".
Status attachEditorSchema(const Path& folder) {
  constexpr std::string_view kName = "postern.schema.json";
  if (std::error_code error; !std::filesystem::exists(folder / kName, error))
    RETURN_IF_ERROR(writeFile(folder / kName, editorSchema()));
  ASSIGN_OR_RETURN(JsonFile config, readConfigFile(folder));
  config.text.pop_back();  // Parsing added a line break.
  config.text.insert(config.offsets.at("/name"), fmt::format("\"$schema\": \"./{}\",\n  ", kName));
  return writeFile(folder / kConfigName, config.text);
}

}  // namespace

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

std::string_view editorSchema() { return asset("config/postern.schema.json"); }

}  // namespace postern
