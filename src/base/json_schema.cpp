#include "base/json_schema.h"

#include <regex>

#define VALIJSON_USE_EXCEPTIONS 1
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "base/text.h"

namespace postern {
namespace {

constexpr size_t kLongestUniqueList = 1000;
constexpr size_t kMostExplainedValues = 500;

size_t valuesIn(const Json& value) {
  size_t count = 1;
  if (!value.is_structured()) return count;
  for (const Json& part : value) count += valuesIn(part);
  return count;
}

// std::regex recurses for each character, so it is shown no long text; uniqueItems compares every
// pair, so it is shown no long list. Throws on a bad pattern.
void guardCosts(Json& schema) {
  if (!schema.is_structured()) return;
  for (auto&& item : schema.items()) {
    if (item.key() == "patternProperties")
      throw std::invalid_argument("patternProperties is not supported");
    if (item.key() != "const" && item.key() != "enum") guardCosts(item.value());
  }
  if (member(schema, "uniqueItems") == true) {
    schema.erase("uniqueItems");
    const Json is_few{{"maxItems", kLongestUniqueList}};
    schema["allOf"].push_back(
        {{"if", is_few}, {"then", {{"uniqueItems", true}}}, {"else", is_few}});
  }
  Json matched = Json::object();
  if (member(schema, "pattern").is_string()) matched["pattern"] = schema["pattern"];
  if (contains(Strings{"date", "time", "date-time"}, textMember(schema, "format")))
    matched["format"] = schema["format"];
  if (matched.empty()) return;
  const std::regex trial(textMember(matched, "pattern"));
  for (const auto& item : matched.items()) schema.erase(item.key());
  const Json is_short{{"maxLength", JsonSchema::kLongestMatched}};
  schema["allOf"].push_back({{"if", is_short}, {"then", matched}, {"else", is_short}});
}

}  // namespace

struct JsonSchema::Compiled {
  valijson::Schema schema;
};

Result<JsonSchema> JsonSchema::compile(const Json& schema) {
  const auto compiled = std::make_shared<Compiled>();
  try {
    Json guarded = schema;
    guardCosts(guarded);
    valijson::SchemaParser(valijson::SchemaParser::kDraft7)
        .populateSchema(valijson::adapters::NlohmannJsonAdapter(guarded), compiled->schema);
  } catch (const std::exception& thrown) {
    return fail(Code::InvalidConfig, "This JSON Schema cannot be used: {}", thrown.what());
  }
  JsonSchema made;
  made.compiled_ = compiled;
  return made;
}

Status JsonSchema::check(const Json& value, std::string_view name) const {
  constexpr size_t kLongestWords = 300;
  // Asked for reasons, the validator gathers them all: one for each pair of equal items.
  const bool explains = valuesIn(value) <= kMostExplainedValues;
  valijson::ValidationResults results;
  if (valijson::Validator().validate(compiled_->schema,
                                     valijson::adapters::NlohmannJsonAdapter(value),
                                     explains ? &results : nullptr))
    return {};
  if (!explains)
    return fail(Code::InvalidArgument, "{} does not fit its schema, or is too long a list.", name);
  valijson::ValidationResults::Error first;
  results.popError(first);
  std::string words(name);
  for (size_t i = 1; i < first.context.size(); ++i) words += first.context[i];
  words += ": " + first.description;
  return fail(Code::InvalidArgument, "{}", utf8Prefix(words, kLongestWords));
}

}  // namespace postern
