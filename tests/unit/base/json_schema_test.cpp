#include "base/json_schema/json_schema.h"

#include "support/basics.h"

namespace postern {
namespace {

std::string schemaFlaw(std::string_view schema) {
  return refusal(JsonSchema::compile(must(parseJson(schema))));
}

std::string checked(std::string_view schema, const Json& value) {
  return refusal(JsonSchema(must(parseJson(schema))).check(value, "v"));
}

// Each of `valid` fits the schema, which can be published, and each of `invalid` does not.
void expectVerdicts(std::string_view schema, std::string_view valid, std::string_view invalid) {
  SCOPED_TRACE(schema);
  EXPECT_EQ(schemaFlaw(schema), "ok");
  for (const Json& value : must(parseJson(valid))) EXPECT_EQ(checked(schema, value), "ok") << value;
  for (const Json& value : must(parseJson(invalid)))
    EXPECT_THAT(checked(schema, value), StartsWith("INVALID_ARGUMENT: v")) << value;
}

TEST(JsonSchema, ChecksTheKeywordsOf202012) {
  expectVerdicts(R"({"dependentRequired": {"a": ["b"]}})", R"([{}, {"a": 1, "b": 1}, 1])",
                 R"([{"a": 1}])");
  expectVerdicts(R"({"dependentSchemas": {"a": {"maxProperties": 1}}})", R"([{"a": 1}])",
                 R"([{"a": 1, "b": 1}])");
  expectVerdicts(R"({"prefixItems": [{"type": "integer"}, {"type": "string"}], "items": false})",
                 R"([[], [1.0], [1, "a"]])", R"([["a"], [1, "a", 2]])");
  expectVerdicts(R"({"contains": {"const": 1}, "minContains": 2, "maxContains": 3})", "[[1, 2, 1]]",
                 "[[], [1], [1, 1, 1, 1]]");
  expectVerdicts(R"({"contains": {"const": 1}, "minContains": 0})", "[[], [2]]", "[]");
  expectVerdicts(
      R"({"patternProperties": {"^x-": {"type": "string"}}, "additionalProperties": false})",
      R"([{"x-a": ""}])", R"([{"x-a": 1}, {"y": ""}])");
  expectVerdicts(R"({"multipleOf": 0.01})", "[19.99, 0, -0.07, 1e9]", "[0.001, 19.995]");
  expectVerdicts(R"({"maximum": 9007199254740992})", "[9007199254740992]", "[9007199254740993]");
  expectVerdicts(R"({"maximum": 18446744073709551615})", "[9223372036854775807]", "[1e20]");
  expectVerdicts(R"({"format": "date-time"})", R"(["2024-02-29T23:59:60.5+01:00", 1])",
                 R"(["2023-02-29T00:00:00Z", "2024-02-29"])");
}

TEST(JsonSchema, CountsAsEvaluatedOnlyWhatAPassingSchemaApplied) {
  expectVerdicts(
      R"({"anyOf": [{"properties": {"a": {"const": 1}}}, {"properties": {"b": true}}],
          "not": {"required": ["z"], "properties": {"c": true}}, "unevaluatedProperties": false})",
      R"([{"a": 1, "b": 2}])", R"([{"a": 2, "b": 2}, {"c": 1}])");
  expectVerdicts(R"({"properties": {"a": true}, "allOf": [{"unevaluatedProperties": false}]})",
                 "[{}]", R"([{"a": 1}])");
  expectVerdicts(
      R"({"allOf": [{"prefixItems": [true]}], "contains": {"const": 5}, "unevaluatedItems": false})",
      "[[0, 5, 5]]", "[[0, 5, 6]]");
}

TEST(JsonSchema, ChecksTheOlderDialectsAsDeclared) {
  expectVerdicts(
      R"({"items": [{"const": 1}], "additionalItems": false, "dependencies": {"a": ["b"]}})",
      "[[1]]", R"([[2], [1, 1], {"a": 1}])");
  const std::string rest =
      R"("definitions": {"n": true}, "$ref": "#/definitions/n", "maximum": 1})";
  expectVerdicts("{" + rest, "[1]", "[2]");
  expectVerdicts(R"({"$schema": "http://json-schema.org/draft-07/schema#", )" + rest, "[2]", "[]");
}

TEST(JsonSchema, FollowsEveryKindOfLocalReference) {
  for (const char* reference : {"#/$defs/a~1b%20c", "#one", "part.json", "#/elsewhere/0",
                                "https://app.example/s/part.json#/$defs/inner"}) {
    expectVerdicts(fmt::format(R"({{"$id": "https://app.example/s/all.json", "$ref": "{}",
      "elsewhere": [{{"$ref": "#one"}}], "$defs": {{"a/b c": {{"$anchor": "one", "const": 1}},
      "part": {{"$id": "part.json", "$ref": "#/$defs/inner", "$defs": {{"inner": {{"const": 1}}}}}}}}}})",
                               reference),
                   "[1]", "[2]");
  }
  const std::string tree = R"({"type": "array", "items": {"anyOf": [{"$ref": "#"}]}})";
  const std::string deepest =
      std::string(kMaxJsonDepth - 1, '[') + std::string(kMaxJsonDepth - 1, ']');
  expectVerdicts(tree, "[" + deepest + "]", "[[[[1]]]]");
}

TEST(JsonSchema, RefusesToPublishWhatItCannotCheck) {
  for (const char* ring :
       {R"({"$ref": "#"})", R"({"$defs": {"n": {"allOf": [{"$ref": "#/$defs/n"}]}}})",
        R"({"not": {"$ref": "#/x"}, "x": {"if": {"$ref": "#"}}})",
        R"({"dependentSchemas": {"a": {"oneOf": [true, {"$ref": "#"}]}}})",
        R"({"$anchor": "me", "dependencies": {"a": {"$ref": "#me"}}})"})
    EXPECT_THAT(schemaFlaw(ring), HasSubstr("in a ring")) << ring;
  for (const auto& [schema, words] : std::map<std::string, std::string>{
           {R"({"$schema": "http://json-schema.org/draft-04/schema#"})",
            "#/$schema names a dialect"},
           {R"({"$schema": "https://app.example/mine"})", "#/$schema names a dialect"},
           {R"({"items": {"$dynamicRef": "#a"}})", "#/items/$dynamicRef is not supported"},
           {R"({"$ref": "https://app.example/a"})", "another document"},
           {R"({"$ref": "#/$defs/gone"})", "names nothing"},
           {R"({"$ref": "#/title", "title": "x"})", "#/title must be an object"},
           {R"({"properties": {"a": {"type": "text"}}})", "#/properties/a/type must be"},
           {R"({"multipleOf": 0})", "above 0"},
           {R"({"required": true})", "a list of names"},
           {R"({"patternProperties": {"(": true}})", "no regular expression"}})
    EXPECT_THAT(schemaFlaw(schema), HasSubstr(words));

  Json chain;
  for (int i = 0; i < 2000; ++i)
    chain["$defs"][std::to_string(i)]["$ref"] = fmt::format("#/$defs/{}", i + 1);
  chain["$defs"]["2000"] = true;
  EXPECT_THAT(refusal(JsonSchema::compile(chain)), HasSubstr("more than 64"));
}

TEST(JsonSchema, APublishedRingRefusesOnlyWhatReachesIt) {
  const std::string schema =
      R"({"$schema": "mine", "properties": {"n": {"not": {"$ref": "#/$defs/n"}}},
    "$defs": {"n": {"anyOf": [{"$ref": "#/$defs/n"}, {"$ref": "#/$defs/n"}]}}})";
  EXPECT_EQ(checked(schema, {{"other", 1}}), "ok");
  EXPECT_THAT(checked(schema, {{"n", 1}}), StartsWith("INVALID_ARGUMENT: v cannot be checked"));
}

TEST(JsonSchema, MatchesPatternsAsJavaScriptDoes) {
  expectVerdicts(R"({"pattern": "^\\p{L}.\\u00e9\\d$", "maxLength": 4})", R"(["Ж😀é1"])",
                 R"(["Ж😀é1\n", "1aé1", "Жaé٣"])");
  EXPECT_EQ(checked(R"({"pattern": "^[ab]*$"})", std::string(500'000, 'a')), "ok");
}

TEST(JsonSchema, GivesUpOnWhatWouldNeverEnd) {
  EXPECT_THAT(checked(R"({"not": {"pattern": "^(a+)+$"}})", std::string(60, 'a') + "b"),
              StartsWith("OVER_LIMIT"));
  Json doubling{{"$ref", "#/$defs/0"}, {"$defs", {{"30", true}}}};
  for (int i = 0; i < 30; ++i) {
    const Json next{{"$ref", fmt::format("#/$defs/{}", i + 1)}};
    doubling["$defs"][std::to_string(i)]["allOf"] = Json::array({next, next, next, next});
  }
  EXPECT_THAT(refusal(JsonSchema(doubling).check(1, "v")), StartsWith("OVER_LIMIT"));
}

TEST(JsonSchema, SaysWhereAValueDeparts) {
  EXPECT_EQ(checked(R"({"properties": {"to": {"items": {"minimum": 3}}}})", {{"to", {3, 2}}}),
            "INVALID_ARGUMENT: v.to[1]: It must be at least 3.");
  expectVerdicts(R"({"uniqueItems": true})", R"([[1, true, "1", [1], [2], {"a": 1}, {"a": 2}]])",
                 R"([[1, 1.0], [{"a": [1]}, 0, {"a": [1]}]])");
}

}  // namespace
}  // namespace postern
