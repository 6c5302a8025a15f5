#include "config/tools/sql_template.h"
#include "support/sample_reads.h"

namespace postern {
namespace {

// Returns each result of the SQL as "name: SQL", or the mistake.
std::string templateOf(std::string_view sql, const Dialect& dialect = Dialect::Sqlite) {
  const auto sections =
      parseSqlTemplate(sql, "t.sql", dialect, json5(R"({ids: [1, -2], s: "it's \\"})"));
  if (!sections) return sections.error().message;
  Strings results;
  for (const auto& [name, pieces] : *sections) results.push_back(name + ": " + spellSql(pieces));
  return join(results, "; ");
}

// The shop, with a tool "sums" that runs `sql` and has one result.
struct ShopWithTool : SampleReads {
  explicit ShopWithTool(const std::string& sql) { must(writeFile(app.folder() / "t.sql", sql)); }

  static std::string tool(const std::string& keys) {
    return "{tools: {sums: {description: 'Sums.', sql: 't.sql', "
           "results: {all: {one: true, fields: {n: 'integer'}}}, " +
           keys + "}}, time_zone: 'Asia/Tokyo'}";
  }
};

// Returns what the SQL gets for a parameter, at 20:00 UTC on 31 March 2024, or the refusal.
std::string argumentOf(const std::string& parameter, std::string_view arguments) {
  ShopWithTool shop("SELECT :p AS n");
  shop.publish(ShopWithTool::tool("parameters: {p: " + parameter + "}"));
  const Instant now = instantOf(std::string_view("2024-03-31T20:00Z")).value();
  const auto plan =
      shop.planner().namedQuery({.tool = "sums", .arguments = json5(arguments), .now = now});
  if (!plan) return refusal(plan);
  std::string json;
  appendCellJson(json, viewOf(plan->namedQuery()->arguments.at("p")), {});
  return json;
}

TEST(SqlTemplate, DropsCommentsAndLayoutButNothingInAString) {
  EXPECT_EQ(templateOf("SELECT  /* a */ '--  :x {{y}}' -- b\n FROM {{ Sale where id = :p }};"),
            ": SELECT '--  :x {{y}}' FROM {{Sale where id = :p}}");
}

TEST(SqlTemplate, StartsEachResultWithWhatPrecedesTheFirst) {
  EXPECT_EQ(templateOf("WITH w AS (SELECT 1)\n-- result: a\nSELECT 2;\n-- result: b\nSELECT 3"),
            "a: WITH w AS (SELECT 1) SELECT 2; b: WITH w AS (SELECT 1) SELECT 3");
}

TEST(SqlTemplate, WritesConstantsAsLiteralsOfTheDialect) {
  EXPECT_EQ(templateOf("({{constants.ids}})"), ": ( 1, (-2) )");
  EXPECT_EQ(templateOf("{{constants.s}}"), R"(: 'it''s \')");
  EXPECT_EQ(templateOf("{{constants.s}}", Dialect::Postgres), R"(: E'it''s \\')");
}

TEST(SqlTemplate, RefusesASecondStatementOrAnUnbalancedParenthesisByLine) {
  EXPECT_EQ(templateOf("SELECT 1;\nDELETE FROM t"),
            "t.sql:2: Each result is one SELECT, and ends at ;.");
  EXPECT_EQ(templateOf("SELECT 1) UNION (SELECT 2"), "t.sql:1: This ) closes nothing.");
}

TEST(SqlTemplate, RefusesWhatItsDialectCouldReadOtherwise) {
  EXPECT_THAT(templateOf("SELECT a[1]"), StartsWith("t.sql:1: [ has no use here."));
  EXPECT_EQ(templateOf("SELECT a[1]", Dialect::Postgres), ": SELECT a[1]");
  EXPECT_EQ(templateOf(R"(SELECT 'a\')", Dialect::Postgres),
            "t.sql:1: A backslash cannot stand before a quote. Use chr(92).");
}

TEST(NamedTool, MustDeclareExactlyTheParametersThatItUses) {
  EXPECT_EQ(ShopWithTool("SELECT :q AS n")
                .mistakes(ShopWithTool::tool("parameters: {p: {type: 'text'}}")),
            "The SQL uses :q, which \"parameters\" lacks.\nt.sql never uses :p.");
}

TEST(NamedTool, CannotReadAnEntityThatIsNotExposed) {
  EXPECT_THAT(ShopWithTool("SELECT 1 FROM {{Sales}}").mistakes(ShopWithTool::tool("")),
              StartsWith(R"("Sales" is no entity with "operations": ["read"].)"));
}

TEST(NamedTool, CannotTakeAGeneratedToolsName) {
  EXPECT_THAT(SampleReads().mistakes("{tools: {query_sale: {built_in: 'help'}}}"),
              StartsWith("A generated tool has this name."));
}

TEST(NamedTool, IsAbsentForAnotherRoleOrWhereItLooksUpAMaskedField) {
  ShopWithTool shop("SELECT 1 AS n");
  shop.publish(ShopWithTool::tool("roles: ['boss']"));
  EXPECT_EQ(refusal(shop.planner().namedQuery({"sums"})),
            R"(UNKNOWN_TOOL: There is no tool "sums".)");
  EXPECT_EQ(refusal(shop.as("bea", "boss").planner().namedQuery({"sums"})), "ok");
  ShopWithTool prober("SELECT 1 AS n FROM {{Customer where email = :p}}");
  EXPECT_TRUE(
      prober.publish(ShopWithTool::tool("parameters: {p: {type: 'text'}}")).view().tools.empty());
}

TEST(ToolArgument, TakesTodayAndATimeWithoutAnOffsetInThePeoplesZone) {
  EXPECT_EQ(argumentOf("{type: 'date', default: 'today'}", "{}"), R"("2024-04-01")");
  EXPECT_EQ(argumentOf("{type: 'datetime'}", "{p: '2024-04-01T00:30'}"),
            R"("2024-03-31T15:30:00.000Z")");
}

TEST(ToolArgument, IsHeldToItsBounds) {
  const char* bounded = "{type: 'integer', min: 1, max: 9}";
  EXPECT_EQ(argumentOf(bounded, "{p: '9'}"), "9");
  EXPECT_EQ(argumentOf(bounded, "{p: 10}"), "INVALID_ARGUMENT: p is at most 9.");
  EXPECT_EQ(argumentOf(bounded, "{p: 1.5}"), "INVALID_ARGUMENT: p takes a whole number.");
}

TEST(ToolArgument, IsLeftOutIfItIsBlank) {
  EXPECT_EQ(argumentOf("{type: 'integer'}", "{p: ' '}"), "null");
  EXPECT_EQ(argumentOf("{type: 'text', required: true, description: 'Who.'}", "{p: ''}"),
            "INVALID_ARGUMENT: p is required. Who.");
}

}  // namespace
}  // namespace postern
