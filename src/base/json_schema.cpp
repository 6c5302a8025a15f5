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

// std::regex recurses for each character, so it is shown no long text. Throws on a bad pattern.
void guardPatterns(Json& schema) {
  if (!schema.is_structured()) return;
  for (auto&& item : schema.items()) {
    if (item.key() == "patternProperties")
      throw std::invalid_argument("patternProperties is not supported");
    if (item.key() != "const" && item.key() != "enum") guardPatterns(item.value());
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
    guardPatterns(guarded);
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
  valijson::ValidationResults results;
  if (valijson::Validator().validate(compiled_->schema,
                                     valijson::adapters::NlohmannJsonAdapter(value), &results))
    return {};
  valijson::ValidationResults::Error first;
  results.popError(first);
  std::string words(name);
  for (size_t i = 1; i < first.context.size(); ++i) words += first.context[i];
  words += ": " + first.description;
  return fail(Code::InvalidArgument, "{}", utf8Prefix(words, kLongestWords));
}

}  // namespace postern
