#include "query/plan/field_inputs.h"

#include "query/catalog/decimal.h"
#include "query/catalog/wire_value.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"
#include "query/plan/write_plan.h"

namespace postern {
namespace {

// Returns the value as its schema should test it, since clients may send a number or a flag as
// text.
Json understood(const Value& value, const Field& field) {
  const auto* text = std::get_if<std::string>(&value);
  if (field.isNumeric()) {  // An infinity is shown as text, which would pass any bound.
    const Value number = text != nullptr ? numberFromText(*text) : value;
    const auto* whole = std::get_if<int64_t>(&number);
    return whole != nullptr ? Json(*whole) : Json(std::get<double>(number));
  }
  std::string json;
  appendCellJson(json, viewOf(value), field);
  return parseJson(json).value_or(Json());
}

}  // namespace

FieldInputs::FieldInputs(const Exposure& exposure, const Entity& shown, const Entity& table,
                         const Caller& caller, const Dialect& dialect)
    : inputs_(exposure.inputs), shown_(shown), table_(table), caller_(caller), dialect_(dialect) {
  for (const auto& [name, input] : inputs_) {
    if (!input.schema.is_null()) schemas_.emplace(name, JsonSchema(input.schema));
  }
}

Status FieldInputs::checkAndStamp(const Json& given, bool is_new, Cells& values) const {
  for (const auto& [name, schema] : schemas_) {
    if (member(given, name).is_null()) continue;
    RETURN_IF_ERROR(schema.check(understood(values.at(name), *table_.field(name)), name));
  }
  for (const auto& [name, input] : inputs_) {
    const std::string& stamp = is_new ? input.on_create : input.on_update;
    if (stamp.empty()) continue;
    const auto path = userPathOf(stamp);
    const auto value = valueToStore(textOrNull(path ? userValue(caller_, *path) : now_),
                                    *table_.field(name), dialect_);
    if (!value)
      return fail(Code::NotAllowed, "This person's account lacks a value that {} needs.",
                  table_.name);
    values[name] = *value;
  }
  return {};
}

Status FieldInputs::complete(bool is_new, Cells& values) const {
  for (const auto& [name, input] : inputs_) {
    if (is_new && !values.contains(name) && !input.fallback.is_null()) {
      ASSIGN_OR_RETURN(values[name], valueToStore(input.fallback, *table_.field(name), dialect_));
    }
    if (!input.required || (values.contains(name) ? values.at(name) != Value() : !is_new)) continue;
    if (shown_.field(name) != nullptr) return fail(Code::Constraint, "{} needs a value.", name);
    return fail(Code::Constraint,
                "A value that you cannot set is required. This has to be done in the application.");
  }
  return {};
}

}  // namespace postern
