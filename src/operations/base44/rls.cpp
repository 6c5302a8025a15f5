#include "config/config.h"
#include "operations/base44/translation.h"
#include "query/filter/parser.h"

namespace postern {
namespace {

bool isRoleTest(const Filter& test) {
  return test.kind == Filter::Kind::User && test.subject == "role" && test.op == Filter::Op::In &&
         test.user_values.empty();
}

std::optional<bool> truthOf(const Filter& rule, const std::string& role, bool is_negated) {
  using Kind = Filter::Kind;
  if (isRoleTest(rule)) {
    // A caller without a role passes no test, negated or not.
    if (role.empty() && is_negated) return {};
    return !role.empty() && contains(rule.values, Value(role));
  }
  if (rule.kind == Kind::Not) {
    const auto inner = truthOf(rule.children[0], role, !is_negated);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  if (rule.kind != Kind::All && rule.kind != Kind::Any) return {};
  const bool neutral = rule.kind == Kind::All;
  std::optional<bool> truth = neutral;
  for (const Filter& part : rule.children) {
    const auto part_truth = truthOf(part, role, is_negated);
    if (part_truth == !neutral) return part_truth;
    if (!part_truth) truth.reset();
  }
  return truth;
}

// Returns whether any schema inside this one has rules.
bool holdsRls(const Json& schema) {
  const auto is_ruled = [](const Json& part) { return part.contains("rls") || holdsRls(part); };
  if (!schema.is_structured()) return false;
  for (const auto& item : schema.items()) {
    const Json& inner = item.value();
    if (contains(Strings{"rls", "default", "const", "enum", "examples"}, item.key())) continue;
    if (item.key() == "properties" ? std::any_of(inner.begin(), inner.end(), is_ruled)
                                   : is_ruled(inner))
      return true;
  }
  return false;
}

class RlsReader {
 public:
  explicit RlsReader(const Entity& table) : table_(table) {}

  // Base44 does not say whether "write" or an operation's own rule wins, so both must hold.
  RulesByOperation read(const ConfigNode& node) {
    RulesByOperation rules;
    const bool is_open = !node || node.json().is_null();
    if (!is_open) node.allowKeys({"read", "create", "update", "delete", "write"});
    const Json write = checked(node["write"]);
    for (const std::string& operation : allOperations())
      rules[operation] =
          bothRules(checked(node[operation]), operation == "read" ? Json(true) : write);
    return rules;
  }

  Strings roles;

 private:
  Json checked(const ConfigNode& node) {
    if (!node || node.json().is_null() || node.json() == Json("")) return true;
    Json rule = translated(node);
    const auto parsed = parseRule(rule, table_, Catalog());
    if (!parsed) return refuse(node, parsed.error().message);
    noteRoles(*parsed);
    return rule;
  }

  static Json refuse(const ConfigNode& node, std::string_view why) {
    node.complain(fmt::format("Postern cannot express this rule, and will not drop it. {}", why));
    return false;
  }

  void noteRoles(const Filter& rule) {
    for (const Filter& part : rule.children) noteRoles(part);
    for (const Value& value : rule.values) {
      const auto* role = std::get_if<std::string>(&value);
      if (isRoleTest(rule) && role != nullptr && !trim(*role).empty() && !contains(roles, *role))
        roles.push_back(*role);
    }
  }

  Json translated(const ConfigNode& node) const {
    if (node.json().is_boolean()) return node.json();
    if (!node.json().is_object()) return refuse(node, "A rule is true, false or an object.");
    Json rule = true;
    for (const ConfigNode& term : node.members()) rule = bothRules(rule, translatedTerm(term));
    return rule;
  }

  Json translatedTerm(const ConfigNode& term) const {
    const std::string& key = term.key();
    if (key == "user_condition") return {{"$user", term.json()}};
    if (key == "$and" || key == "$or" || key == "$nor") {
      Json parts = Json::array();
      for (const ConfigNode& part : term.items()) parts.push_back(translated(part));
      return {{key, std::move(parts)}};
    }
    if (key == "app_id")
      return refuse(term, "The records are in no Base44 app, so they have no app_id.");
    const bool is_built_in =
        findNamed(builtInFields(), key) != nullptr || findNamed(ruleOnlyFields(), key) != nullptr ||
        (table_.name == "User" && (key == "email" || key == "role" || key == "full_name"));
    if (!is_built_in && (!key.starts_with("data.") || key.starts_with("data.$")))
      return refuse(
          term,
          fmt::format(R"({} is no built-in field. A field of the entity is written "data.NAME".)",
                      inQuotes(key)));
    Json rule{{is_built_in ? key : key.substr(key.find('.') + 1), term.json()}};
    const auto parsed = parseRule(rule, table_, Catalog());
    return parsed ? rule : refuse(term, parsed.error().message);
  }

  const Entity& table_;
};

}  // namespace

Json bothRules(const Json& first, const Json& second) {
  if (first == true || second == false || first == second) return second;
  if (second == true || first == false) return first;
  const auto is_shared = [&](const auto& item) { return second.contains(item.key()); };
  if (!first.is_object() || !second.is_object() ||
      std::any_of(first.items().begin(), first.items().end(), is_shared))
    return {{"$and", Json::array({first, second})}};
  Json both = first;
  both.update(second);
  return both;
}

std::optional<bool> truthFor(const Json& rule, const Entity& table, const std::string& role) {
  const auto parsed = parseRule(rule, table, Catalog());
  return parsed ? truthOf(*parsed, role, false) : std::nullopt;
}

Result<Base44Rules> translateRls(const Base44Entity& entity) {
  ConfigProblems problems(entity.file);
  const ConfigNode root(entity.file, problems);
  RlsReader reader(entity.table);
  Base44Rules rules{reader.read(root["rls"])};
  for (const ConfigNode& property : root["properties"].members()) {
    if (holdsRls(property.json()))
      property.complain(
          "Postern cannot express a rule on a part of a field, and will not drop it. Put it on the "
          "field.");
    const RulesByOperation& own = rules.fields[property.key()] = reader.read(property["rls"]);
    // Deleting a row deletes its fields, so their delete rules apply to the row.
    if (property["rls"]["delete"])
      rules.rows["delete"] = bothRules(rules.rows["delete"], own.at("delete"));
  }
  rules.roles = std::move(reader.roles);
  RETURN_IF_ERROR(problems.status());
  return rules;
}

}  // namespace postern
