#include "surface/diff.h"

#include <set>

#include "postgres/url.h"
#include "surface/tool_facts.h"

namespace postern {
namespace {

// Statements about a surface, by subject. A diff is the subjects whose statements differ.
using Facts = std::map<std::string, std::string>;

Facts policyFacts(const Entity& entity, const Policy& policy) {
  Facts facts{{"operations", policy.operations.empty() ? "none" : join(policy.operations, ", ")}};
  for (const Field& field : entity.fields) {
    const auto visibility = policy.fields.find(field.name);
    if (visibility == policy.fields.end()) continue;
    facts["field " + field.name] = visibility->second == Visibility::Show ? "show" : "mask";
  }
  for (const auto& [operation, rule] : policy.rows) facts["rows to " + operation] = toJson(rule);
  for (const auto& [field, rules] : policy.field_rules) {
    for (const auto& [operation, rule] : rules)
      facts[fmt::format("rows to {} {} in", operation, field)] = toJson(rule);
  }
  return facts;
}

// A role is described by how it departs from everyone else.
void addRoleFacts(Facts& facts, const std::string& role, Facts own, const Facts& everyone) {
  if (own.at("operations") != "none") {
    for (const auto& [subject, statement] : everyone) {
      if (subject.starts_with("field ")) own.emplace(subject, "hide");
      if (subject.starts_with("rows to ")) own.emplace(subject, "true");
    }
  }
  if (own == everyone) facts["role " + role] = "as everyone else";
  for (const auto& [subject, statement] : own) {
    if (everyone.contains(subject) && everyone.at(subject) == statement) continue;
    facts[fmt::format("role {}: {}", role, subject)] = statement;
  }
}

Facts accessFacts(const Surface& surface, const std::string& name) {
  if (!surface.exposures.contains(name)) return {};
  const Entity& entity = *surface.catalog.find(name);
  const Exposure& exposure = surface.exposures.at(name);
  const Facts everyone = policyFacts(entity, exposure.everyone);
  Facts facts = everyone;
  for (const auto& [role, policy] : exposure.roles)
    addRoleFacts(facts, role, policyFacts(entity, policy), everyone);
  if (!exposure.data_class.empty()) facts["class"] = exposure.data_class;
  if (!exposure.tenant.is_null()) facts["tenant"] = toJson(exposure.tenant);
  for (size_t i = 0; i < exposure.checks.size(); ++i) {
    const Check& check = exposure.checks[i];
    facts[fmt::format("check {}", i + 1)] = fmt::format(
        "{} {} on {}{}{}: {}", check.code, toJson(check.rule), join(check.operations, ", "),
        check.after ? "" : ", before", check.before ? "" : ", after", toJson(check.message));
  }
  if (exposure.blind_create) facts["blind_create"] = "allowed";
  for (const auto& [field, input] : exposure.inputs) {
    Strings words;
    if (input.required) words.emplace_back("required");
    if (!input.fallback.is_null()) words.push_back("default " + toJson(input.fallback));
    if (!input.on_create.empty()) words.push_back(input.on_create + " on create");
    if (!input.on_update.empty()) words.push_back(input.on_update + " on update");
    if (!input.schema.is_null()) words.push_back(toJson(input.schema));
    facts["input to " + field] = join(words, ", ");
  }
  if (!exposure.how_to_fill.empty()) facts["how to fill"] = toJson(exposure.how_to_fill);
  for (const auto& [summed, fields] : exposure.summarizes)
    facts["summarizes " + summed] = toJson(fields);
  if (exposure.bypass_rls) facts["bypass_rls"] = "accepted";
  if (exposure.daily_ceiling > 0) facts["daily ceiling"] = std::to_string(exposure.daily_ceiling);
  for (const auto& [operation, mode] : exposure.writes) facts["way to " + operation] = mode;
  return facts;
}

Facts schemaFacts(const Entity& entity) {
  Facts facts{{"kind", entity.is_view          ? "view"
                       : entity.row_id.empty() ? "table without row numbers"
                                               : "table"},
              {"key", join(entity.key, ", ") + (entity.key_is_certain ? "" : " (not enforced)")},
              {"order of fields", join(entity.fieldNames(), ", ")}};
  for (const Safeguard& safeguard : entity.safeguards)
    facts["row-level security of " + safeguard.name] =
        safeguard.state + (safeguard.inputs.empty() ? "" : ", " + safeguard.inputs);
  if (!entity.description.empty()) facts["note"] = toJson(entity.description);
  for (const Field& field : entity.fields) {
    facts["type of " + field.name] = fmt::format(
        "{}{}{}{}", typeName(field.type), field.choices.empty() ? "" : " " + toJson(field.choices),
        field.scale < 0 ? "" : fmt::format(", {} places", field.scale),
        field.nullable ? "" : ", required");
    if (!field.description.empty()) facts["note on " + field.name] = toJson(field.description);
  }
  for (const Relation& relation : entity.relations) {
    facts["relation " + relation.name] =
        fmt::format("{} {} on {} = {}", relation.many ? "many" : "one", relation.target,
                    join(relation.local, ", "), join(relation.remote, ", "));
  }
  return facts;
}

Facts generalFacts(const Surface& surface, const Settings& settings) {
  Facts facts{{"source", withoutPassword(surface.source)},
              {"database role", surface.catalog.role},
              {"description", toJson(surface.description)},
              {"scope_prefix", surface.scope_prefix},
              {"tool_style", surface.tool_style == ToolStyle::Compact ? "compact" : "per_entity"}};
  facts["generated_tools"] = toJson(surface.generated_tools);
  for (const auto& [name, corpus] : surface.corpora)
    facts["corpus " + name] = withoutPassword(corpus.source);
  facts.merge(airtableFacts(surface.airtable));
  const Json encoded = encodeSettings(settings);
  for (const auto& [key, value] : encoded.items()) {
    if (!value.is_object()) {
      facts[key] = toJson(value);
      continue;
    }
    for (const auto& inner : value.items()) facts[key + "." + inner.key()] = toJson(inner.value());
  }
  return facts;
}

void compareFacts(const std::string& entity, const Facts& before, const Facts& after,
                  std::vector<Change>& changes) {
  std::map<std::string, Change> paired;
  for (const auto& [subject, statement] : before) paired[subject].before = statement;
  for (const auto& [subject, statement] : after) paired[subject].after = statement;
  for (auto& [subject, change] : paired) {
    if (change.before != change.after)
      changes.push_back({entity, subject, change.before, change.after});
  }
}

// A whole entity that comes or goes gets one line for its fields.
Facts summarized(Facts facts, const Surface& surface, const std::string& name) {
  if (facts.empty()) return facts;
  Strings fields;
  for (const Field& field : surface.catalog.find(name)->fields) {
    if (const auto fact = facts.extract("field " + field.name)) {
      fields.push_back(fact.mapped() == "mask" ? field.name + " (masked)" : field.name);
    }
  }
  std::erase_if(facts, [](const auto& fact) { return fact.first.starts_with("input to "); });
  if (!fields.empty()) facts["fields"] = join(fields, ", ");
  return facts;
}

void compareEntity(const Surface& before, const Surface& after, const std::string& name,
                   std::vector<Change>& changes) {
  const Facts old_access = accessFacts(before, name);
  const Facts new_access = accessFacts(after, name);
  if (old_access.empty() != new_access.empty()) {
    return compareFacts(name, summarized(old_access, before, name),
                        summarized(new_access, after, name), changes);
  }
  compareFacts(name, old_access, new_access, changes);
  const Entity* old_entity = before.catalog.find(name);
  const Entity* new_entity = after.catalog.find(name);
  if (old_entity == nullptr || new_entity == nullptr) return;
  Facts old_schema = schemaFacts(*old_entity);
  Facts new_schema = schemaFacts(*new_entity);
  // A field that comes or goes has been reported already; leave out what merely follows from that.
  if (old_entity->fieldNames() != new_entity->fieldNames() && old_access != new_access) {
    const auto follows = [](const Facts& other) {
      return [&other](const auto& fact) {
        return fact.first == "order of fields" ||
               (fact.first.starts_with("type of ") && !other.contains(fact.first));
      };
    };
    std::erase_if(old_schema, follows(new_schema));
    std::erase_if(new_schema, follows(old_schema));
  }
  compareFacts(name, old_schema, new_schema, changes);
}

void compareNamedTools(const Surface& before, const Surface& after, std::vector<Change>& changes) {
  std::map<std::string, std::pair<const NamedTool*, const NamedTool*>> paired;
  for (const NamedTool& tool : before.named_tools) paired[tool.name].first = &tool;
  for (const NamedTool& tool : after.named_tools) paired[tool.name].second = &tool;
  const size_t first = changes.size();
  for (const auto& [name, pair] : paired) {
    const auto [was, is] = pair;
    if (is == nullptr) continue;
    compareFacts("tool " + name, was == nullptr ? Facts() : toolFacts(*was, false),
                 toolFacts(*is, was == nullptr), changes);
  }
  for (Change& change : std::span(changes).subspan(first))
    keepDifference(change.before, change.after);
}

Strings missingFrom(const Strings& others, Strings names) {
  const std::set<std::string> known(others.begin(), others.end());
  std::erase_if(names, [&](const std::string& name) { return known.contains(name); });
  return names;
}

}  // namespace

std::vector<Change> diffSurface(const Publication* live, const Draft& draft) {
  const Surface nothing;
  const Surface& before = live != nullptr ? live->surface() : nothing;
  const Surface& after = draft.surface;
  std::vector<Change> changes;
  compareFacts("", generalFacts(before, live != nullptr ? live->settings() : Settings()),
               generalFacts(after, draft.settings), changes);
  compareFacts("", {{"tools", join(missingFrom(after.tools, before.tools), ", ")}}, {}, changes);
  compareFacts("", {}, {{"tools", join(missingFrom(before.tools, after.tools), ", ")}}, changes);

  std::set<std::string> names;
  for (const Surface* surface : {&before, &after}) {
    for (const auto& [name, entity] : surface->catalog.entities) names.insert(name);
  }
  for (const std::string& name : names) compareEntity(before, after, name, changes);
  compareNamedTools(before, after, changes);
  if (before.source != after.source &&
      withoutPassword(before.source) == withoutPassword(after.source))
    changes.push_back({"", "source", "its password", "another"});
  if (changes.empty() && before != after)
    changes.push_back({"", "schema", "as published", "changed in detail"});
  return changes;
}

}  // namespace postern
