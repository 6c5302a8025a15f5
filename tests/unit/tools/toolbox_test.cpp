#include "tools/toolbox.h"

#include <regex>

#include "support/sample_app.h"

namespace postern {
namespace {

constexpr const char* kShopSchema = R"(
  CREATE TABLE client (id INTEGER PRIMARY KEY, name TEXT, password TEXT);
  CREATE TABLE wage (id INTEGER PRIMARY KEY, amount REAL);)";

Json listingOf(const std::string& schema, std::string_view config, bool writes = true) {
  const PublicationPtr publication = SampleApp(schema).publish(config);
  const Toolbox toolbox(*publication, publication->viewFor(assistantOf(*publication, "ann")),
                        writes);
  return Json::parse(toolbox.listing());
}

std::string namesIn(const Json& listing) {
  Strings names;
  for (const Json& tool : listing) names.push_back(tool["name"]);
  return join(names, " ");
}

TEST(Toolbox, HasAQueryForEachEntityBetweenDescribeAndAggregate) {
  EXPECT_EQ(namesIn(listingOf(kShopSchema, R"("default_operations": ["read"])")),
            "describe query_client query_wage aggregate");
}

TEST(Toolbox, HasOneQueryInTheCompactStyle) {
  const Json listing =
      listingOf(kShopSchema, R"("default_operations": ["read"], "tool_style": "compact")");
  EXPECT_EQ(namesIn(listing), "describe query aggregate");
  EXPECT_EQ(toJson(listing[1]["inputSchema"]["properties"]["entity"]["enum"]),
            R"(["client","wage"])");
}

TEST(Toolbox, HasToolsThatWriteOnlyWithTheWriteScope) {
  constexpr std::string_view kConfig =
      R"("entities": {"wage": {"operations": ["read", "update"]}})";
  EXPECT_EQ(namesIn(listingOf(kShopSchema, kConfig, false)), "describe query_wage aggregate");
  EXPECT_EQ(namesIn(listingOf(kShopSchema, kConfig, true)),
            "describe query_wage aggregate update_wage list_proposals withdraw_proposal");
}

TEST(Toolbox, NamesNoHiddenFieldAndNoClosedEntity) {
  const std::string listing = toJson(listingOf(kShopSchema, R"("entities": {"client": {
    "operations": ["read", "create"], "fields": {"*": "show", "password": "hide"}}})"));
  EXPECT_THAT(listing, HasSubstr("query_client"));
  EXPECT_THAT(listing, Not(HasSubstr("password")));
  EXPECT_THAT(listing, Not(HasSubstr("wage")));
}

TEST(Toolbox, MarksAsDestructiveOnlyWhatChangesRowsWithoutApproval) {
  Strings destructive;
  for (const Json& tool : listingOf(kShopSchema, R"("entities": {"wage": {
    "operations": ["read", "create", "update", "delete"],
    "writes": {"create": "direct", "update": "direct"}}})")) {
    if (tool["annotations"]["destructiveHint"] == true) destructive.push_back(tool["name"]);
  }
  EXPECT_EQ(destructive, Strings{"update_wage"});
}

TEST(Toolbox, EveryToolNameIncludesThoseThatWrite) {
  const PublicationPtr publication =
      SampleApp(kShopSchema).publish(R"("entities": {"wage": {"operations": ["read", "delete"]}})");
  EXPECT_EQ(join(everyToolName(*publication), " "),
            "aggregate delete_wage describe list_proposals query_wage withdraw_proposal");
}

void expectPlainSchema(const Json& schema) {
  EXPECT_TRUE(schema.contains("type")) << schema;
  for (const char* keyword : {"$schema", "$ref", "oneOf", "anyOf", "allOf"})
    EXPECT_FALSE(schema.contains(keyword)) << schema;
  if (member(schema, "type") == "array") expectPlainSchema(member(schema, "items"));
  for (const auto& item : member(schema, "properties").items()) {
    EXPECT_TRUE(std::regex_match(item.key(), std::regex(R"([\w.-]{1,64})"))) << item.key();
    expectPlainSchema(item.value());
  }
}

TEST(Toolbox, KeepsToWhatEveryClientAcceptsWhateverTheTablesAreCalled) {
  const std::string schema = fmt::format(
      R"(CREATE TABLE "Order Line" ("Unit Price" REAL, a INTEGER, b TEXT, PRIMARY KEY (a, b));
         CREATE TABLE order_line (id INTEGER PRIMARY KEY);
         CREATE TABLE "顧客" (id TEXT PRIMARY KEY);
         CREATE TABLE {} (id INTEGER PRIMARY KEY);)",
      join(Strings(12, "VeryLong"), ""));
  for (const auto& [style, count] : {std::pair("per_entity", 6U), std::pair("compact", 3U)}) {
    const Json listing = listingOf(schema, fmt::format(R"("tool_style": "{}",
      "default_operations": ["read"],
      "entities": {{"order_line": {{"description": "Kept for history."}}}})",
                                                       style));
    std::set<std::string> names;
    for (const Json& tool : listing) {
      const std::string name = tool["name"];
      names.insert(name);
      EXPECT_TRUE(std::regex_match(name, std::regex("[a-z0-9_]{1,48}"))) << name;
      EXPECT_EQ(tool["inputSchema"]["type"], "object");
      EXPECT_EQ(tool["annotations"]["readOnlyHint"], true);
      EXPECT_EQ(tool["annotations"]["destructiveHint"], false);
      EXPECT_EQ(tool["annotations"]["openWorldHint"], false);
      expectPlainSchema(tool["inputSchema"]);
      expectPlainSchema(tool["outputSchema"]);
    }
    EXPECT_EQ(names.size(), count);
    EXPECT_THAT(toJson(listing), HasSubstr("Kept for history."));
  }
}

}  // namespace
}  // namespace postern
