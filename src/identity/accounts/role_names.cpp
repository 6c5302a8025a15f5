#include "identity/accounts/role_names.h"

#include <cctype>
#include <set>

#include "query/filter/parser.h"
#include "query/policy/publication.h"

namespace postern {
namespace {

struct RoleSets {
  std::set<std::string> named{kDefaultRole};
  std::set<std::string> restricted;
};

// Collects the roles that each {"$user": {"role": ...}} tests. A role under a negation is kept from
// some rows, so it counts as restricted.
void collectTestedRoles(const Json& node, bool is_role_test, bool is_negated, RoleSets& roles) {
  if (node.is_string() && is_role_test && !userPathOf(node.get<std::string>())) {
    roles.named.insert(node.get<std::string>());
    if (is_negated) roles.restricted.insert(node.get<std::string>());
  }
  if (!node.is_structured()) return;
  for (const auto& item : node.items()) {
    const std::string& key = item.key();
    const bool negates = key == "$not" || key == "$nor" || key == "$ne" || key == "$nin";
    if (key == "$user") {
      collectTestedRoles(member(item.value(), "role"), true, is_negated, roles);
    } else if (key != "$exists") {
      collectTestedRoles(item.value(), is_role_test, is_negated != negates, roles);
    }
  }
}

// Returns whether a role may have less access than everyone else. Rules are not compared for
// strength: any different rule counts as less, unless it is `true`.
bool mayHaveLess(const Policy& role, const Policy& everyone) {
  if (everyone.operations.empty()) return false;
  const auto lacks_operation = [&](const std::string& operation) {
    return !contains(role.operations, operation);
  };
  const auto sees_less = [&](const auto& field) {
    return !role.fields.contains(field.first) || role.fields.at(field.first) < field.second;
  };
  const auto has_other_rule = [&](const auto& rule) {
    return rule.second != Json(true) &&
           (!everyone.rows.contains(rule.first) || everyone.rows.at(rule.first) != rule.second);
  };
  return std::ranges::any_of(everyone.operations, lacks_operation) ||
         std::ranges::any_of(everyone.fields, sees_less) ||
         std::ranges::any_of(role.rows, has_other_rule) ||
         (!role.field_rules.empty() && role.field_rules != everyone.field_rules);
}

// Returns whether `typed` is `name` with at most one letter added, lost, changed or swapped with
// the next, ignoring case and outer space. Short names and numbered ones, such as "tier1" and
// "tier2", are taken to differ on purpose.
bool isSpeltNearly(std::string_view typed, std::string_view name) {
  constexpr size_t kShortestMisspelt = 4;
  std::string one = foldCase(trim(typed));
  std::string other = foldCase(trim(name));
  if (one == other) return true;
  if (other.size() < kShortestMisspelt) return false;
  const auto [one_start, other_start] = std::ranges::mismatch(one, other);
  one.erase(one.begin(), one_start);
  other.erase(other.begin(), other_start);
  while (!one.empty() && !other.empty() && one.back() == other.back()) {
    one.pop_back();
    other.pop_back();
  }
  if (std::ranges::any_of(one + other, [](unsigned char c) { return std::isdigit(c) != 0; }))
    return false;
  return (one.size() <= 1 && other.size() <= 1) ||
         (one.size() == 2 && other == std::string{one[1], one[0]});
}

std::string firstSpeltNearly(std::string_view typed, const Strings& names) {
  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return isSpeltNearly(typed, name); });
  return found == names.end() ? "" : *found;
}

}  // namespace

RoleNames::RoleNames(const Publication& publication) {
  const Settings& settings = publication.settings();
  RoleSets roles;
  for (const Strings& names :
       {publication.roles(), settings.approvals.roles, settings.admin.roles,
        settings.admin.reserved_roles, settings.auth.provider.claims.role_order}) {
    roles.named.insert(names.begin(), names.end());
  }
  collectTestedRoles(encodeSurface(publication.surface()), false, false, roles);
  for (const auto& [name, exposure] : publication.surface().exposures) {
    for (const auto& [role, policy] : exposure.roles) {
      if (mayHaveLess(policy, exposure.everyone)) roles.restricted.insert(role);
    }
  }
  all_.assign(roles.named.begin(), roles.named.end());
  restricted_.assign(roles.restricted.begin(), roles.restricted.end());
}

Status RoleNames::checkGiven(const std::string& role, std::string_view remedy) const {
  if (knows(role)) return {};
  const std::string meant = firstSpeltNearly(role, all_);
  // If no role is restricted, a mistyped role can only get less than was intended.
  if (restricted_.empty() && (meant.empty() || meant == kDefaultRole)) return {};
  return fail(Code::InvalidArgument,
              "The config has no role {}, so it would get what everyone else does. {} {}",
              inQuotes(role), suggestion(meant.empty() ? role : meant, all_), remedy);
}

std::string RoleNames::restrictedRoleLike(std::string_view role) const {
  return contains(restricted_, role) ? std::string(role) : firstSpeltNearly(role, restricted_);
}

}  // namespace postern
