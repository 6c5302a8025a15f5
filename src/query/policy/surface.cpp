#include "query/policy/surface.h"

namespace postern {

const Json& Policy::fieldRule(const std::string& field, const std::string& operation) const {
  static const Json none;
  const auto found = field_rules.find(field);
  return found != field_rules.end() && found->second.contains(operation)
             ? found->second.at(operation)
             : none;
}

Visibility Policy::visibilityOf(const std::string& field) const {
  return fields.contains(field) && fieldRule(field, "read").is_null() ? fields.at(field)
                                                                      : Visibility::Hide;
}

const Json& Policy::rowRule(const std::string& operation) const {
  static const Json none;
  const auto found = rows.find(operation);
  return found == rows.end() ? none : found->second;
}

bool Policy::limitsRows() const {
  const Json& rule = rowRule("read");
  return !rule.is_null() && rule != true && rule != Json::object();
}

bool Exposure::letsSet(const std::string& role, const Field& shown,
                       const std::string& operation) const {
  const bool is_stamped = inputs.contains(shown.name) && inputs.at(shown.name).isStamped();
  return (!shown.masked || shown.ruled) && !is_stamped &&
         policyFor(role).fieldRule(shown.name, operation) != false;
}

const Policy& Exposure::policyFor(const std::string& role) const {
  const auto found = roles.find(role);
  return found == roles.end() ? everyone : found->second;
}

bool Exposure::allows(std::string_view operation) const {
  return contains(everyone.operations, operation) ||
         std::ranges::any_of(
             roles, [&](const auto& role) { return contains(role.second.operations, operation); });
}

std::vector<const Json*> Exposure::rulesFor(const std::string& role) const {
  std::vector<const Json*> rules;
  const Policy& policy = policyFor(role);
  if (policy.operations.empty()) return rules;
  if (tenant.is_object()) rules.push_back(&tenant);
  for (const auto& [operation, rule] : policy.rows) rules.push_back(&rule);
  for (const auto& [field, by_operation] : policy.field_rules) {
    for (const auto& [operation, rule] : by_operation) rules.push_back(&rule);
  }
  for (const Check& check : checks) {
    if (!check.rule.is_null()) rules.push_back(&check.rule);
  }
  return rules;
}

bool Exposure::keepsRowsFrom(const Exposure& summary, const std::string& role) const {
  const Policy& policy = policyFor(role);
  return !policy.reads() || policy.limitsRows() ||
         (tenant.is_object() && !summary.tenant.is_object());
}

bool Exposure::isWritable() const {
  return everyone.writes() ||
         std::ranges::any_of(roles, [](const auto& role) { return role.second.writes(); });
}

std::vector<std::pair<std::string, const Policy*>> Exposure::policies() const {
  std::vector<std::pair<std::string, const Policy*>> all{{"", &everyone}};
  for (const auto& [role, policy] : roles) all.emplace_back(role, &policy);
  return all;
}

const Json* Surface::followedRules(const std::string& entity, const std::string& role) const {
  const auto found = followed_rules.find(entity);
  if (found == followed_rules.end()) return nullptr;
  return &found->second.at(found->second.contains(role) ? role : "");
}

Result<Filter> Surface::parseRule(const Json& rule, const std::string& entity,
                                  const std::string& role, const NameObserver& observer) const {
  const ReadRuleLookup lookup = [&](const Entity& parent) -> Result<Json> {
    if (const Json* rules = followedRules(parent.name, role)) return *rules;
    return fail(Code::InvalidConfig, "{} has no rule to follow.", parent.name);
  };
  return postern::parseRule(rule, *catalog.find(entity), catalog, observer, lookup);
}

std::set<std::string> rolesIn(const Declarations& declared) {
  std::set<std::string> roles{""};
  for (const auto& [name, exposure] : declared) {
    for (const auto& entry : exposure.roles) roles.insert(entry.first);
  }
  return roles;
}

std::string roleInWords(const std::string& role) {
  return role.empty() ? "everyone without a role of their own" : "role " + role;
}

std::set<std::string> Surface::rolesOfRules() const {
  std::set<std::string> roles = rolesIn(exposures);
  for (const auto& [name, by_role] : followed_rules) {
    for (const auto& entry : by_role) roles.insert(entry.first);
  }
  return roles;
}

std::string Surface::toolName(const std::string& operation, const std::string& entity) const {
  const std::string verb = operation == "read" ? "query" : operation;
  return tool_style == ToolStyle::Compact ? verb : verb + "_" + exposures.at(entity).slug;
}

bool Surface::hasWritingFunction() const {
  return std::ranges::any_of(functions, [](const AppFunction& one) { return !one.read_only; });
}

}  // namespace postern
