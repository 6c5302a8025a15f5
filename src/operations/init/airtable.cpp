#include <cstdlib>

#include "base/assets.h"
#include "config/starter_config.h"
#include "operations/init/built_in_apps.h"
#include "operations/init/starters.h"
#include "sources/mirrors.h"

namespace postern {
namespace {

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

}  // namespace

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

}  // namespace postern
