#include "config/checks/checks.h"
#include "query/filter/rule.h"

namespace postern {
namespace {

// Collects the roles that a rule tests for, and the user's values that may stand for an account.
void noteRolesAndPaths(const Filter& rule, bool is_among_members, std::set<std::string>& roles,
                       std::set<std::string>& paths) {
  for (const Value& value : rule.values) {
    if (rule.kind == Filter::Kind::User && rule.subject == "role")
      roles.insert(std::get<std::string>(value));
  }
  for (const UserValue& value : rule.user_values) {
    if (is_among_members || value.path.starts_with("data.")) paths.insert(value.path);
  }
  for (const Filter& child : rule.children)
    noteRolesAndPaths(child, is_among_members || (rule.relation != nullptr && rule.relation->many),
                      roles, paths);
}

// Replaces each `$user` test with a constant. A test of the role is decided by `role`. Any other is
// decided in a row's favour if `helps`, and otherwise against it.
Filter withUserTestsDecided(Filter rule, const std::string& role, bool helps) {
  if (rule.kind == Filter::Kind::User) {
    const bool is_of_role =
        rule.subject == "role" && rule.op == Filter::Op::In && rule.user_values.empty();
    return Filter::constant(is_of_role ? contains(rule.values, Value(role)) : helps);
  }
  for (Filter& child : rule.children)
    child = withUserTestsDecided(std::move(child), role, helps != (rule.kind == Filter::Kind::Not));
  if (rule.kind == Filter::Kind::Not) return Filter::negation(std::move(rule.children[0]));
  if (rule.kind == Filter::Kind::All) return Filter::all(std::move(rule.children));
  return rule.kind == Filter::Kind::Any ? Filter::any(std::move(rule.children)) : rule;
}

}  // namespace

std::vector<WideRole> findWideRoles(const Surface& surface) {
  std::vector<WideRole> found;
  for (const auto& entry : surface.exposures) {
    // With a tenant rule, the tenant is the account, and that rule holds for every role.
    if (entry.second.tenant.is_object()) continue;
    const auto rule_for = [&](const std::string& role) {
      const Policy& policy = entry.second.policyFor(role);
      if (!policy.reads() || !policy.rows.contains("read")) return Filter::constant(policy.reads());
      return surface.parseRule(policy.rows.at("read"), entry.first, role)
          .value_or(Filter::constant(false));
    };
    std::set<std::string> roles = surface.rolesOfRules();
    std::set<std::string> paths;
    for (const std::string& role : surface.rolesOfRules())
      noteRolesAndPaths(rule_for(role), false, roles, paths);
    for (const std::string& path : paths) {
      const bool holds_for_some = std::ranges::any_of(roles, [&](const std::string& role) {
        const Filter rule = withUserTestsDecided(rule_for(role), role, false);
        return !rule.isConstant(false) && confinesTo(rule, path);
      });
      for (const std::string& role : roles) {
        // A role that reads only the person's own rows stays within their account.
        const Filter rule = withUserTestsDecided(rule_for(role), role, true);
        if (holds_for_some && !confinesTo(rule, path) && !confinesTo(rule, "id") &&
            !confinesTo(rule, "email"))
          found.push_back({entry.first, role, path});
      }
    }
  }
  return found;
}

}  // namespace postern
