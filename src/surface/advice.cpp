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

bool holdsAnythingBack(const Surface& surface) {
  return std::any_of(surface.exposures.begin(), surface.exposures.end(), [](const auto& entry) {
    const auto& fields = entry.second.everyone.fields;
    return limitsRows(entry.second) ||
           std::any_of(fields.begin(), fields.end(),
                       [](const auto& field) { return field.second == Visibility::Mask; });
  });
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

Strings adviseOn(const Surface& surface) {
  Strings advice;
  if (surface.exposures.empty()) {
    advice.emplace_back(R"(Every entity is closed. Open one with "operations": ["read"].)");
  }
  if (surface.tools.size() > kMostComfortableTools) {
    advice.push_back(fmt::format(
        R"({} tools are more than some assistants accept. "tool_style": "compact" serves the same data with three.)",
        surface.tools.size()));
  }
  const bool holds_back = holdsAnythingBack(surface);
  Strings writable;
  for (const auto& [name, exposure] : surface.exposures) {
    const Entity& entity = *surface.catalog.find(name);
    if (readsEveryRow(exposure)) adviseOnParents(surface, entity, advice);
    if (entity.is_view && holds_back && readsEveryRow(exposure)) {
      advice.push_back(
          fmt::format("{} is a view: the rules and masks of the tables behind it do not apply. "
                      "Give it its own.",
                      name));
    }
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
    if (exposure.isWritable()) writable.push_back(name);
  }
  if (!writable.empty()) {
    advice.push_back(
        fmt::format("This version has no write tools. The write operations of {} are recorded, and "
                    "only reads are served.",
                    join(writable, ", ")));
  }
  return advice;
}

}  // namespace postern
