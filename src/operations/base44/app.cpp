#include "operations/base44/app.h"

#include <optional>

#include "base/json.h"
#include "config/config.h"

namespace postern {
namespace {

constexpr size_t kLongestIdentifier = 63;

Result<std::vector<Path>> definitionsIn(const Path& folder, bool with_subfolders) {
  std::vector<Path> files;
  std::error_code error;
  if (!std::filesystem::exists(folder, error)) return files;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (!with_subfolders) entry.disable_recursion_pending();
    const std::string ending = lowerAscii(entry->path().extension().string());
    if ((ending == ".jsonc" || ending == ".json") &&
        !entry->path().filename().string().starts_with('.'))
      files.push_back(entry->path());
  }
  if (error)
    return fail(Code::Unavailable, "Cannot read {}: {}.", folder.string(), error.message());
  std::sort(files.begin(), files.end());
  return files;
}

Result<std::vector<JsonFile>> entityFilesIn(const Path& folder) {
  ASSIGN_OR_RETURN(const auto paths, definitionsIn(folder, false));
  std::vector<JsonFile> files;
  for (const Path& path : paths) {
    ASSIGN_OR_RETURN(files.emplace_back(), readBase44File(path));
  }
  return files;
}

// An app may add fields to a plugin's entity, whose rules then hold for them too.
Status extendPluginEntity(Json& entity, const JsonFile& extension) {
  ConfigProblems problems(extension);
  const ConfigNode root(extension, problems);
  if (root["rls"]) root["rls"].complain("A plugin defines this entity, and so its rls.");
  const auto part = [&](const char* key, const Json& empty) -> Json& {
    return entity[key].type() == empty.type() ? entity[key] : entity[key] = empty;
  };
  for (const ConfigNode& property : root["properties"].members()) {
    if (!part("properties", Json::object()).emplace(property.key(), property.json()).second)
      property.complain("A plugin defines this field. Choose another name.");
  }
  for (const ConfigNode& name : root["required"].items())
    part("required", Json::array()).push_back(name.json());
  return problems.status();
}

// Returns the entity files of the app's plugins, and then its own.
Result<std::vector<JsonFile>> entityFilesOf(const Path& folder, const Base44Project& project) {
  std::vector<JsonFile> files;
  for (const Path& plugin : project.plugins) {
    ASSIGN_OR_RETURN(const Base44Project its, readBase44Project(plugin));
    ASSIGN_OR_RETURN(auto given, entityFilesIn(plugin / its.entities));
    std::move(given.begin(), given.end(), std::back_inserter(files));
  }
  const auto from_plugins = std::ssize(files);
  ASSIGN_OR_RETURN(auto own, entityFilesIn(folder / project.entities));
  for (JsonFile& file : own) {
    const std::string name = textMember(file.root, "name");
    const auto end = files.begin() + from_plugins;
    const auto extended = std::find_if(files.begin(), end, [&](const JsonFile& other) {
      return member(other.root, "name") == name;
    });
    if (extended == end) {
      files.push_back(std::move(file));
    } else {
      RETURN_IF_ERROR(extendPluginEntity(extended->root, file));
    }
  }
  return files;
}

void checkIdentifier(const ConfigNode& node, const std::string& name, Strings& taken) {
  if (name.empty() || name.size() > kLongestIdentifier || contains(name, '\0') || name == "*")
    node.complain("A name has from 1 to 63 bytes.");
  if (contains(taken, lowerAscii(name)))
    node.complain(fmt::format("{} is defined twice, if case is ignored.", inQuotes(name)));
  taken.push_back(lowerAscii(name));
}

// Lists, objects and values of several types are kept as JSON.
Type typeOfProperty(const Json& property) {
  Json types = member(property, "type").is_array() ? member(property, "type")
                                                   : Json::array({member(property, "type")});
  types.erase(std::remove(types.begin(), types.end(), "null"), types.end());
  const Json type = types.size() == 1 ? types[0] : Json();
  const std::string format = textMember(property, "format");
  if (type == "string")
    return format == "date" ? Type::Date : format == "date-time" ? Type::DateTime : Type::Text;
  return type == "binary"    ? Type::Text
         : type == "integer" ? Type::Integer
         : type == "number"  ? Type::Real
         : type == "boolean" ? Type::Boolean
                             : Type::Document;
}

void addField(Entity& table, Field field) {
  if (table.field(field.name) == nullptr) table.fields.push_back(std::move(field));
}

Result<Base44Entity> readEntity(JsonFile file, Strings& entity_names) {
  Base44Entity entity{std::move(file)};
  ConfigProblems problems(entity.file);
  const ConfigNode root(entity.file, problems);
  Entity& table = entity.table;
  root["name"].read(table.name);
  checkIdentifier(root["name"], table.name, entity_names);
  table.description = textMember(entity.file.root, "description");
  table.fields = builtInFields();
  if (table.name == "User")
    table.fields.insert(table.fields.end(),
                        {{"email", Type::Text}, {"full_name", Type::Text}, {"role", Type::Text}});
  Strings names;
  for (const ConfigNode& property : root["properties"].membersAsWritten()) {
    checkIdentifier(property, property.key(), names);
    addField(table, {.name = property.key(),
                     .type = typeOfProperty(property.json()),
                     .description = textMember(property.json(), "description")});
  }
  const std::string text = toJson(entity.file.root);
  for (Field field : ruleOnlyFields()) {
    field.native = kRuleOnly;
    if (text.find(toJson(field.name) + ":") != std::string::npos) addField(table, field);
  }
  RETURN_IF_ERROR(problems.status());
  return entity;
}

template <typename Map>
bool checkDefined(const ConfigNode& node, const std::string& name, const Map& defined) {
  if (defined.contains(name)) return true;
  Strings names;
  for (const auto& entry : defined) names.push_back(entry.first);
  node.complain(fmt::format("The folder defines no {}, so this would hold nothing back. {}",
                            inQuotes(name), suggestion(name, names)));
  return false;
}

// Base44 exposes whatever this file does not hold back, so a misspelt key or name would open
// something. Each is therefore an error.
Status readMcpConfig(const Path& path, Base44App& app) {
  ASSIGN_OR_RETURN(const JsonFile file, readBase44File(path));
  ConfigProblems problems(file);
  const ConfigNode root(file, problems);
  const auto given = [](const ConfigNode& node) { return node && !node.json().is_null(); };
  root.allowKeys({"$schema", "auth", "login_path", "consent_path", "tools"});
  if (root["auth"].choice({"oauth", "none"}) == "none")
    app.notices.push_back(fmt::format(
        R"({} says "auth": "none". Postern asks everyone to sign in anyway.)", file.name));
  const ConfigNode tools = root["tools"];
  if (!given(tools)) return problems.status();
  tools.allowKeys({"entity_overrides", "excluded_agents", "functions"});
  for (const ConfigNode& node : given(tools["entity_overrides"])
                                    ? tools["entity_overrides"].members()
                                    : std::vector<ConfigNode>()) {
    node.allowKeys({"operations", "description"});
    if (!checkDefined(node, node.key(), app.entities)) continue;
    Base44Entity& entity = app.entities.at(node.key());
    if (given(node["operations"])) entity.operations = readOperations(node["operations"]);
    if (given(node["description"])) node["description"].read(entity.note);
    if (entity.operations && !contains(*entity.operations, "read") &&
        (contains(*entity.operations, "update") || contains(*entity.operations, "delete")))
      node["operations"].complain(
          R"(Postern changes only rows that can be read. Add "read", or take out "update" and "delete".)");
  }
  Strings excluded;
  if (given(tools["excluded_agents"])) tools["excluded_agents"].read(excluded);
  for (const std::string& name : excluded) {
    if (checkDefined(tools["excluded_agents"], name, app.agents))
      app.agents.at(name).is_excluded = true;
  }
  for (const ConfigNode& node :
       given(tools["functions"]) ? tools["functions"].items() : std::vector<ConfigNode>()) {
    if (textMember(node.json(), "name").empty()) node.complain(R"(A function has a "name".)");
    app.functions.push_back(node.json());
  }
  return problems.status();
}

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

const std::vector<Field>& builtInFields() {
  static const std::vector<Field> fields{
      {.name = "id", .type = Type::Text, .nullable = false},
      {"created_date", Type::DateTime},
      {"updated_date", Type::DateTime},
      {.name = "created_by", .type = Type::Text, .description = "its maker's e-mail address"},
      {"created_by_id", Type::Text},
      {"is_sample", Type::Boolean}};
  return fields;
}

const std::vector<Field>& ruleOnlyFields() {
  static const std::vector<Field> fields{{"entity_name", Type::Text},
                                         {"environment", Type::Text},
                                         {"is_deleted", Type::Boolean},
                                         {"deleted_date", Type::DateTime}};
  return fields;
}

Result<Base44App> readBase44App(const Path& folder) {
  Base44App app;
  Strings names;
  ASSIGN_OR_RETURN(const Base44Project project, readBase44Project(folder));
  app.name = project.name;
  ASSIGN_OR_RETURN(auto entity_files, entityFilesOf(folder, project));
  if (entity_files.empty())
    return fail(Code::NotFound, "{0} has no {1}/*.jsonc. Name the folder that holds {1}/.",
                folder.lexically_normal().string(), project.entities.string());
  for (JsonFile& file : entity_files) {
    ASSIGN_OR_RETURN(Base44Entity entity, readEntity(std::move(file), names));
    const std::string name = entity.table.name;
    app.entities[name] = std::move(entity);
  }
  ASSIGN_OR_RETURN(const auto agent_files, definitionsIn(folder / project.agents, true));
  for (const Path& path : agent_files) {
    ASSIGN_OR_RETURN(const JsonFile file, readBase44File(path));
    const std::string name = textMember(file.root, "name");
    if (name.empty() ||
        !app.agents.emplace(name, Base44Agent{path.lexically_relative(folder)}).second)
      return fail(Code::InvalidConfig, R"({}: An agent has a "name" of its own.)",
                  file.position("/name"));
  }
  ASSIGN_OR_RETURN(const auto configs, definitionsIn(folder / "mcp", true));
  const auto is_config = [](const Path& path) {
    return lowerAscii(path.stem().string()) == "config";
  };
  if (std::count_if(configs.begin(), configs.end(), is_config) > 1)
    return fail(Code::InvalidConfig, "{} holds more than one config. Keep config.json alone.",
                (folder / "mcp").string());
  if (const auto config = std::find_if(configs.begin(), configs.end(), is_config);
      config != configs.end()) {
    RETURN_IF_ERROR(readMcpConfig(*config, app));
  } else {
    app.notices.emplace_back("The folder has no mcp/config.json, so it holds nothing back.");
  }
  return app;
}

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
