#include "config/checks/checks.h"

namespace postern {
namespace {

// Refuses the negation of a test that can miss what it looks for, since a miss would admit the row.
Status checkNegations(const Filter& rule, bool is_negated) {
  if (is_negated && rule.kind == Filter::Kind::Related && rule.target->meetsRls()) {
    return fail(
        Code::InvalidConfig,
        "This rule admits rows that have no such {0}, and row-level security may hide some {0} "
        "from it. Put the condition in a policy instead.",
        rule.target->name);
  }
  if (is_negated && rule.kind == Filter::Kind::Compare && rule.op != Filter::Op::Exists &&
      rule.op != Filter::Op::Contains && rule.field->isMatchedLoosely()) {
    return fail(Code::InvalidConfig,
                "{} is compared by its text, so a rule cannot safely negate that test.",
                rule.field->name);
  }
  for (const Filter& child : rule.children)
    RETURN_IF_ERROR(checkNegations(child, is_negated != (rule.kind == Filter::Kind::Not)));
  return {};
}

class RuleChecker {
 public:
  RuleChecker(const Catalog& source, const Declarations& declared, Surface& surface)
      : source_(source), declared_(declared), surface_(surface) {}

  void checkEntity(const ConfigNode& node, const Entity& entity, const std::string& role) {
    const Exposure& exposure = declared_.at(entity.name);
    const Policy& policy = exposure.policyFor(role);
    if (policy.operations.empty()) return;
    const ConfigNode own = node["roles"][role];
    if (exposure.tenant.is_object()) check(node["tenant"], exposure.tenant, entity, role);
    for (const auto& [operation, rule] : policy.rows)
      check((own["rows"][operation] ? own : node)["rows"][operation], rule, entity, role);
    for (const auto& [field, rules] : policy.field_rules) {
      for (const auto& [operation, rule] : rules)
        check((own["fields"][field] ? own : node)["fields"][field], rule, entity, role);
    }
    for (const ConfigNode& item : node["checks"].items()) {
      if (item["rule"]) check(item["rule"], item["rule"].json(), entity, role);
    }
  }

 private:
  void check(const ConfigNode& node, const Json& rule, const Entity& entity,
             const std::string& role) {
    const auto parsed = parseRule(rule, entity, source_, {},
                                  [&](const Entity& parent) { return follow(parent, role); });
    Status sound = parsed ? checkNegations(*parsed, false) : fail(parsed.error());
    if (sound) sound = checkBareRelations(*parsed, role);
    if (!sound) node.complain(sound.error().message, sound.error().detail);
  }

  static Json readRulesOf(const Exposure& exposure, const Policy& policy) {
    Json rules = Json::array();
    if (exposure.tenant.is_object()) rules.push_back(exposure.tenant);
    if (policy.rows.contains("read")) rules.push_back(policy.rows.at("read"));
    return rules;
  }

  Result<Json> follow(const Entity& parent, const std::string& role) {
    const Exposure& exposure = declared_.at(parent.name);
    std::map<std::string, Json>& by_role = surface_.followed_rules[parent.name];
    bool has_some_rule = false;
    for (const auto& [name, policy] : exposure.policies()) {
      Json rules = readRulesOf(exposure, *policy);
      has_some_rule |= !rules.empty();
      if (name.empty() || rules != by_role.at("")) by_role[name] = std::move(rules);
    }
    const Policy& policy = exposure.policyFor(role);
    Json rules = readRulesOf(exposure, policy);
    // Where only other roles have a rule, this one follows its own right to read every row.
    if (!rules.empty() || (has_some_rule && policy.reads()) ||
        (parent.meetsRls() && !parent.bypasses_rls))
      return rules;
    return fail(
        Code::InvalidConfig,
        R"($via follows the read rule of {0}, which has none{1}. Give {0} "rows": {{"read": ...}}; it may stay closed.)",
        parent.name, has_some_rule ? " for " + roleInWords(role) : "");
  }

  // Refuses {"orders": true}, which looks like "may read the order" but admits any row that has
  // one.
  Status checkBareRelations(const Filter& rule, const std::string& role) const {
    if (rule.kind == Filter::Kind::Not) return {};
    if (rule.kind == Filter::Kind::Related && !rule.is_via && rule.op != Filter::Op::Exists &&
        rule.children[0].isConstant(true) && isBehindRule(*rule.target, role, source_, declared_)) {
      return fail(
          Code::InvalidConfig,
          R"(This admits every row that has any {0}, whoever may read that. {1} mean it, write {{{2}: {{"$exists": true}}}}.)",
          rule.target->name,
          rule.relation->many
              ? "Say what that row must be; or, if you"
              : fmt::format(R"(To follow its rule, write {{"$via": {}}}; or, if you)",
                            inQuotes(rule.relation->name)),
          inQuotes(rule.relation->name));
    }
    for (const Filter& child : rule.children) RETURN_IF_ERROR(checkBareRelations(child, role));
    return {};
  }

  const Catalog& source_;
  const Declarations& declared_;
  Surface& surface_;
};

}  // namespace

void checkAndFollowRules(const ConfigNode& listed, const Catalog& source,
                         const Declarations& declared, Surface& surface) {
  RuleChecker checker(source, declared, surface);
  for (const std::string& role : rolesIn(declared)) {
    for (const auto& entry : surface.exposures)
      checker.checkEntity(listed[entry.first], *source.find(entry.first), role);
  }
}

}  // namespace postern
