#include "surface/advice.h"

#include "catalog/sensitivity.h"

namespace postern {
namespace {

constexpr size_t kMostComfortableTools = 100;

bool limitsRows(const Exposure& exposure) {
  return exposure.tenant.is_object() || exposure.everyone.rows.contains("read");
}

bool readsEveryRow(const Exposure& exposure) {
  return exposure.everyone.reads() && !limitsRows(exposure) && exposure.tenant.is_null();
}

// Whether the surface keeps any of these fields, or any rows, from some role.
bool holdsBack(const Surface& surface, const std::string& entity, const Strings& fields) {
  const auto found = surface.exposures.find(entity);
  if (found == surface.exposures.end() || found->second.tenant.is_object()) return true;
  for (const auto& [role, policy] : found->second.policies()) {
    if (!policy->reads() || policy->rows.contains("read")) return true;
    for (const std::string& field : fields) {
      const auto shown = policy->fields.find(field);
      if (!field.empty() && (shown == policy->fields.end() || shown->second != Visibility::Show))
        return true;
    }
  }
  return false;
}

void adviseOnView(const Surface& surface, const Entity& view, Strings& advice) {
  Strings bypassed;
  for (const auto& [entity, fields] : view.reads) {
    if (holdsBack(surface, entity, fields)) bypassed.push_back(entity);
  }
  if (bypassed.empty() && !view.reads.empty()) return;
  advice.push_back(
      fmt::format("{} takes its rows from {}, whose rules, masks and hidden fields do not apply to "
                  "it. Check what it shows.",
                  view.name, bypassed.empty() ? "elsewhere" : join(bypassed, ", ")));
}

void adviseOnParents(const Surface& surface, const Entity& entity, Strings& advice) {
  for (const Relation& relation : entity.relations) {
    const auto parent = surface.exposures.find(relation.target);
    if (relation.origin != Relation::Origin::OwnKey || parent == surface.exposures.end() ||
        !limitsRows(parent->second)) {
      continue;
    }
    advice.push_back(fmt::format(
        R"({0} has a row rule and {1}, which points to it, has none, so all of {1} can be read. To follow it, add "rows": {{"read": {{{2}: {{...}}}}}}.)",
        relation.target, entity.name, inQuotes(relation.name)));
  }
}

}  // namespace

bool getsRoundRules(const Entity& view, const Surface& surface, const Catalog& source) {
  if (!view.reads.empty()) {
    return std::any_of(view.reads.begin(), view.reads.end(), [&](const auto& read) {
      return holdsBack(surface, read.first, read.second);
    });
  }
  return std::any_of(source.entities.begin(), source.entities.end(), [&](const auto& entry) {
    return !entry.second.is_view && holdsBack(surface, entry.first, entry.second.fieldNames());
  });
}

Strings adviseOn(const Surface& surface, const Catalog& source) {
  Strings advice;
  if (surface.exposures.empty()) {
    advice.emplace_back(R"(Every entity is closed. Open one with "operations": ["read"].)");
  }
  if (surface.tools.size() > kMostComfortableTools) {
    advice.push_back(fmt::format(
        R"({} tools are more than some assistants accept. "tool_style": "compact" serves the same data with a handful.)",
        surface.tools.size()));
  }
  Strings without_rls;
  for (const auto& [name, exposure] : surface.exposures) {
    const Entity& entity = *surface.catalog.find(name);
    if (readsEveryRow(exposure) && !entity.meetsRls()) {
      adviseOnParents(surface, entity, advice);
      if (!exposure.bypass_rls) without_rls.push_back(name);
    }
    if (entity.is_view) adviseOnView(surface, *source.find(name), advice);
    if (entity.key.empty()) {
      advice.push_back(
          fmt::format(R"({} has no key, so it cannot be paged. Add "key": ["FIELD"].)", name));
    }
    for (const auto& [field, visibility] : exposure.everyone.fields) {
      if (visibility == Visibility::Show && looksLikeCredential(*entity.field(field))) {
        advice.push_back(fmt::format(
            R"({}.{} looks like a credential and is shown. Set it to "hide".)", name, field));
      }
    }
  }
  if (!without_rls.empty() &&
      std::any_of(source.entities.begin(), source.entities.end(),
                  [](const auto& entry) { return entry.second.meetsRls(); })) {
    advice.push_back(
        fmt::format("These have neither row-level security nor a row rule, so everyone reads all "
                    "their rows: {}.",
                    join(without_rls, ", ")));
  }
  return advice;
}

}  // namespace postern
