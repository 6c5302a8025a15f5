#include "config/entity_config.h"

#include "base/json_schema/json_schema.h"
#include "config/config.h"
#include "config/tools/tool_config.h"
#include "query/catalog/wire_value.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"

namespace postern {
namespace {

using FieldSettings = std::map<std::string, Visibility>;

// Reads the access of each field that "fields" names, and of "*". Absent "fields" shows everything.
FieldSettings readFieldSettings(const ConfigNode& node, const Entity& entity, bool is_of_role) {
  if (!node) return {{"*", Visibility::Show}};
  FieldSettings settings;
  for (const ConfigNode& item : node.members()) {
    if (item.key() != "*" && !checkField(item, entity, item.key())) continue;
    const bool is_long_form = item.json().is_object();
    Strings keys{"access", "description"};
    if (item.key() != "*") keys.insert(keys.end(), {"read", "write", "create", "update"});
    if (item.key() != "*" && !is_of_role)
      keys.insert(keys.end(), {"default", "on_create", "on_update", "required", "schema"});
    if (is_long_form) item.allowKeys(keys);
    const auto access = (is_long_form ? item["access"] : item).choice({"show", "mask", "hide"});
    if (!access) continue;  // A note alone decides nothing.
    settings[item.key()] = access == "show"   ? Visibility::Show
                           : access == "mask" ? Visibility::Mask
                                              : Visibility::Hide;
  }
  return settings;
}

Visibility visibilityIn(const FieldSettings& settings, const std::string& name) {
  const auto found = settings.find(settings.contains(name) ? name : "*");
  return found == settings.end() ? Visibility::Hide : found->second;
}

// Returns the fields that are not hidden. A "*" never reveals more of a field than `ceiling` does.
FieldSettings resolveFields(const FieldSettings& settings, const FieldSettings& ceiling,
                            const Entity& entity) {
  FieldSettings resolved;
  for (const Field& field : entity.fields) {
    Visibility visibility = visibilityIn(settings, field.name);
    if (!settings.contains(field.name))
      visibility = std::min(visibility, visibilityIn(ceiling, field.name));
    if (visibility != Visibility::Hide) resolved[field.name] = visibility;
  }
  return resolved;
}

// Checks a rule's form. The rules that it follows are checked once every entity has been read.
bool checkRule(const ConfigNode& node, const Entity& entity, const Catalog& catalog) {
  const auto rule = parseRule(node.json(), entity, catalog, {}, noReadRules);
  if (!rule) node.complain(rule.error().message, rule.error().detail);
  return rule.has_value();
}

void readRules(const ConfigNode& node, const Entity& entity, const Catalog& catalog,
               Policy& policy) {
  for (const ConfigNode& item : node.members()) {
    if (!contains(allOperations(), item.key())) {
      item.complain(fmt::format(
          R"(Unknown key {}. The nearest valid key is {}: rules go under an operation, as in "rows": {{"read": {{...}}}}. All are: {}.)",
          inQuotes(item.key()), inQuotes(nearest(item.key(), allOperations())),
          join(allOperations(), ", ")));
    } else if (checkRule(item, entity, catalog)) {
      policy.rows[item.key()] = item.json();
    }
  }
}

// A role keeps everyone's rule for a field unless it gives its own.
void readFieldRules(const ConfigNode& fields, const Entity& entity, const Catalog& catalog,
                    Policy& policy) {
  for (const ConfigNode& field : fields.members()) {
    for (const std::string operation : {"read", "create", "update"}) {
      const ConfigNode rule = field[field[operation] || operation == "read" ? operation : "write"];
      if (!rule || !checkRule(rule, entity, catalog)) continue;
      auto& rules = policy.field_rules[field.key()];
      rule.json() == true ? void(rules.erase(operation)) : void(rules[operation] = rule.json());
      if (rules.empty()) policy.field_rules.erase(field.key());
    }
  }
}

void readStamp(const ConfigNode& node, const Field& field, std::string& stamp) {
  node.read(stamp);
  if (node && (stamp == "{{now}}" ? field.type != Type::DateTime && field.type != Type::Text
                                  : !userPathOf(stamp)))
    node.complain("This is {{now}}, for a time, or a value of the user, such as {{user.id}}.");
}

// Reads how writes fill and check a field, from its long form in "fields".
FieldInput readFieldInput(const ConfigNode& node, const Field& field) {
  FieldInput input;
  readStamp(node["on_create"], field, input.on_create);
  readStamp(node["on_update"], field, input.on_update);
  node["required"].read(input.required);
  if (node["default"]) input.fallback = node["default"].json();
  if (const auto value = valueFromJson(input.fallback, field);
      !value && !input.fallback.is_null() && !field.isStructured())
    node["default"].complain(value.error().message);
  if (!node["schema"]) return input;
  input.schema = node["schema"].json();
  if (const auto schema = JsonSchema::compile(input.schema); !schema)
    node["schema"].complain(schema.error().message);
  return input;
}

Json readTenantRule(const ConfigNode& node, const Entity& entity, const Catalog& catalog) {
  if (!node) return {};
  if (node.json() == "rls") {
    if (!entity.isWhollyUnderRls() || entity.bypasses_rls) {
      node.complain(fmt::format(
          R"(Row-level security does not govern every row of {}. {} a rule, such as {})",
          entity.name,
          catalog.dialect.has_row_security
              ? "Enable it, or give"
              : fmt::format("{} has none, so give", catalog.dialect.product),
          R"({"org_id": "{{user.tenant}}"}.)"));
    }
  } else if (!node.json().is_object()) {
    if (node.json() != "common") {
      node.complain(
          R"("tenant" must be "common", "rls" or a rule, such as {"org_id": "{{user.tenant}}"}.)");
    }
  } else if (const auto rule = parseRule(node.json(), entity, catalog); !rule) {
    node.complain(rule.error().message, rule.error().detail);
  } else if (!confinesToTenant(*rule)) {
    node.complain(
        "A tenant rule must make a field equal {{user.tenant}}, in every branch, and follow "
        "relations only by a key.");
  }
  return node.json();
}

Strings permittedOperations(std::string_view data_class) {
  if (data_class.empty()) return allOperations();
  return data_class == "pii" || data_class == "financial" ? Strings{"read"} : Strings{};
}

// An operation that the class forbids is a mistake if it is written, and is dropped from a default.
void readAllowedOperations(const ConfigNode& node, const Entity& entity,
                           std::string_view data_class, Strings& operations) {
  if (node) operations = readOperations(node);
  const Strings permitted = permittedOperations(data_class);
  if (std::erase_if(operations, [&](const auto& one) { return !contains(permitted, one); }) > 0 &&
      node) {
    node.complain(fmt::format(
        R"({} has class "{}", so it can never be {}. Set "operations" to {}.)", entity.name,
        data_class, permitted.empty() ? "exposed" : "written", toJson(permitted)));
  }
}

// A write that cannot work is a mistake if it is written, and is dropped from a default.
void dropImpossibleWrites(const ConfigNode& node, const Entity& entity, Policy& policy) {
  const bool is_taken = std::ranges::all_of(policy.operations, [&](const auto& one) {
    return !entity.is_view || one == "read" || (node && contains(entity.view_writes, one));
  });
  const char* obstacle = !policy.reads() ? R"(A write reaches only what can be read. Add "read".)"
                         : !is_taken ? "The database cannot write that through this view. Write "
                                       "its table, or give the view an INSTEAD OF trigger."
                         : entity.key.empty() ? R"(Writing needs a key. Add "key": ["FIELD"].)"
                                              : nullptr;
  if (!policy.writes() || obstacle == nullptr) return;
  if (node) node.complain(obstacle);
  std::erase_if(policy.operations, [](const std::string& one) { return one != "read"; });
}

Check readCheck(const ConfigNode& node, const Entity& entity, const Catalog& catalog) {
  node.allowKeys({"code", "message", "rule", "on", "when"});
  Check check{.operations =
                  node["on"] ? readOperations(node["on"]) : Strings{"create", "update", "delete"}};
  node["code"].read(check.code);
  node["message"].read(check.message);
  if (check.code.empty() || check.message.empty() ||
      check.code.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != std::string::npos) {
    node.complain(
        R"(A check has a "code" in capitals, such as "EVENT_ARCHIVED", and a "message".)");
  }
  if (contains(check.operations, "read"))
    node["on"].complain(R"(Checks are for writes. For reads, use "rows".)");
  if (node["rule"] && checkRule(node["rule"], entity, catalog)) check.rule = node["rule"].json();
  const auto when = node["when"].choice({"before", "after"});
  check.before = when != "after";
  check.after = when != "before";
  return check;
}

Strings readSummedFields(const ConfigNode& node, const Catalog& catalog) {
  Strings fields;
  node.read(fields);
  if (const Entity* summed = catalog.find(node.key())) {
    for (const std::string& field : fields) checkField(node, *summed, field);
  } else {
    node.complain(unknownEntity(catalog, node.key()).value().message);
  }
  return fields;
}

// Fills in Policy::tied_fields. A field that has a write rule of its own is never tied.
void findTiedFields(const std::vector<ConfigNode>& field_nodes, const Entity& entity,
                    const Catalog& catalog, const Json& tenant, Policy& policy) {
  policy.tied_fields.clear();
  for (const std::string operation : {"create", "update"}) {
    if (!contains(policy.operations, operation)) continue;
    std::set<std::string> tied;
    for (const Json* rule : {&tenant, &policy.rowRule("read"), &policy.rowRule(operation)}) {
      const auto parsed = parseRule(*rule, entity, catalog, {}, noReadRules);
      for (const auto& tie : parsed ? tiedFieldsOf(*parsed) : TiedFields()) tied.insert(tie.first);
    }
    std::erase_if(tied, [&](const std::string& field) {
      return std::ranges::any_of(field_nodes, [&](const ConfigNode& fields) {
        return fields[field][operation] || fields[field]["write"];
      });
    });
    if (!tied.empty()) policy.tied_fields[operation].assign(tied.begin(), tied.end());
  }
}

void finishPolicy(const ConfigNode& node, const Entity& entity, Policy& policy) {
  dropImpossibleWrites(node["operations"], entity, policy);
  if (!policy.operations.empty() && policy.fields.empty()) {
    node["fields"].complain(fmt::format(
        R"(Every field of {} is hidden. Show some, add "*": "show", or set "operations" to [].)",
        entity.name));
  }
}

}  // namespace

bool checkField(const ConfigNode& node, const Entity& entity, std::string_view name) {
  if (entity.field(name) == nullptr) node.complain(unknownField(entity, name).value().message);
  return entity.field(name) != nullptr;
}

void applyNotesAndKey(const ConfigNode& node, Entity& entity) {
  node.allowKeys({"description", "class", "operations", "fields", "rows", "roles", "tenant", "key",
                  "relations", "writes", "daily_ceiling", "checks", "bypass_rls", "how_to_fill",
                  "summarizes", "blind_create", "handlers"});
  node["description"].read(entity.description);
  for (Field& field : entity.fields)
    node["fields"][field.name]["description"].read(field.description);
  const ConfigNode key = node["key"];
  if (!key) return;
  Strings names;
  key.json().is_string() ? key.read(names.emplace_back()) : key.read(names);
  if (names.empty()) key.complain(R"("key" lists the fields that identify a row, such as ["id"].)");
  std::erase_if(names, [&](const std::string& name) { return !checkField(key, entity, name); });
  entity.key_is_certain = entity.key_is_certain && names == entity.key;
  if (!entity.key.empty()) entity.unique.push_back(entity.key);
  entity.key = names;
}

void applyRelations(const ConfigNode& node, Entity& entity, const Catalog& catalog) {
  for (const ConfigNode& item : node["relations"].members()) {
    item.allowKeys({"entity", "on"});
    Relation relation{.name = item.key(), .origin = Relation::Origin::Config};
    item["entity"].read(relation.target);
    const Entity* target = catalog.find(relation.target);
    if (!item["entity"] || item["on"].members().empty()) {
      item.complain(R"(A relation is {"entity": "Other", "on": {"my_field": "its_field"}}.)");
    } else if (target == nullptr) {
      item["entity"].complain(unknownEntity(catalog, relation.target).value().message);
    } else if (entity.field(relation.name) != nullptr) {
      item.complain(
          fmt::format("{} has a field of this name. Name the relation otherwise.", entity.name));
    } else {
      for (const ConfigNode& pair : item["on"].members()) {
        const std::string remote = pair.text();
        if (!checkField(pair, entity, pair.key()) || !checkField(pair, *target, remote)) continue;
        relation.local.push_back(pair.key());
        relation.remote.push_back(remote);
      }
      relation.many = !target->isIdentifiedBy(relation.remote);
      entity.relations.push_back(std::move(relation));
    }
  }
  entity.nameRelations();
}

Exposure readExposure(const ConfigNode& node, const Entity& entity, const Catalog& catalog,
                      const Strings& default_operations) {
  Exposure exposure;
  exposure.data_class =
      node["class"].choice({"pii", "financial", "credential", "internal"}).value_or("");
  exposure.tenant = readTenantRule(node["tenant"], entity, catalog);

  Policy& everyone = exposure.everyone;
  everyone.operations = default_operations;
  readAllowedOperations(node["operations"], entity, exposure.data_class, everyone.operations);
  const FieldSettings named = readFieldSettings(node["fields"], entity, false);
  everyone.fields = resolveFields(named, named, entity);
  readRules(node["rows"], entity, catalog, everyone);
  readFieldRules(node["fields"], entity, catalog, everyone);
  for (const Field& field : entity.fields) {
    if (FieldInput input = readFieldInput(node["fields"][field.name], field); input != FieldInput())
      exposure.inputs[field.name] = std::move(input);
  }
  node["blind_create"].read(exposure.blind_create);

  for (const ConfigNode& role : node["roles"].members()) {
    role.allowKeys({"operations", "fields", "rows"});
    if (trim(role.key()).empty()) role.complain("A role needs a name.");
    Policy policy = everyone;
    readAllowedOperations(role["operations"], entity, exposure.data_class, policy.operations);
    if (role["fields"])
      policy.fields = resolveFields(readFieldSettings(role["fields"], entity, true), named, entity);
    readRules(role["rows"], entity, catalog, policy);
    readFieldRules(role["fields"], entity, catalog, policy);
    finishPolicy(role, entity, policy);
    findTiedFields({node["fields"], role["fields"]}, entity, catalog, exposure.tenant, policy);
    exposure.roles[role.key()] = std::move(policy);
  }
  finishPolicy(node, entity, everyone);
  findTiedFields({node["fields"]}, entity, catalog, exposure.tenant, everyone);

  node["writes"].allowKeys({"create", "update", "delete"});
  for (const ConfigNode& write : node["writes"].members()) {
    if (write.choice({"direct", "propose"}) == "direct") exposure.writes[write.key()] = "direct";
  }
  node["handlers"].allowKeys({"create", "update", "delete"});
  for (const ConfigNode& handler : node["handlers"].members())
    exposure.handlers[handler.key()] = readHandler(handler);
  for (const ConfigNode& item : node["checks"].items())
    exposure.checks.push_back(readCheck(item, entity, catalog));
  node["how_to_fill"].read(exposure.how_to_fill);
  for (const ConfigNode& item : node["summarizes"].members())
    exposure.summarizes[item.key()] = readSummedFields(item, catalog);
  node["bypass_rls"].read(exposure.bypass_rls);
  node["daily_ceiling"].read(exposure.daily_ceiling, 1, 1'000'000'000);
  return exposure;
}

}  // namespace postern
