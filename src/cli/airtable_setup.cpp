#include "cli/airtable_setup.h"

#include "base/assets.h"
#include "cli/built_in_apps.h"
#include "cli/deployment.h"
#include "cli/init_command.h"
#include "cli/terminal.h"
#include "config/starter_config.h"
#include "sources/airtable/client.h"
#include "sources/airtable/compile.h"
#include "sources/airtable/mapping_suggestion.h"
#include "sources/airtable/refresh.h"
#include "sources/vetting.h"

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

Status initFromBase(const Options& options, const BaseSchema& schema, const std::string& name) {
  ASSIGN_OR_RETURN(const Catalog catalog, starterCatalogOf(schema));
  const bool exposes = !options.expose.empty();
  ASSIGN_OR_RETURN(
      const JsonFile starter,
      parseJsonFile(std::string(kConfigName), starterConfig(name.empty() ? "Airtable base" : name,
                                                            options.source, catalog, exposes)));
  RETURN_IF_ERROR(writeWithAirtable(options.folder, starter, ""));
  reportStarter(options, catalog);
  return {};
}

Status initAppOnBase(const Options& options, const BaseSchema& schema) {
  RETURN_IF_ERROR(installApp(options.name, options.folder, options.source, false));
  for (const std::string_view name : {std::string_view("schema.sql"), kAirtableHintsName}) {
    if (std::error_code error; !std::filesystem::exists(options.folder / name, error))
      RETURN_IF_ERROR(
          writeFile(options.folder / name, asset(fmt::format("apps/{}/{}", options.name, name))));
  }
  ASSIGN_OR_RETURN(Config config, readConfig(options.folder));
  config.surface.airtable.schema = asset(fmt::format("apps/{}/schema.sql", options.name));
  ASSIGN_OR_RETURN(const MappingSuggestion proposal, proposeMapping(config, schema));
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

// Nothing that is wrong with Airtable may keep the owner from closing something.
Result<BaseSchema> schemaToCompile(const Config& config, Strings& warnings) {
  ASSIGN_OR_RETURN(const AirtableUrl url, parseAirtableUrl(config.surface.source));
  ASSIGN_OR_RETURN(const auto store, openState(config.folder));
  auto schema = askForSchema(*store, url, config.settings.airtable);
  if (schema) return schema;
  ASSIGN_OR_RETURN(const KnownBase known, readKnownBase(*store, url.base));
  if (known.schema.is_null()) return schema;
  warnings.push_back(schema.error().message + " Going on with the base as it was last seen.");
  return parseBaseSchema(known.schema);
}

}  // namespace

Result<BaseSchema> askForSchema(Store& store, const AirtableUrl& url,
                                const AirtableSettings& settings) {
  BaseRateLimiter turns(store, systemClock(), url.base, settings, false);
  return fetchBaseSchema(store, turns, url, settings);
}

Status initFromAirtable(const Options& options) {
  const bool is_app = !options.name.empty();
  if (options.sample)
    return fail(Code::BadRequest, "Airtable is only read, so --sample cannot fill it.");
  if (is_app && !assets().contains(fmt::format("apps/{}/{}", options.name, kAirtableHintsName))) {
    return fail(Code::NotFound, "There is no built-in app {} that runs on Airtable.",
                inQuotes(options.name));
  }
  ASSIGN_OR_RETURN(const AirtableUrl url, parseAirtableUrl(options.source));
  ASSIGN_OR_RETURN(AirtableClient client, AirtableClient::open(url, {}, nullptr));
  ASSIGN_OR_RETURN(const Json answer, client.schema());
  ASSIGN_OR_RETURN(const BaseSchema schema, parseBaseSchema(answer));
  return is_app ? initAppOnBase(options, schema) : initFromBase(options, schema, client.baseName());
}

Result<Draft> compileAirtableDraft(const Config& config) {
  Strings warnings;
  const auto schema = schemaToCompile(config, warnings);
  if (!schema) {
    return fail({Code::InvalidConfig,
                 fmt::format("{}: {}", config.file.position("/source"), schema.error().message),
                 schema.error().detail});
  }
  ASSIGN_OR_RETURN(Draft draft, compileForBase(config, *schema));
  draft.warnings.insert(draft.warnings.begin(), warnings.begin(), warnings.end());
  RETURN_IF_ERROR(vetNamedTools(config, config.folder, draft));
  return draft;
}

Status checkTenantBase(const Path& folder, const Publication* publication, const Tenant& tenant) {
  if (tenant.source.empty()) return {};  // It was compiled from.
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  if (publication == nullptr) {
    ASSIGN_OR_RETURN(const AirtableUrl url, parseAirtableUrl(tenant.source));
    ASSIGN_OR_RETURN(const Config config, readConfig(folder));
    RETURN_IF_ERROR(askForSchema(*store, url, config.settings.airtable));
    return {};
  }
  const auto checked = [&]() -> Status {
    ASSIGN_OR_RETURN(const MirrorSpec spec, MirrorSpec::of(folder, *publication, tenant));
    ASSIGN_OR_RETURN(const BaseSchema schema, askForSchema(*store, spec.url, spec.settings));
    RETURN_IF_ERROR(bindToBase(*store, spec, schema, BindBy::Names));
    return {};
  }();
  if (checked) return {};
  const Error& error = checked.error();
  return fail(error.code, "Tenant {}: {}{}", tenant.id, error.message,
              error.code != Code::SourceChanged
                  ? ""
                  : "\nGive the base those names or, where the config has a mapping, give the "
                    "tenant its own with \"postern mirror propose URL\".");
}

Status dropUnwantedMirrors(const Path& folder) {
  if (std::error_code error; !std::filesystem::exists(mirrorFolder(folder), error)) return {};
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  return sweepMirrors(folder, *store);
}

}  // namespace postern
