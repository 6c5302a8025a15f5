#include "config/field_input_config.h"

#include "base/json_schema/json_schema.h"
#include "query/catalog/wire_value.h"
#include "query/filter/parser.h"

namespace postern {
namespace {

void readStamp(const ConfigNode& node, const Field& field, std::string& stamp) {
  node.read(stamp);
  if (node && (stamp == "{{now}}" ? field.type != Type::DateTime && field.type != Type::Text
                                  : !userPathOf(stamp)))
    node.complain("This is {{now}}, for a time, or a value of the user, such as {{user.id}}.");
}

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

}  // namespace

std::map<std::string, FieldInput> readFieldInputs(const ConfigNode& fields, const Entity& entity) {
  std::map<std::string, FieldInput> inputs;
  for (const Field& field : entity.fields) {
    if (FieldInput input = readFieldInput(fields[field.name], field); input != FieldInput())
      inputs[field.name] = std::move(input);
  }
  return inputs;
}

}  // namespace postern
