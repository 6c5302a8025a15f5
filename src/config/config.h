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

}  // namespace postern
