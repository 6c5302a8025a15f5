#include <set>

#include "config/diff/facts.h"
#include "query/filter/parser.h"

namespace postern {
namespace {

constexpr std::string_view kFieldSubject = "field ";
constexpr std::string_view kRuleSubject = "rows to ";
constexpr std::string_view kTiedSubject = "only the caller's value on ";

std::string fieldRuleSubject(const std::string& operation, const std::string& field) {
  return fmt::format("{}{} {} in", kRuleSubject, operation, field);
}

DiffFacts policyFacts(const Policy& policy) {
  DiffFacts facts{
      {"operations", policy.operations.empty() ? "none" : join(policy.operations, ", ")}};
  for (const auto& [field, visibility] : policy.fields)
    facts[std::string(kFieldSubject) + field] = visibility == Visibility::Show ? "show" : "mask";
  for (const auto& [operation, rule] : policy.rows)
    facts[std::string(kRuleSubject) + operation] = toJson(rule);
  for (const auto& [field, rules] : policy.field_rules) {
    for (const auto& [operation, rule] : rules)
      facts[fieldRuleSubject(operation, field)] = toJson(rule);
  }
  for (const auto& [operation, fields] : policy.tied_fields)
    facts[std::string(kTiedSubject) + operation] = join(fields, ", ");
  return facts;
}

DiffFacts exposureFacts(const Exposure& exposure) {
  DiffFacts facts;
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
  for (const auto& [operation, handler] : exposure.handlers)
    facts["handler to " + operation] = handler;
  return facts;
}

DiffFacts schemaFacts(const Entity& entity) {
  DiffFacts facts{
      {"kind", entity.is_view          ? "view"
               : entity.row_id.empty() ? "table without row numbers"
                                       : "table"},
      {"key", join(entity.key, ", ") + (entity.key_is_certain ? "" : " (not enforced)")}};
  for (const Safeguard& safeguard : entity.safeguards)
    facts["row-level security of " + safeguard.name] =
        std::string(safeguard.stateName()) +
        (safeguard.inputs.empty() ? "" : ", " + safeguard.inputs);
  for (const Strings& names : entity.unique) facts["unique " + join(names, ", ")] = "yes";
  if (!entity.description.empty()) facts["note"] = toJson(entity.description);
  for (const Field& field : entity.fields) {
    facts["type of " + field.name] = fmt::format(
        "{}{}{}{}", typeName(field.type), field.choices.empty() ? "" : " " + toJson(field.choices),
        field.scale < 0 ? "" : fmt::format(", {} places", field.scale),
        field.nullable ? "" : ", required");
    if (field.stored_zone != TimeZone()) {
      facts[field.type == Type::DateTime ? "stored zone of " + field.name
                                         : "stored zone of times in text and numbers"] =
          field.stored_zone.name();
    }
    if (!field.description.empty()) facts["note on " + field.name] = toJson(field.description);
  }
  for (const Relation& relation : entity.relations) {
    facts["relation " + relation.name] =
        fmt::format("{} {} on {} = {}", relation.many ? "many" : "one", relation.target,
                    join(relation.local, ", "), join(relation.remote, ", "));
  }
  return facts;
}

// One entity, before a change or after it.
struct EntitySide {
  EntitySide(const Surface& of, const std::string& name)
      : surface(of),
        catalog(surface.catalog),
        entity(catalog.find(name)),
        is_exposed(surface.exposures.contains(name)),
        exposure(is_exposed ? surface.exposures.at(name) : Exposure()) {}

  // Parses a rule, in which null admits every row. Rules that `$via` follows are compared
  // separately.
  Result<Filter> parsed(const Json& rule) const {
    return rule.is_null() ? Result<Filter>(Filter::constant(true))
                          : parseRule(rule, *entity, catalog, {}, noReadRules);
  }

  bool reveals(const std::string& field) const {
    return std::ranges::any_of(exposure.policies(),
                               [&](const auto& one) { return one.second->fields.contains(field); });
  }

  // Describes a role's policy. It lists a field or rule that everyone else has and the role lacks.
  DiffFacts factsOf(const std::string& role) const {
    if (!is_exposed) return {};
    const Policy& policy = exposure.policyFor(role);
    DiffFacts facts = policyFacts(policy);
    if (policy.operations.empty()) return facts;
    for (const auto& fact : policyFacts(exposure.everyone)) {
      if (!fact.first.starts_with(kTiedSubject))
        facts.emplace(fact.first, fact.first.starts_with(kFieldSubject) ? "hide" : "true");
    }
    return facts;
  }

  // Shortens the lines of an entity that is added or removed: one for its fields, and none for the
  // rules of operations that it lacks.
  DiffFacts summarized(DiffFacts facts) const {
    if (!is_exposed) return facts;
    Strings fields;
    for (const Field& field : entity->fields) {
      const auto fact = facts.extract(std::string(kFieldSubject) + field.name);
      if (fact && fact.mapped() != "hide")
        fields.push_back(field.name + (fact.mapped() == "mask" ? " (masked)" : ""));
    }
    if (!fields.empty()) facts["fields"] = join(fields, ", ");
    for (const std::string& operation : allOperations()) {
      if (facts.contains("operations") &&
          facts.at("operations").find(operation) == std::string::npos)
        facts.erase(std::string(kRuleSubject) + operation);
    }
    std::erase_if(facts, [](const auto& fact) {
      // Most of these only say that Postern sets the field.
      return fact.first.starts_with("input to ") ||
             (fact.first.ends_with(" in") && fact.second == "false" &&
              !fact.first.starts_with("rows to read"));
    });
    return facts;
  }

  const Surface& surface;
  const Catalog& catalog;
  const Entity* entity;
  bool is_exposed;
  Exposure exposure;
};

bool negatesVia(const Filter& rule, bool is_negated) {
  return (rule.is_via && is_negated) ||
         std::ranges::any_of(rule.children, [&](const Filter& child) {
           return negatesVia(child, is_negated || rule.kind == Filter::Kind::Not);
         });
}

// Whether some rule negates a `$via`. Narrowing a parent's rule could then admit more rows.
bool negatesVia(const Surface& surface) {
  bool found = false;
  for (const std::string& role : surface.rolesOfRules()) {
    for (const auto& entry : surface.exposures) {
      for (const Json* rule : entry.second.rulesFor(role)) {
        const auto parsed = surface.parseRule(*rule, entry.first, role);
        found |= !parsed || negatesVia(*parsed, false);
      }
    }
  }
  return found;
}

class EntityDiff {
 public:
  EntityDiff(const Surface& before, const Surface& after, const std::string& name,
             Differences& changes)
      : name_(name), was_(before, name), is_(after, name), changes_(changes) {}

  void run() {
    std::set<std::string> roles;
    for (const EntitySide* side : {&was_, &is_}) {
      for (const auto& entry : side->exposure.roles) roles.insert(entry.first);
    }
    const Differences common = policyChanges("");
    changes_.insert(changes_.end(), common.begin(), common.end());
    for (const std::string& role : roles) addRoleChanges(role, common);
    compareExposures();
    compareFollowedRules();
    if (was_.entity != nullptr && is_.entity != nullptr && was_.is_exposed == is_.is_exposed)
      compareSchemas();
  }

 private:
  Differences policyChanges(const std::string& role) const {
    const bool comes = was_.exposure.policyFor(role).operations.empty();
    const bool goes = is_.exposure.policyFor(role).operations.empty();
    DiffFacts before = was_.factsOf(role);
    DiffFacts after = is_.factsOf(role);
    if (comes || goes) {
      before = was_.summarized(std::move(before));
      after = is_.summarized(std::move(after));
    }
    Differences changes;
    compareFacts(
        name_, "access", before, after,
        [&](const Difference& change) {
          return goes || (!comes && policyNarrows(role, change.subject));
        },
        changes);
    for (Difference& change : changes) {
      if (change.subject.starts_with("field")) change.kind = "field";
      if (change.subject.starts_with(kRuleSubject) || change.subject.starts_with(kTiedSubject))
        change.kind = "rule";
    }
    return changes;
  }

  // A role has lines only for what does not happen to everyone.
  void addRoleChanges(const std::string& role, const Differences& common) {
    for (Difference& own : policyChanges(role)) {
      const bool is_common = std::ranges::any_of(common, [&](const Difference& other) {
        return std::tie(other.subject, other.before, other.after, other.narrows) ==
               std::tie(own.subject, own.before, own.after, own.narrows);
      });
      if (is_common ||
          (own.narrows && own.after.empty() && (own.before == "hide" || own.before == "true")))
        continue;
      own.subject = fmt::format("role {}: {}", role, own.subject);
      changes_.push_back(std::move(own));
    }
  }

  bool policyNarrows(const std::string& role, const std::string& subject) const {
    const Policy& before = was_.exposure.policyFor(role);
    const Policy& after = is_.exposure.policyFor(role);
    if (subject == "operations") return isSubset(after.operations, before.operations);
    if (subject.starts_with(kFieldSubject)) {
      const std::string field = subject.substr(kFieldSubject.size());
      // A mask shows something in every row, also in those where a rule left the field out.
      return !after.fields.contains(field) || before.visibilityOf(field) == Visibility::Show;
    }
    for (const std::string& operation : allOperations()) {
      if (subject == std::string(kRuleSubject) + operation) return rowsNarrow(role, operation);
      if (subject == std::string(kTiedSubject) + operation) {
        const auto tied = [&](const Policy& policy) {
          return policy.tied_fields.contains(operation) ? policy.tied_fields.at(operation)
                                                        : Strings();
        };
        return !contains(after.operations, operation) || isSubset(tied(before), tied(after));
      }
      for (const Field& field : was_.entity->fields) {
        if (subject != fieldRuleSubject(operation, field.name)) continue;
        return !after.fields.contains(field.name) || !contains(after.operations, operation) ||
               ruleNarrows(before.fieldRule(field.name, operation),
                           after.fieldRule(field.name, operation));
      }
    }
    return false;
  }

  bool rowsNarrow(const std::string& role, const std::string& operation) const {
    const Policy& policy = is_.exposure.policyFor(role);
    if (!contains(policy.operations, operation)) return true;
    Json before = was_.exposure.policyFor(role).rowRule(operation);
    const Json& after = policy.rowRule(operation);
    // With blind_create, a rule for creating takes the place of the one for reading.
    if (operation == "create" && is_.exposure.blind_create && before.is_null())
      before = was_.exposure.policyFor(role).rowRule("read");
    return ruleNarrows(before, after) &&
           (operation == "update" || operation == "delete" || !pinsMore(role, before, after));
  }

  bool ruleNarrows(const Json& before, const Json& after) const {
    const auto wider = was_.parsed(before);
    const auto rule = is_.parsed(after);
    return wider && rule && admitsNoMore(*rule, *wider);
  }

  // Whether the new rule dictates a field of new rows that the role could not set before.
  bool pinsMore(const std::string& role, const Json& before, const Json& after) const {
    const Policy& policy = was_.exposure.policyFor(role);
    if (!contains(is_.exposure.policyFor(role).operations, "create")) return false;
    const Strings pinned = newlyPinned(is_.parsed(after).value(), was_.parsed(before).value());
    return std::ranges::any_of(pinned, [&](const std::string& field) {
      return policy.visibilityOf(field) != Visibility::Show ||
             !policy.fieldRule(field, "create").is_null() ||
             (was_.exposure.inputs.contains(field) && was_.exposure.inputs.at(field).isStamped());
    });
  }

  void compareExposures() {
    DiffFacts before = exposureFacts(was_.exposure);
    DiffFacts after = exposureFacts(is_.exposure);
    if (was_.is_exposed != is_.is_exposed) {
      before = was_.summarized(std::move(before));
      after = is_.summarized(std::move(after));
    }
    compareFacts(
        name_, "rule", before, after,
        [&](const Difference& change) {
          return !is_.is_exposed || (was_.is_exposed && exposureNarrows(change));
        },
        changes_);
  }

  // A `$via` that is added or removed shows in the line of the rule that holds it.
  void compareFollowedRules() {
    std::set<std::string> roles;
    for (const EntitySide* side : {&was_, &is_}) {
      if (side->surface.followedRules(name_, "") == nullptr) return;
      for (const auto& entry : side->surface.followed_rules.at(name_)) roles.insert(entry.first);
    }
    for (const std::string& role : roles) {
      const auto rule_of = [&](const EntitySide& side) {
        const Json& rules = *side.surface.followedRules(name_, role);
        return rules.empty() ? Json(true) : rules.size() == 1 ? rules[0] : Json{{"$and", rules}};
      };
      const Json before = rule_of(was_);
      const Json after = rule_of(is_);
      if (before == after) continue;
      changes_.push_back(
          {name_,
           fmt::format("{}rows that $via follows", role.empty() ? "" : "role " + role + ": "),
           toJson(before), toJson(after), ruleNarrows(before, after) && !negatesVia(is_.surface),
           "rule"});
    }
  }

  bool exposureNarrows(const Difference& change) const {
    const Exposure& before = was_.exposure;
    const Exposure& after = is_.exposure;
    const std::string& subject = change.subject;
    if (subject == "class") return change.before.empty();
    if (subject == "daily ceiling")
      return isTighterLimit(before.daily_ceiling, after.daily_ceiling);
    if (subject.starts_with("check ")) return isSubset(before.checks, after.checks);
    if (subject == "tenant") {
      const Json rule = before.tenant.is_object() ? before.tenant : Json();
      return after.tenant.is_object() && ruleNarrows(rule, after.tenant) &&
             std::ranges::none_of(after.policies(), [&](const auto& one) {
               return pinsMore(one.first, rule, after.tenant);
             });
    }
    if (subject.starts_with("handler to ")) return !after.allows(split(subject, ' ').back());
    return change.after.empty() &&
           (subject == "blind_create" || subject == "bypass_rls" || subject.starts_with("way to "));
  }

  // Compares what the source says. An added or removed field has a line already if anyone sees it.
  void compareSchemas() {
    Entity before = *was_.entity;
    Entity after = *is_.entity;
    std::erase_if(before.fields,
                  [&](const Field& field) { return is_.entity->field(field.name) == nullptr; });
    std::erase_if(after.fields,
                  [&](const Field& field) { return was_.entity->field(field.name) == nullptr; });
    DiffFacts old_facts = schemaFacts(before);
    DiffFacts new_facts = schemaFacts(after);
    old_facts["order of fields"] = join(before.fieldNames(), ", ");
    new_facts["order of fields"] = join(after.fieldNames(), ", ");
    const NarrowingTest narrows = [&](const Difference& change) {
      constexpr std::string_view kRelation = "relation ";
      if (!change.subject.starts_with(kRelation)) return false;
      const Relation* relation = after.relation(change.subject.substr(kRelation.size()));
      // A new relation widens nothing if it joins by a hidden field, since only rules can use it.
      return relation == nullptr || (change.before.empty() &&
                                     !std::ranges::all_of(relation->local, [&](const auto& field) {
                                       return is_.reveals(field);
                                     }));
    };
    compareFacts(name_, "schema", old_facts, new_facts, narrows, changes_);
  }

  const std::string& name_;
  const EntitySide was_;
  const EntitySide is_;
  Differences& changes_;
};

}  // namespace

void compareEntity(const Surface& before, const Surface& after, const std::string& name,
                   Differences& changes) {
  EntityDiff(before, after, name, changes).run();
}

}  // namespace postern
