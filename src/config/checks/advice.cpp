#include "config/checks/checks.h"
#include "query/catalog/sensitivity.h"

namespace postern {
namespace {

constexpr size_t kMostComfortableTools = 100;

bool readsEveryRowByDefault(const Exposure& exposure) {
  return exposure.everyone.reads() && !exposure.everyone.rows.contains("read") &&
         exposure.tenant.is_null();
}

// Whether the surface keeps this column, or any row of its entity, from some role.
bool restricts(const Surface& surface, const ColumnName& column) {
  const auto found = surface.exposures.find(column.entity);
  if (found == surface.exposures.end() || found->second.tenant.is_object()) return true;
  return std::ranges::any_of(found->second.policies(), [&](const auto& entry) {
    const Policy& policy = *entry.second;
    return !policy.reads() || policy.limitsRows() ||
           (!column.field.empty() && policy.visibilityOf(column.field) != Visibility::Show);
  });
}

}  // namespace

bool mayBypassRules(const Entity& view, const Surface& surface, const Catalog& source) {
  return std::ranges::any_of(possibleColumns(view.inputs.rows, source),
                             [&](const ColumnName& column) { return restricts(surface, column); });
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
    if (readsEveryRowByDefault(exposure) && !entity.meetsRls() && !exposure.bypass_rls)
      without_rls.push_back(name);
    if (entity.key.empty() && entity.row_id.empty() && entity.unique.empty()) {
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
  if (!without_rls.empty() && std::ranges::any_of(source.entities, [](const auto& entry) {
        return entry.second.meetsRls();
      })) {
    advice.push_back(
        fmt::format("These have neither row-level security nor a row rule, so everyone reads all "
                    "their rows: {}.",
                    join(without_rls, ", ")));
  }
  return advice;
}

}  // namespace postern
