#include "cli/airtable_setup.h"

#include "base/assets.h"
#include "cli/built_in_apps.h"
#include "cli/deployment.h"
#include "cli/init_command.h"
#include "cli/terminal.h"
#include "config/starter_config.h"
#include "sources/mirrors.h"
#include "sources/sources.h"

namespace postern {
namespace {

// Writes the config with an "airtable" of these members, ahead of its entities.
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

Status initFromBase(const Options& options, const NewBase& base) {
  const std::string name = base.name();
  ASSIGN_OR_RETURN(const Catalog catalog, base.catalog());
  const bool exposes = !options.expose.empty();
  ASSIGN_OR_RETURN(
      const JsonFile starter,
      parseJsonFile(std::string(kConfigName), starterConfig(name.empty() ? "Airtable base" : name,
                                                            options.source, catalog, exposes)));
  RETURN_IF_ERROR(writeWithAirtable(options.folder, starter, ""));
  reportStarter(options, catalog);
  return {};
}

Status initAppOnBase(const Options& options, const NewBase& base) {
  RETURN_IF_ERROR(installApp(options.name, options.folder, options.source, false));
  for (const std::string_view name : {std::string_view("schema.sql"), kAirtableHintsName}) {
    if (std::error_code error; !std::filesystem::exists(options.folder / name, error))
      RETURN_IF_ERROR(
          writeFile(options.folder / name, asset(fmt::format("apps/{}/{}", options.name, name))));
  }
  ASSIGN_OR_RETURN(Config config, readConfig(options.folder));
  config.surface.airtable.schema = asset(fmt::format("apps/{}/schema.sql", options.name));
  ASSIGN_OR_RETURN(const MappingSuggestion proposal, base.suggest_mapping(config));
  std::string members = "    \"schema\": \"schema.sql\",\n";
  Strings jobs;
  for (const auto& job : member(config.file.root, "jobs").items()) jobs.push_back(job.key());
  if (!jobs.empty())
    members +=
        fmt::format("    \"jobs\": {},  // run on the copy at each full pass\n", toJson(jobs));
  RETURN_IF_ERROR(writeWithAirtable(options.folder, config.file, members + proposal.text));
  printNotice(fmt::format(
      R"(Wrote {} with a guess at how the base fills {}, and {} marked CHECK. Read it under )"
      R"("airtable", set "confirmed" to true, then run "postern publish".)",
      (options.folder / kConfigName).lexically_normal().string(),
      counted(proposal.tables, "entity", "entities"), counted(proposal.doubts, "doubt")));
  return {};
}

}  // namespace

Status initFromAirtable(const Options& options) {
  const bool is_app = !options.name.empty();
  if (options.sample)
    return fail(Code::BadRequest, "Airtable is only read, so --sample cannot fill it.");
  if (is_app && !assets().contains(fmt::format("apps/{}/{}", options.name, kAirtableHintsName))) {
    return fail(Code::NotFound, "There is no built-in app {} that runs on Airtable.",
                inQuotes(options.name));
  }
  ASSIGN_OR_RETURN(const NewBase base, readNewBase(options.source));
  return is_app ? initAppOnBase(options, base) : initFromBase(options, base);
}

// TRANSITIONAL from here on.
Result<Draft> compileAirtableDraft(const Config& config) {
  ASSIGN_OR_RETURN(Draft draft, driverFor(config.surface.source).compile(config, [&] {
    return openState(config.folder);
  }));
  RETURN_IF_ERROR(completeDraft(config, draft));
  return draft;
}

Status checkTenantBase(const Path& folder, const Publication* publication, const Tenant& tenant) {
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  if (publication == nullptr) return checkBaseIsReadable(folder, *store, tenant.source);
  Findings warnings;
  return prepareTenantSource({folder, *store, *publication, tenant}, warnings);
}

void checkAirtableSource(const Path& folder, const Publication& live, const Tenant& tenant,
                         Findings& findings) {
  if (const auto store = openState(folder))
    driverFor(live.sourceOf(tenant)).examine({folder, **store, live, tenant}, {}, findings);
}

Status dropUnwantedMirrors(const Path& folder) {
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  return sweepMirrors(folder, *store);
}

}  // namespace postern
