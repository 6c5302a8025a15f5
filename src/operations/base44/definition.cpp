#include "operations/base44/definition.h"

#include "operations/base44/translation.h"
#include "query/catalog/sensitivity.h"

namespace postern {
namespace {

Result<Path> base44Folder(const Config& config) {
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  std::string folder;
  root["base44"].read(folder);
  for (const ConfigNode& node :
       {root["default_operations"], root["postgres"]["role"], root["postgres"]["schemas"]}) {
    if (node) node.complain("This has no use with a Base44 folder. Take it out.");
  }
  RETURN_IF_ERROR(problems.status());
  return Path(folder);
}

// Refuses any of the owner's settings for an entity that would widen it.
void checkOverlay(const ConfigNode& own, const Base44Entity& entity) {
  for (const char* key : {"roles", "key", "blind_create"}) {
    if (own[key])
      own[key].complain(
          fmt::format("The Base44 folder settles this. Change {}.", entity.file.name));
  }
  for (const char* key : {"rows", "writes"}) own[key].allowKeys(allOperations());
  for (const ConfigNode& field : own["fields"].members()) {
    if (field.json().is_object()) field.allowKeys({"access", "description"});
    // Its column may still be there, without the rls that it had.
    if (field.key() != "*" && entity.table.field(field.key()) == nullptr)
      field.complain(unknownField(entity.table, field.key()).value().message);
  }
  for (const std::string& operation : readOperations(own["operations"])) {
    if (entity.operations && !contains(*entity.operations, operation))
      own["operations"].complain(
          fmt::format("mcp/config.json does not allow {} on {}, and this can only narrow it.",
                      operation, entity.table.name));
  }
  own.members();  // This complains unless it is an object.
}

void addAgentsAndFunctions(const Base44App& app, const Path& folder, const ConfigNode& root,
                           Json& merged) {
  for (const auto& [name, agent] : app.agents) {
    const ConfigNode own = root["agents"][name];
    if (agent.is_excluded && own["expose"] && own["expose"].json() != false)
      own["expose"].complain("mcp/config.json excludes this agent, and this can only narrow it.");
    if (own && !own.json().is_object()) continue;
    merged["agents"][name]["file"] = (folder / agent.file).string();
    if (agent.is_excluded) merged["agents"][name]["expose"] = false;
  }
  for (Json function : app.functions) {
    const std::string name = textMember(function, "name");
    function.erase("name");
    const ConfigNode own = root["functions"][name];
    if (own && !own.json().is_object()) continue;  // The config's reader refuses it.
    if (own) function.update(own.json());
    for (const auto& item : function.items()) {
      if (!item.value().is_null()) merged["functions"][name][item.key()] = item.value();
    }
  }
}

}  // namespace

Result<Draft> compileBase44(Config& config) {
  ASSIGN_OR_RETURN(const Path folder, base44Folder(config));
  ASSIGN_OR_RETURN(const Base44App app, readBase44App(config.folder / folder));
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  for (const auto& [name, entity] : app.entities) checkOverlay(root["entities"][name], entity);
  for (const ConfigNode& own : root["entities"].members()) {
    if (!app.entities.contains(own.key()))  // Its table may still be there, and has no rls.
      own.complain(fmt::format("The folder defines no {}. Rename this, or take it out.",
                               inQuotes(own.key())));
  }
  for (const char* key : {"agents", "functions", "entities"}) root[key].members();
  RETURN_IF_ERROR(problems.status());

  Json merged = config.file.root;
  std::map<std::string, Inventory::Item> items;
  Strings warnings = app.notices;
  Strings mistakes;
  for (const auto& [name, entity] : app.entities) {
    const ConfigNode own = root["entities"][name];
    Strings operations = own["operations"] ? readOperations(own["operations"])
                                           : entity.operations.value_or(allOperations());
    Inventory::Item& item =
        items[name] = {entity.table.fieldNames(), own ? fieldsNamedIn(own.json()) : Strings()};
    item.decided = own["operations"] || entity.operations;
    item.held = !item.decided && !reasonToDecideByName(entity.table).empty();
    if (item.held) {
      operations.clear();
      warnings.push_back(closedUntilDecided(entity.table));
    }
    auto translated = translateEntity(entity, operations, own ? own.json() : Json::object());
    translated ? void(merged["entities"][name] = std::move(*translated))
               : mistakes.push_back(translated.error().message);
  }
  addAgentsAndFunctions(app, folder, root, merged);
  if (!mistakes.empty()) return fail(Code::InvalidConfig, "{}", join(mistakes, "\n"));
  RETURN_IF_ERROR(problems.status());

  config.file.root = std::move(merged);
  ASSIGN_OR_RETURN(Catalog catalog, catalogWithTables(app, config.surface.source, config.folder));
  ASSIGN_OR_RETURN(Draft draft, compileSurface(config, std::move(catalog)));
  draft.inventory.entities = std::move(items);
  for (const Agent& agent : draft.surface.agents) {
    if (app.agents.contains(agent.name) &&
        !member(config.file.root["agents"], agent.name).contains("expose"))
      draft.inventory.undecided_agents.push_back(agent.name);
  }
  draft.warnings.insert(draft.warnings.begin(), warnings.begin(), warnings.end());
  return draft;
}

Status keepBase44Tables(const Path& deployment, const std::string& url) {
  const auto config = readConfig(deployment);
  if (!config || !hasBase44Folder(*config)) return {};
  ASSIGN_OR_RETURN(const Path folder, base44Folder(*config));
  ASSIGN_OR_RETURN(const Base44App app, readBase44App(deployment / folder));
  return extendTables(app, url.empty() ? config->surface.source : url, deployment);
}

}  // namespace postern
