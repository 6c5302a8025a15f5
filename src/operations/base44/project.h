#pragma once

#include <vector>

#include "base/files.h"
#include "base/json.h"

namespace postern {

/// Where a Base44 app keeps its parts, as the config.jsonc in its folder says.
struct Base44Project {
  std::string name;            ///< Empty if it has no config.
  Path entities = "entities";  ///< From the app's folder, as is `agents`.
  Path agents = "agents";
  std::vector<Path> plugins;  ///< The folder of each, which is laid out as an app's is.
};

/// Gives the defaults if the folder has no config. A mistake names its file, line and column.
Result<Base44Project> readBase44Project(const Path& folder);

/// Any file of a Base44 app, which Base44 reads as JSON5.
Result<JsonFile> readBase44File(const Path& path);

}  // namespace postern
