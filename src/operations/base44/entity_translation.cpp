#include "base/json_schema/json_schema.h"
#include "config/config.h"
#include "operations/base44/translation.h"
#include "query/catalog/wire_value.h"

namespace postern {
namespace {

// Returns the part of a property's schema that its column's type does not already enforce.
Json schemaOfProperty(const Json& property, const Field& field) {
  Json schema = property.is_object() ? property : Json::object();
  for (const char* key : {"rls", "default", "description", "title", "format", "examples"})
    schema.erase(key);
  if (field.type != Type::Document || member(schema, "type") == "any") schema.erase("type");
  if (schema.contains("required") && !schema["required"].is_array()) schema.erase("required");
  return schema;
}

Json inputsOf(const Base44Entity& entity, const Field& field) {
  static const Json built_in{{"id", Json::object()},
                             {"created_date", {{"on_create", "{{now}}"}}},
                             {"updated_date", {{"on_create", "{{now}}"}, {"on_update", "{{now}}"}}},
                             {"created_by", {{"on_create", "{{user.email}}"}}},
                             {"created_by_id", {{"on_create", "{{user.id}}"}}},
                             {"is_sample", {{"default", false}}}};
  if (built_in.contains(field.name)) return built_in[field.name];
  const Json& property = entity.property(field.name);
  Json inputs = Json::object();
  if (contains(member(entity.file.root, "required"), field.name)) inputs["required"] = true;
  if (const Json& fallback = member(property, "default");
      !fallback.is_null() && (field.isStructured() || valueFromJson(fallback, field)))
    inputs["default"] = fallback;
  if (const Json schema = schemaOfProperty(property, field); !schema.empty())
    inputs["schema"] = schema;
  return inputs;
}

std::string noteOn(const Base44Entity& entity, const Field& field) {
  Strings choices;
  for (const Json& choice : member(entity.property(field.name), "enum"))
    choices.push_back(choice.is_string() ? choice.get<std::string>() : toJson(choice));
  if (choices.empty()) return field.description;
  return fmt::format("{}{}one of {}", field.description, field.description.empty() ? "" : "; ",
                     join(choices, " | "));
}

class EntityTranslation {
 public:
  EntityTranslation(const Base44Entity& entity, Base44Rules rules, const Strings& operations,
                    const Json& own)
      : entity_(entity),
        table_(entity.table),
        rules_(std::move(rules)),
        operations_(operations),
        own_(own) {
    if (table_.name == "User") {
      rules_.rows = {{"read", bothRules(rules_.rows["read"], {{"id", "{{user.id}}"}})},
                     {"create", false},
                     {"update", false},
                     {"delete", false}};
    }
    // Without "read", rows can be created and never read.
    if (!contains(operations, "read")) rules_.rows["read"] = false;
  }

  Json config() const {
    Json config = own_;
    config.update(policyFor(""));
    config["blind_create"] = true;
    for (const std::string& operation : allOperations()) {
      const Json& own = member(member(own_, "rows"), operation);
      const Json rule = bothRules(rules_.rows.at(operation), own.is_null() ? Json(true) : own);
      if (rule != true || operation == "create") config["rows"][operation] = rule;
      if (operation != "read" && contains(operations_, operation))
        config["writes"].emplace(operation, "direct");
    }
    // The owner's own rule for reading holds for new rows too.
    if (const Json& own = member(member(own_, "rows"), "read"); !own.is_null())
      config["rows"]["create"] = bothRules(config["rows"]["create"], own);
    for (const Field& field : table_.fields) {
      Json& entry = config["fields"][field.name];
      entry.update(inputsOf(entity_, field));
      const std::string own_note =
          textMember(member(member(own_, "fields"), field.name), "description");
      entry["description"] = own_note.empty() ? noteOn(entity_, field) : own_note;
    }
    config.emplace("description", entity_.note.empty() ? table_.description : entity_.note);
    for (const std::string& role : rules_.roles) {
      if (Json policy = policyFor(role); policy != policyFor(""))
        config["roles"][role] = std::move(policy);
    }
    return config;
  }

 private:
  // Leaves out each operation whose rule always refuses this role, so that no tool offers it.
  Json policyFor(const std::string& role) const {
    const auto may = [&](const std::string& operation) {
      return contains(operations_, operation) &&
             truthFor(rules_.rows.at(operation), table_, role) != false;
    };
    Strings operations;
    for (const std::string& operation : allOperations()) {
      if (operation == "read" ? may("read") || may("create")
                              : may(operation) && (operation == "create" || may("read")))
        operations.push_back(operation);
    }
    Json fields = Json::object();
    for (const Field& field : table_.fields) fields[field.name] = fieldFor(role, field);
    return {{"operations", operations}, {"fields", std::move(fields)}};
  }

  Json fieldFor(const std::string& role, const Field& field) const {
    Json entry{{"access", field.native == kRuleOnly ? Json("hide") : ownAccess(field.name)}};
    for (const char* operation : {"read", "create", "update"}) {
      const Json rule = rules_.fields.contains(field.name)
                            ? rules_.fields.at(field.name).at(operation)
                            : Json(true);
      const auto truth = truthFor(rule, table_, role);
      entry[operation] = truth ? Json(*truth) : rule;
    }
    if (entry["read"] == false) entry.update({{"access", "hide"}, {"read", true}});
    if (field.name == "id" || field.name == "is_sample") entry["create"] = entry["update"] = false;
    return entry;
  }

  Json ownAccess(const std::string& name) const {
    if (!own_.contains("fields")) return "show";
    for (const std::string& key : Strings{name, "*"}) {
      const Json& entry = member(own_["fields"], key);
      const Json& access = entry.is_object() ? member(entry, "access") : entry;
      if (!access.is_null()) return access;
    }
    return "hide";
  }

  const Base44Entity& entity_;
  const Entity& table_;
  Base44Rules rules_;
  const Strings& operations_;
  const Json& own_;
};

Status checkSchemas(const Base44Entity& entity) {
  for (const Field& field : entity.table.fields) {
    const auto schema = JsonSchema::compile(schemaOfProperty(entity.property(field.name), field));
    if (!schema)
      return fail(Code::InvalidConfig, "{}: {}",
                  entity.file.position(childPointer("/properties", field.name)),
                  schema.error().message);
  }
  return {};
}

}  // namespace

Result<Json> translateEntity(const Base44Entity& entity, const Strings& operations,
                             const Json& own) {
  ASSIGN_OR_RETURN(Base44Rules rules, translateRls(entity));
  RETURN_IF_ERROR(checkSchemas(entity));
  return EntityTranslation(entity, std::move(rules), operations, own).config();
}

}  // namespace postern
