#include "config/compiler.h"

#include <set>

#include "base/crypto.h"
#include "config/checks/checks.h"
#include "config/entity_config.h"
#include "config/tools/tool_config.h"
#include "query/catalog/sensitivity.h"
#include "query/catalog/stored_zones.h"

namespace postern {
namespace {

// Tool names have at most 48 characters, and "create_" takes 7.
constexpr size_t kLongestSlug = 41;

void assignSlugs(std::map<std::string, Exposure>& exposures) {
  std::map<std::string, int> uses;
  for (auto& [name, exposure] : exposures) ++uses[exposure.slug = snakeCase(name)];
  std::set<std::string> taken;
  for (auto& [name, exposure] : exposures) {
    std::string& slug = exposure.slug;
    if (!slug.empty() && slug.size() <= kLongestSlug && uses[slug] == 1) continue;
    // The suffix comes from the name alone, so it stays the same when other entities come or go.
    const std::string stem = slug.empty() ? "entity" : slug.substr(0, kLongestSlug - 7);
    std::string digest = name;
    do {
      digest = sha256(digest);
      slug = stem + "_" + hex(digest).substr(0, 6);
    } while (uses.contains(slug) || !taken.insert(slug).second);
  }
}

Strings toolNames(const Surface& surface) {
  Strings names;
  if (surface.generated_tools) names.emplace_back("describe");
  if (surface.generated_tools && !surface.exposures.empty()) names.emplace_back("aggregate");
  std::set<std::string> seen;
  bool is_writable = false;
  for (const auto& [name, exposure] : surface.exposures) {
    is_writable |= exposure.isWritable();
    for (const std::string& operation : allOperations()) {
      if (operation == "read" && !surface.generated_tools) continue;
      std::string tool = surface.toolName(operation, name);
      if (exposure.allows(operation) && seen.insert(tool).second) names.push_back(std::move(tool));
    }
  }
  if (is_writable) names.insert(names.end(), {"list_proposals", "withdraw_proposal"});
  return names;
}

// Whether the source advises against an entity that the config would expose. That is a mistake, or
// only a warning if a default would have exposed it and leaving it out is no surprise.
bool isObstructed(const ConfigNode& node, const Entity& entity, const Exposure& exposure,
                  Strings& warnings) {
  if (entity.obstacle.empty() || (entity.bypasses_rls && exposure.bypass_rls)) return false;
  if (!exposure.isReadable() && !exposure.isWritable()) return false;
  std::string words = entity.obstacle;
  if (entity.bypasses_rls)
    words +=
        fmt::format(R"( To show all its rows anyway, give {} "bypass_rls": true.)", entity.name);
  if (node["operations"] || node["roles"] || (entity.bypasses_rls && !entity.is_view)) {
    node.complain(words);
  } else {
    warnings.push_back(fmt::format("{} is withheld. {}", entity.name, words));
  }
  return true;
}

// An entity counts as decided if it has operations of its own, a class that forbids exposure, or
// roles to which no default adds.
Inventory::Item inventoryItem(const ConfigNode& node, const Entity& entity,
                              const Exposure& exposure, bool is_held) {
  Inventory::Item item{entity.fieldNames(), node ? fieldsNamedIn(node.json()) : Strings()};
  item.decided = node["operations"] || exposure.data_class == "credential" ||
                 exposure.data_class == "internal" ||
                 (node["roles"] && exposure.everyone.operations.empty());
  item.held = is_held && !item.decided;
  return item;
}

// Closes each view that only a default opens and that could bypass other entities' rules. Closing
// one may close a view over it.
void withholdUndecidedViews(const ConfigNode& listed, const Catalog& source, Draft& draft) {
  auto& exposures = draft.surface.exposures;
  const auto must_wait = [&](const auto& entry) {
    const Entity& entity = *source.find(entry.first);
    return entity.is_view && !listed[entry.first]["operations"] &&
           !entry.second.everyone.operations.empty() &&
           mayBypassRules(entity, draft.surface, source);
  };
  while (true) {
    const auto view = std::ranges::find_if(exposures, must_wait);
    if (view == exposures.end()) return;
    const auto& [name, exposure] = *view;
    draft.warnings.push_back(fmt::format(
        R"({} stays closed until it has "operations" of its own. It may show rows or fields that the tables behind it hold back.)",
        name));
    draft.inventory.entities.at(name).held = true;
    if (!exposure.data_class.empty())
      draft.settings.governance.closed_classes[name] = exposure.data_class;
    exposures.erase(view);
  }
}

// Clears the policies of roles that have no operation, which a surface does not hold.
Exposure withoutClosedPolicies(Exposure exposure) {
  const auto clear = [](Policy& policy) {
    if (policy.operations.empty()) policy = {};
  };
  clear(exposure.everyone);
  for (auto& role : exposure.roles) clear(role.second);
  return exposure;
}

}  // namespace

std::string closedUntilDecided(const Entity& entity) {
  return fmt::format(R"({} stays closed until it has "operations" of its own. {})", entity.name,
                     reasonToDecideByName(entity));
}

Result<Draft> compileSurface(const Config& config, Catalog&& source) {
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  const ConfigNode listed = root["entities"];
  for (const ConfigNode& node : listed.members()) {
    if (source.find(node.key()) == nullptr)
      node.complain(unknownEntity(source, node.key()).value().message);
  }
  assignStoredZones(source, config.stored_time_zone, config.settings.time_zone);
  for (auto& [name, entity] : source.entities) applyNotesAndKey(listed[name], entity);
  for (auto& [name, entity] : source.entities) applyRelations(listed[name], entity, source);

  for (const std::string& schema : config.schema_choice.schemas) {
    if (std::ranges::none_of(source.entities,
                             [&](const auto& entry) { return entry.second.schema == schema; })) {
      root["postgres"]["schemas"].complain(
          fmt::format("The source has no table in a schema {}.", inQuotes(schema)));
    }
  }

  Draft draft{config.settings, config.surface};
  Declarations declared;
  auto& classes = draft.settings.governance.closed_classes;
  for (const auto& [name, entity] : source.entities) {
    const ConfigNode node = listed[name];
    const bool needs_decision = !node["operations"] && !config.default_operations.empty() &&
                                !reasonToDecideByName(entity).empty();
    if (needs_decision) draft.warnings.push_back(closedUntilDecided(entity));
    const Exposure& exposure = declared[name] =
        readExposure(node, entity, source, needs_decision ? Strings() : config.default_operations);
    draft.inventory.entities[name] = inventoryItem(node, entity, exposure, needs_decision);
    if (!exposure.data_class.empty()) classes[name] = exposure.data_class;
    if (isObstructed(node, entity, exposure, draft.warnings)) continue;
    if (exposure.isReadable() || exposure.isWritable()) {
      classes.erase(name);
      draft.surface.exposures[name] = withoutClosedPolicies(exposure);
    } else if (!node["operations"] && (node["fields"] || node["rows"])) {
      draft.warnings.push_back(
          fmt::format(R"({} stays closed. To open it, add "operations": ["read"].)", name));
    }
  }
  RETURN_IF_ERROR(problems.status());

  withholdUndecidedViews(listed, source, draft);
  limitDerivedFields(listed, source, declared, draft);
  checkAndFollowRules(listed, source, declared, draft.surface);
  for (const Omission& omission : findOmissions(source, declared, draft.surface))
    listed[omission.entity].complain(omission.message);
  RETURN_IF_ERROR(problems.status());

  assignSlugs(draft.surface.exposures);
  draft.surface.tools = toolNames(draft.surface);
  draft.surface.catalog = pruneCatalog(source, draft.surface);
  readNamedTools(root, config.folder, draft.surface);
  readAppTools(root, config.folder, draft);
  RETURN_IF_ERROR(problems.status());
  for (std::string& warning : adviseOn(draft.surface, source))
    draft.warnings.push_back(std::move(warning));
  return draft;
}

}  // namespace postern
