#include "query/filter/rule.h"

#include "support/sample_reads.h"

namespace postern {
namespace {

constexpr const char* kOrdersSchema = R"(
  CREATE TABLE orders (id INTEGER PRIMARY KEY, owner TEXT, org TEXT, total INTEGER);
  CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, item TEXT,
                      owner TEXT);
  CREATE TABLE marks (id INTEGER PRIMARY KEY, line_id INTEGER REFERENCES lines);
  INSERT INTO orders VALUES (1, 'u1', 'default', 10), (2, 'u2', 'north', 20);
  INSERT INTO lines VALUES (1, 1, 'pen', NULL), (2, 2, 'ink', NULL), (3, NULL, 'lost', 'u1');
  INSERT INTO marks VALUES (1, 1), (2, 2);)";

// Orders are closed and belong to their owner. Lines follow orders, and marks follow lines.
constexpr const char* kOrdersConfig = R"({entities: {
  orders: {rows: {read: {owner: '{{user.id}}'}}, roles: {boss: {rows: {read: true}}}},
  lines: {operations: ['read'], rows: {read: {$via: 'orders'}}},
  marks: {operations: ['read'], rows: {read: {$via: 'lines'}}}}})";

constexpr const char* kProjectsSchema = R"(
  CREATE TABLE projects (id INTEGER PRIMARY KEY);
  CREATE TABLE members (id INTEGER PRIMARY KEY, project_id INTEGER REFERENCES projects,
                        user_id TEXT, role TEXT);
  INSERT INTO projects VALUES (1), (2), (3), (4);
  INSERT INTO members VALUES (1, 1, 'u1', 'viewer'), (2, 1, 'u2', 'admin'), (3, 2, 'u1', 'admin'),
    (4, 4, 'u2', 'admin');)";

std::string readOnly(std::string_view entity, std::string_view rule) {
  return fmt::format("{{entities: {{{}: {{operations: ['read'], rows: {{read: {}}}}}}}}}", entity,
                     rule);
}

// Returns the customers that a rule admits. Ada (1) and Cy (3) have rep 3, and Bo (2) has rep 4.
std::string customersUnder(std::string_view rule, std::map<std::string, std::string> data = {},
                           const std::string& role = "user") {
  static SampleReads shop(kShopSchema, "{}");
  return shop.publish(readOnly("Customer", rule)).as("Bo", role, std::move(data)).ids("Customer");
}

Filter ruleOnNotes(std::string_view rule) {
  static const Entity notes{.name = "notes",
                            .fields = {{"org", Type::Text}, {"owner", Type::Text}}};
  return must(parseRule(json5(rule), notes, Catalog()));
}

std::string tiedIn(std::string_view rule, const Caller* caller = nullptr) {
  Strings names;
  for (const auto& [name, tests] : tiedFieldsOf(ruleOnNotes(rule), caller)) names.push_back(name);
  return join(names, " ");
}

TEST(Rule, MayBeTrueOrFalse) {
  EXPECT_EQ(customersUnder("true"), "1; 2; 3");
  EXPECT_EQ(customersUnder("false"), "");
}

TEST(Rule, ComparesWithTheCallersValues) {
  EXPECT_EQ(customersUnder("{name: '{{user.id}}'}"), "2");
  EXPECT_EQ(customersUnder("{name: '{{ user.role }}'}", {}, "Cy"), "3");
  EXPECT_EQ(customersUnder("{rep: {$gt: '{{user.data.rep}}'}}", {{"rep", "3"}}), "2");
}

TEST(Rule, SplitsAUsersListAtCommas) {
  EXPECT_EQ(customersUnder("{name: {$in: '{{user.data.of}}'}}", {{"of", "Ada, Cy"}}), "1; 3");
}

TEST(Rule, AdmitsNothingIfOneItemOfAUsersListIsWrong) {
  EXPECT_EQ(customersUnder("{rep: {$nin: '{{user.data.of}}'}}", {{"of", "3,x"}}), "");
}

TEST(Rule, AdmitsNothingWithoutAUsableValueEvenWhenNegated) {
  for (const char* rule :
       {"{rep: {$ne: '{{user.data.rep}}'}}", "{$nor: [{rep: '{{user.data.rep}}'}]}",
        "{rep: {$nin: ['{{user.data.rep}}']}}"}) {
    EXPECT_EQ(customersUnder(rule, {{"rep", "3"}}), "2") << rule;
    EXPECT_EQ(customersUnder(rule), "") << rule;
    EXPECT_EQ(customersUnder(rule, {{"rep", " "}}), "") << rule;
    EXPECT_EQ(customersUnder(rule, {{"rep", "three"}}), "") << rule;
  }
}

TEST(Rule, AdmitsNothingIfAnyBranchLacksItsValue) {
  EXPECT_EQ(customersUnder("{$or: [{id: 1}, {rep: '{{user.data.rep}}'}]}"), "");
}

TEST(Rule, NeedsNoValueOnceATestOfTheUserHasDecided) {
  const char* rule = "{$or: [{$user: {role: {$in: ['boss']}}}, {rep: '{{user.data.rep}}'}]}";
  EXPECT_EQ(customersUnder(rule, {}, "boss"), "1; 2; 3");
  EXPECT_EQ(customersUnder(rule, {{"rep", "4"}}), "2");
}

TEST(Rule, IsNotPassedByANegatedTestOfAValueThatTheUserLacks) {
  EXPECT_EQ(customersUnder("{$user: {'data.team': {$ne: 'temp'}}}"), "");
  EXPECT_EQ(customersUnder("{$user: {'data.team': {$ne: 'temp'}}}", {{"team", "core"}}), "1; 2; 3");
}

TEST(Rule, CanAskWhetherTheUserHasAValue) {
  EXPECT_EQ(customersUnder("{$user: {'data.team': {$exists: false}}}"), "1; 2; 3");
}

TEST(Rule, GivesACallerWhoIsNoPersonOnlyATenant) {
  const Caller key{.tenant = {"north"}};
  EXPECT_EQ(userValue(key, "tenant"), "north");
  EXPECT_TRUE(bindRule(ruleOnNotes("{owner: {$ne: '{{user.id}}'}}"), key).isConstant(false));
}

TEST(Rule, AdmitsNoUnreadableValueThroughANegation) {
  SampleReads reads(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);"
      "INSERT INTO t VALUES (1, 1), (2, 9), (3, 'nine')",
      readOnly("t", "{$nor: [{n: {$gt: 5}}]}"));
  EXPECT_EQ(reads.ids("t"), "1");
}

TEST(Rule, AdmitsNoMalformedJsonThroughANegation) {
  SampleReads reads(R"(CREATE TABLE t (id INTEGER PRIMARY KEY, doc JSON);
      INSERT INTO t VALUES (1, '{}'), (2, '{"shut": true}'), (3, '{"shut": true'))",
                    readOnly("t", "{'doc.shut': {$ne: true}}"));
  EXPECT_EQ(reads.ids("t"), "1");
}

TEST(Rule, RefusesAMistypedTemplateAndPointsAtIt) {
  const Entity notes{.name = "notes", .fields = {{"owner", Type::Text}}};
  for (const char* text : {"{{user.ID}}", "x{{user.id}}", "{user.id}", "{{user.data.}}"}) {
    const Json rule{{"$or", Json::array({Json{{"owner", Json{{"$ne", text}}}}})}};
    const auto parsed = parseRule(rule, notes, Catalog());
    ASSERT_FALSE(parsed) << text;
    EXPECT_EQ(parsed.error().detail, "/$or/0/owner/$ne");
  }
}

TEST(Rule, FollowsARelationIntoAClosedEntityByAHiddenKey) {
  SampleReads shop(kShopSchema, readOnly("Sale", "{'Customer.rep': '{{user.data.rep}}'}"));
  EXPECT_EQ(shop.publish("{entities: {Sale: {fields: {total: 'show'}}}}").rows("Sale"),
            "10.10; 0.70");
}

TEST(Via, FollowsAChainThroughAClosedEntityAndPassesNoNullKey) {
  SampleReads reads(kOrdersSchema, kOrdersConfig);
  EXPECT_EQ(reads.ids("lines"), "1");
  EXPECT_EQ(reads.ids("marks"), "1");
  EXPECT_EQ(reads.fields("orders"), "closed");
}

TEST(Via, FollowsTheRuleOfTheCallersRole) {
  EXPECT_EQ(SampleReads(kOrdersSchema, kOrdersConfig).as("bea", "boss").ids("marks"), "1; 2");
}

TEST(Via, ClosesOnlyItsOwnBranchForWhoeverLacksTheParentsValue) {
  SampleReads reads(kOrdersSchema, kOrdersConfig);
  reads.publish(R"({entities: {orders: {rows: {read: {owner: null, org: '{{user.data.org}}'}}},
      lines: {rows: {read: {$via: null, $or: [{$via: 'orders'}, {owner: '{{user.id}}'}]}}}}})");
  EXPECT_EQ(reads.ids("lines"), "3");
  EXPECT_EQ(reads.as("nia", "user", {{"org", "north"}}).ids("lines"), "2");
}

TEST(Via, OpensNothingWhenNegatedForWhoeverLacksTheParentsValue) {
  SampleReads reads(kOrdersSchema, readOnly("lines", "{$nor: [{$via: 'orders'}]}"));
  reads.publish("{entities: {orders: {rows: {read: {org: '{{user.data.org}}'}}}}}");
  EXPECT_EQ(reads.ids("lines"), "");
  EXPECT_EQ(reads.as("nia", "user", {{"org", "north"}}).ids("lines"), "1; 3");
}

TEST(Via, FollowsTheParentsTenantRule) {
  SampleReads reads(kOrdersSchema, readOnly("lines", "{$via: 'orders'}"));
  reads.publish("{entities: {orders: {tenant: {org: '{{user.tenant}}'}}}}");
  reads.caller.tenant = {.id = "north", .shares_source = true};
  EXPECT_EQ(reads.ids("lines"), "2");
}

TEST(Via, IsRefusedInACircle) {
  SampleReads reads("CREATE TABLE post (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES post)",
                    "{}");
  EXPECT_EQ(reads.mistakes(readOnly("post", "{$via: 'post_via_parent'}")),
            "$via goes in a circle: post -> post. Give one a rule of its own.");
}

TEST(Via, IsRefusedTowardsManyRows) {
  EXPECT_THAT(SampleReads(kOrdersSchema, "{}").mistakes(readOnly("orders", "{$via: 'lines'}")),
              StartsWith("$via follows a relation to one row, and orders has many lines."));
}

TEST(Via, IsRefusedTowardsAnEntityWithoutARule) {
  SampleReads reads(kOrdersSchema, readOnly("lines", "{$via: 'orders'}"));
  EXPECT_THAT(reads.mistakes("{entities: {orders: {operations: ['read']}}}"),
              StartsWith("$via follows the read rule of orders, which has none. "));
  EXPECT_THAT(reads.mistakes("{entities: {orders: {roles: {boss: {rows: {read: {id: 1}}}}}}}"),
              HasSubstr("which has none for everyone without a role of their own."));
}

TEST(Via, SuggestsTheRelationThatWasMeant) {
  EXPECT_EQ(SampleReads(kOrdersSchema, "{}").mistakes(readOnly("lines", "{$via: 'order'}")),
            R"(lines has no relation "order". Did you mean "orders"?)");
}

TEST(RelationKeys, TestTheSameRelatedRowInARule) {
  SampleReads reads(
      kProjectsSchema,
      readOnly("projects", "{'members.user_id': '{{user.id}}', 'members.role': 'admin'}"));
  EXPECT_EQ(reads.ids("projects"), "2");
}

TEST(RelationKeys, TestTheSameRelatedRowHoweverTheyAreSpelled) {
  SampleReads reads(kProjectsSchema, "{default_operations: ['read']}");
  EXPECT_EQ(reads.ids("projects", "{members: {user_id: 'u1'}, 'members.role': 'admin'}"), "2");
  EXPECT_EQ(
      reads.ids("members", "{'projects.members.user_id': 'u1', 'projects.members.role': 'admin'}"),
      "3");
}

TEST(RelationKeys, TestDifferentRowsUnderAnd) {
  EXPECT_EQ(SampleReads(kProjectsSchema, "{default_operations: ['read']}")
                .ids("projects", "{$and: [{'members.user_id': 'u1'}, {'members.role': 'admin'}]}"),
            "1; 2");
}

TEST(RelationKeys, CountOnlyReadableRowsForExists) {
  SampleReads reads(kProjectsSchema, readOnly("members", "{user_id: '{{user.id}}'}"));
  reads.publish("{default_operations: ['read']}");
  EXPECT_EQ(reads.ids("projects", "{members: {$exists: false}}"), "3; 4");
  EXPECT_EQ(reads.ids("projects", "{members: {$exists: true}}"), "1; 2");
}

TEST(TenantRule, MustHoldInEveryBranch) {
  EXPECT_TRUE(confinesToTenant(ruleOnNotes("{org: '{{user.tenant}}', owner: 'a'}")));
  EXPECT_FALSE(confinesToTenant(ruleOnNotes("{$or: [{org: '{{user.tenant}}'}, {owner: 'a'}]}")));
  EXPECT_FALSE(confinesToTenant(ruleOnNotes("{org: {$in: ['{{user.tenant}}', 'shared']}}")));
  EXPECT_FALSE(confinesToTenant(ruleOnNotes("{org: {$ne: '{{user.tenant}}'}}")));
}

TEST(TiedFields, AreThoseThatOnlySomeBranchesCompareWithTheCaller) {
  EXPECT_EQ(tiedIn("{$or: [{org: '{{user.data.org}}'}, {owner: '{{user.id}}'}]}"), "org owner");
  EXPECT_EQ(tiedIn("{org: '{{user.data.org}}', $or: [{owner: 'a'}, {owner: 'b'}]}"), "");
}

TEST(TiedFields, AreNoneForACallerWhoseRolePassesEveryRow) {
  const Caller admin{.user = User{.id = "ada", .role = "admin"}};
  EXPECT_EQ(tiedIn("{$or: [{owner: '{{user.id}}'}, {$user: {role: 'admin'}}]}", &admin), "");
}

}  // namespace
}  // namespace postern
