#include "config/entity_config.h"
#include "config/tools/tool_config.h"
#include "query/catalog/wire_value.h"

namespace postern {
namespace {

// An object whose missing keys come from the definition that its "use" names.
class KeysWithDefinition {
 public:
  KeysWithDefinition(const ConfigNode& own, const ConfigNode& definitions, Strings keys)
      : own_(own), base_(definitions[textMember(own.json(), "use")]) {
    if (own["use"] && !base_) own["use"].complain(R"("definitions" has nothing of this name.)");
    base_.allowKeys(keys);
    keys.emplace_back("use");
    own.allowKeys(keys);
  }

  ConfigNode operator[](std::string_view key) const {
    return own_[key] || !base_[key] ? own_[key] : base_[key];
  }

 private:
  ConfigNode own_;
  ConfigNode base_;
};

Field readTypedName(const std::string& name, const ConfigNode& type, bool may_be_json) {
  constexpr int kMostPlaces = 18;
  const std::string word = type.text();
  for (int places = 0; places <= kMostPlaces; ++places) {
    if (word == fmt::format("decimal({})", places)) return {name, Type::Decimal, places};
  }
  const Strings plain{"text", "integer", "real", "decimal", "boolean", "date", "datetime"};
  if (contains(plain, word) || (may_be_json && word == "json")) return {name, typeNamed(word)};
  type.complain(
      fmt::format("The type of {} is one of: text, integer, real, decimal, decimal(2), boolean, "
                  "date, datetime{}.",
                  name, may_be_json ? ", json" : ""));
  return {name};
}

void checkName(const ConfigNode& node, const Strings& reserved) {
  constexpr size_t kLongestName = 63;
  if (!isPlainName(node.key()) || node.key().size() > kLongestName)
    node.complain("Use up to 63 ASCII letters, digits and \"_\" for this name.");
  if (contains(reserved, node.key()))
    node.complain("Postern uses this name itself. Choose another.");
}

ToolParameter readParameter(const ConfigNode& node, const ConfigNode& definitions) {
  checkName(node, {"limit", "cursor"});
  const KeysWithDefinition keys(
      node, definitions, {"type", "description", "required", "default", "choices", "min", "max"});
  ToolParameter parameter{readTypedName(node.key(), keys["type"], false)};
  Field& field = parameter.field;
  keys["description"].read(field.description);
  keys["required"].read(parameter.required);
  keys["choices"].read(field.choices);
  if (keys["choices"] && field.type != Type::Text)
    keys["choices"].complain("Only text has choices.");
  for (const auto& [key, bound] : {std::pair("min", &parameter.least), {"max", &parameter.most}}) {
    if (!keys[key]) continue;
    *bound = keys[key].json();
    if (!bound->is_number() || !field.isNumeric())
      keys[key].complain("A bound is a number, for a number.");
  }
  if (!keys["default"]) return parameter;
  parameter.fallback = keys["default"].json();
  if (const auto value = valueFromJson(parameter.fallback, field);
      !value && !parameter.defaultsToToday())
    keys["default"].complain(value.error().message);
  return parameter;
}

void readNeeds(const ConfigNode& node, const Surface& surface,
               std::vector<DataRequirement>& needs) {
  for (const ConfigNode& item : node.members()) {
    DataRequirement need{item.key()};
    item.read(need.fields);
    checkReadable(item, need, surface);
    needs.push_back(std::move(need));
  }
}

ResultSet readResult(const ConfigNode& node, const ConfigNode& definitions,
                     const Surface& surface) {
  checkName(node,
            {"next_cursor", "note", "truncated", "missing", "method", "mirror", "title", "panels"});
  const KeysWithDefinition keys(node, definitions,
                                {"fields", "one", "order", "limit", "paged", "needs"});
  ResultSet result{node.key()};
  for (const ConfigNode& field : keys["fields"].membersAsWritten())
    result.fields.push_back(readTypedName(field.key(), field, true));
  if (result.fields.empty())
    node.complain(R"(A result declares its "fields", as in {"name": "text"}.)");
  keys["one"].read(result.one);
  keys["paged"].read(result.paged);
  keys["order"].read(result.order);
  keys["limit"].read(result.limit, 1, kMostResultRows);
  if (result.one) result.limit = 1;
  if (result.one && result.paged) node.complain("One row cannot be paged.");
  if (!result.one && result.order.empty())
    node.complain(
        R"(A list needs an "order" that ends with a unique column, as in ["-total", "id"].)");
  readNeeds(keys["needs"], surface, result.needs);
  return result;
}

}  // namespace

bool isPlainName(std::string_view name) {
  return isMadeOf(name, "_") && std::isdigit((unsigned char)name[0]) == 0;
}

bool checkReadable(const ConfigNode& node, const DataRequirement& need, const Surface& surface) {
  const auto exposure = surface.exposures.find(need.entity);
  if (exposure == surface.exposures.end()) {
    node.complain(fmt::format(R"({} is no entity with "operations": ["read"]. {})",
                              inQuotes(need.entity),
                              suggestion(need.entity, surface.catalog.names())));
    return false;
  }
  const Entity& entity = *surface.catalog.find(need.entity);
  return std::ranges::all_of(
      need.fields, [&](const std::string& field) { return checkField(node, entity, field); });
}

void readSignature(const ConfigNode& node, const ConfigNode& definitions, const Surface& surface,
                   NamedTool& tool) {
  for (const ConfigNode& item : node["parameters"].membersAsWritten())
    tool.parameters.push_back(readParameter(item, definitions));
  for (const ConfigNode& item : node["results"].membersAsWritten()) {
    ResultSet result = readResult(item, definitions, surface);
    if (result.paged && tool.pagedResult() != nullptr)
      item.complain("Only one result can be paged.");
    if (const ToolParameter* twin = tool.parameter(result.name);
        twin != nullptr && twin->defaultsToToday())
      item.complain("The answer repeats the parameter of this name. Choose another.");
    readNeeds(node["needs"], surface, result.needs);
    tool.results.push_back(std::move(result));
  }
  if (tool.results.empty())
    node.complain(
        R"(Declare what the SQL gives, as in "results": {"rows": {"fields": {...}, "order": [...]}}.)");
  readNeeds(node["wants"], surface, tool.wants);
}

}  // namespace postern
