#include "operations/base44/project.h"

#include <optional>

#include "base/json5.h"
#include "config/config_node.h"

namespace postern {
namespace {

std::optional<Path> projectConfigIn(const Path& folder) {
  std::error_code error;
  for (const char* name : {"config.jsonc", "config.json"}) {
    if (std::filesystem::exists(folder / name, error)) return folder / name;
  }
  return {};
}

// Base44 takes the path to be inside the app's folder, even if it starts with "/".
void readPartFolder(const ConfigNode& node, Path& part) {
  std::string name = part.string();
  node.read(name);
  part = Path(name).relative_path().lexically_normal();
}

// A source is a path, or the name of an npm package that is installed at or above the app.
std::optional<Path> findPlugin(const Path& folder, const std::string& source) {
  std::vector<Path> roots;
  if (source.starts_with('.') || source.starts_with('/')) {
    roots.push_back(folder / source);
  } else {
    std::error_code error;
    for (Path above = std::filesystem::weakly_canonical(folder, error); above.has_relative_path();
         above = above.parent_path())
      roots.push_back(above / "node_modules" / source);
  }
  for (const Path& root : roots) {
    for (const Path& plugin : {root / "base44", root}) {
      if (projectConfigIn(plugin)) return plugin;
    }
  }
  return {};
}

}  // namespace

Result<JsonFile> readBase44File(const Path& path) {
  constexpr size_t kLargestDefinition = 4 << 20;
  ASSIGN_OR_RETURN(std::string text, readFile(path, kLargestDefinition));
  return parseJson5File(path.lexically_normal().string(), std::move(text));
}

Result<Base44Project> readBase44Project(const Path& folder) {
  Base44Project project;
  const std::optional<Path> config = projectConfigIn(folder);
  if (!config) return project;
  ASSIGN_OR_RETURN(const JsonFile file, readBase44File(*config));
  ConfigProblems problems(file);
  const ConfigNode root(file, problems);
  project.name = textMember(file.root, "name");
  readPartFolder(root["entitiesDir"], project.entities);
  readPartFolder(root["agentsDir"], project.agents);
  for (const ConfigNode& node : root["plugins"].items()) {
    if (const auto plugin = findPlugin(folder, textMember(node.json(), "source"))) {
      project.plugins.push_back(*plugin);
    } else {
      node.complain(
          "This plugin cannot be found, and it may hold the rules of the app's entities. Install "
          "it, as with \"npm install\".");
    }
  }
  RETURN_IF_ERROR(problems.status());
  return project;
}

}  // namespace postern
