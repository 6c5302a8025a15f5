#pragma once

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
  Surface surface;  ///< Without entities and tools; compileSurface adds them.
  Strings default_operations;
  SchemaChoice schema_choice;
};

/// Syntax alone.
Result<JsonFile> readConfigFile(const Path& folder);

Result<Config> readConfig(const Path& folder);

/// "read", "create", "update", "delete".
const Strings& allOperations();

/// A list of operations, put in that order.
Strings readOperations(const ConfigNode& node);

}  // namespace postern
