#pragma once

#include <vector>

#include "base/files.h"
#include "base/json.h"

namespace postern {

/// Where a Base44 app keeps its parts, as the config.jsonc in its folder says.
struct Base44Project {
  std::string name;            ///< Empty if it has no config.
  Path entities = "entities";  ///< This and `agents` are relative to the app's folder.
  Path agents = "agents";
  std::vector<Path> plugins;  ///< The plugins' folders, each laid out as an app's is.
};

/// Returns the defaults if the folder has no config. An error names its file, line and column.
Result<Base44Project> readBase44Project(const Path& folder);

/// Reads any file of a Base44 app. Base44 reads them as JSON5.
Result<JsonFile> readBase44File(const Path& path);

}  // namespace postern
