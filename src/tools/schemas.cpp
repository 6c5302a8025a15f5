#include "tools/tool_definitions.h"

namespace postern {
namespace {

// Longer lists are left to describe: some clients cut descriptions at 2 KB.
constexpr size_t kLongestListing = 1300;
constexpr size_t kLongestEnum = 100;

}  // namespace

Json property(Json type, std::string_view description) {
  return {{"type", std::move(type)}, {"description", description}};
}

Json withChoices(Json schema, const Strings& choices) {
  if (!choices.empty() && choices.size() <= kLongestEnum) schema["enum"] = choices;
  return schema;
}

Json openObject(std::string_view description) {
  Json schema = property("object", description);
  schema["additionalProperties"] = true;
  return schema;
}

Json objectSchema(Json properties, const Strings& required) {
  Json schema{
      {"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
  if (!required.empty()) schema["required"] = required;
  return schema;
}

Json outputSchema(const std::map<std::string, std::string>& types, const Strings& required) {
  Json schema{{"type", "object"}};
  for (const auto& [name, type] : types) {
    schema["properties"][name]["type"] = type;
    if (type == "array") schema["properties"][name]["items"]["type"] = "object";
  }
  if (!required.empty()) schema["required"] = required;
  return schema;
}

std::string bounded(const Strings& items, std::string_view separator) {
  Strings shown;
  size_t size = 0;
  for (const std::string& item : items) {
    if ((size += item.size() + separator.size()) > kLongestListing) {
      shown.push_back(fmt::format("and {} more (see describe)", items.size() - shown.size()));
      break;
    }
    shown.push_back(item);
  }
  return join(shown, separator);
}

std::string fieldSummary(const Entity& entity, const Field& field) {
  constexpr size_t kMostValuesListed = 12;
  std::string type(field.typeInWords());
  if (!field.choices.empty() && field.choices.size() <= kMostValuesListed)
    type += ": " + join(field.choices, " | ");
  if (field.masked)
    type = (field.ruled ? type + ", only in some rows" : "masked") + ": no filter or sort";
  return fmt::format("{} ({}{}{}{})", field.name, type,
                     contains(entity.key, field.name) ? ", key" : "",
                     field.description.empty() ? "" : "; ", field.description);
}

Json idProperty(const Entity& entity, std::string_view lead) {
  if (entity.key.size() > 1)
    return openObject(fmt::format("{}: an object with {}.", lead, join(entity.key, " and ")));
  const Field& key = *entity.field(entity.key[0]);
  const bool is_text = key.type == Type::Text || key.isTemporal();
  return property(is_text
                      ? Json("string")
                      : Json::array({key.type == Type::Integer ? "integer" : "number", "string"}),
                  fmt::format("{} by its {}.", lead, key.name));
}

}  // namespace postern
