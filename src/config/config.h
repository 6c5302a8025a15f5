#pragma once

#include <optional>

#include "base/files.h"
#include "base/json.h"
#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

constexpr std::string_view kConfigName = "postern.jsonc";
constexpr std::string_view kDefaultState = "sqlite:.postern/state.db";

/// postern.jsonc, checked as far as it can be without the source.
struct Config {
  JsonFile file;
  Path folder;  ///< Where the files that it names are.
  Settings settings;
  Surface surface;  ///< It has no entities or tools until compileSurface adds them.
  Strings default_operations;
  SchemaChoice schema_choice;
  std::optional<TimeZone> stored_time_zone;  ///< If empty, the source's schema decides.
};

/// Reads postern.jsonc, and checks only its syntax.
Result<JsonFile> readConfigFile(const Path& folder);

Result<Config> readConfig(const Path& folder);

/// Returns "read", "create", "update" and "delete".
const Strings& allOperations();

/// Reads a list of operations, and returns them in the order of allOperations.
Strings readOperations(const ConfigNode& node);

/// Whether a Supabase API key is one that bypasses row-level security.
bool isSupabaseSecretKey(std::string_view key);

/// Reads the config's "auth". Files that it names are found from `folder`.
AuthSettings readAuthSettings(const ConfigNode& node, const Path& folder);

/// Reads the settings and the schema under the config's "airtable". The layouts are read later,
/// since they need the base.
void readAirtableConfig(const ConfigNode& node, const Path& folder, AirtableSettings& settings,
                        AirtableMapping& mapping);

/// SQL that the owner runs with "postern job". It is no part of the surface.
struct Job {
  std::string name;
  std::string description;
  std::string sql;  ///< A file, relative to the deployment.
};

/// Reads the config's "jobs".
std::vector<Job> readJobs(const ConfigNode& node);

}  // namespace postern
