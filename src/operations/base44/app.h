#pragma once

#include <vector>

#include "base/files.h"
#include "base/json.h"
#include "config/config_node.h"
#include "query/catalog/catalog.h"

// A Base44 app's folder, as it is on disk. See docs/how-to/base44.md.
namespace postern {

struct Base44Entity {
  JsonFile file;
  Entity table;                       ///< Its name, and the fields that it needs, with their types.
  std::optional<Strings> operations;  ///< Those of its override in mcp/config.json, if any.
  std::string note;                   ///< The description in that override.

  const Json& property(const std::string& name) const {
    return member(member(file.root, "properties"), name);
  }
};

struct Base44Agent {
  Path file;  ///< Relative to the app's folder.
  bool is_excluded = false;
};

struct Base44App {
  std::string name;  ///< Empty if its folder has no config.
  std::map<std::string, Base44Entity> entities;
  std::map<std::string, Base44Agent> agents;
  Json functions = Json::array();
  Strings notices;
};

/// Returns the fields that every record has, and that nobody writes.
const std::vector<Field>& builtInFields();

/// Only rules can name the fields of ruleOnlyFields. A table has those that its rules name, with
/// this as their Field::native.
constexpr std::string_view kRuleOnly = "rule only";
const std::vector<Field>& ruleOnlyFields();

/// Reads an app's folder. An error names its file, line and column.
Result<Base44App> readBase44App(const Path& folder);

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
