#include <random>

#include "support/sample_reads.h"

namespace postern {
namespace {

// Returns the mistakes of a config whose second line starts with `text`, from their line numbers
// on.
std::string mistakeAt(const std::string& text) {
  static SampleApp app(kShopSchema);
  const auto draft = app.compile("\n" + text);
  if (draft) return "ok";
  const std::string& message = draft.error().message;
  return message.substr(message.find("postern.jsonc:") + std::string_view("postern.jsonc:").size());
}

// The same for keys of the entity Sale, which start the third line.
std::string mistakeInSale(const std::string& keys) {
  return mistakeAt("\"entities\": { \"Sale\": {\n" + keys + " } }");
}

std::string shopMistakes(std::string_view patch) {
  static SampleReads shop;
  return shop.mistakes(patch);
}

std::string saleMistakes(std::string_view keys) {
  return shopMistakes(fmt::format("{{entities: {{Sale: {{{}}}}}}}", keys));
}

TEST(ConfigMistake, NamesTheNearestKey) {
  EXPECT_EQ(mistakeAt(R"("tool_stile": "compact")"),
            R"(2:1: Unknown key "tool_stile". The nearest valid key is "tool_style".)");
}

TEST(ConfigMistake, ListsTheChoices) {
  EXPECT_EQ(mistakeAt(R"("tool_style": "small")"),
            R"(2:1: "tool_style" cannot be "small". Use one of: per_entity, compact.)");
}

TEST(ConfigMistake, HintsAtWhatBrokeTheSyntax) {
  EXPECT_THAT(mistakeAt(R"("name": "a" "url": "b")"), testing::ContainsRegex("^2:13: .*comma"));
  EXPECT_THAT(mistakeAt(R"("name": “Shop”)"), testing::ContainsRegex("^2:9: .*quot"));
}

TEST(ConfigMistake, IsAKeyThatStandsTwice) {
  EXPECT_THAT(mistakeAt(R"("source": "sqlite:other.db")"),
              testing::ContainsRegex("^2:[0-9]: .*twice"));
}

TEST(ConfigMistake, GivesTheRangeOfANumber) {
  EXPECT_EQ(
      mistakeAt(R"("limits": { "calls_per_minute": "60" })"),
      R"(2:13: "calls_per_minute" must be a whole number from 1 to 1000000000, without quotes.)");
}

TEST(ConfigMistake, IsAPublicAddressWithoutTls) {
  EXPECT_THAT(mistakeAt(R"("url": "http://db.example")"), testing::ContainsRegex("^2:1: .*HTTPS"));
}

TEST(ConfigMistake, SuggestsTheEntityOrFieldThatWasMeant) {
  EXPECT_EQ(mistakeAt(R"("entities": { "Sales": {} })"),
            R"(2:15: There is no entity "Sales". Did you mean "Sale"?)");
  EXPECT_EQ(mistakeInSale(R"("fields": { "totl": "hide" })"),
            R"(3:13: Sale has no field "totl". Did you mean "total"?)");
}

TEST(ConfigMistake, IsARuleThatStandsUnderNoOperation) {
  EXPECT_THAT(mistakeInSale(R"("rows": { "id": 1 })"),
              testing::ContainsRegex("^3:11: .*rules go under an operation"));
}

TEST(ConfigMistake, PointsIntoARule) {
  EXPECT_THAT(mistakeInSale(R"("rows": { "read": { "id": { "$ne": "{{user.ID}}" } } })"),
              StartsWith(R"(3:29: "{{user.ID}}" is not a user value.)"));
}

TEST(ConfigMistake, IsAnOperationThatTheClassForbids) {
  EXPECT_EQ(
      mistakeInSale(R"("class": "financial", "operations": ["read", "update"])"),
      R"(3:23: Sale has class "financial", so it can never be written. Set "operations" to ["read"].)");
  EXPECT_EQ(
      mistakeInSale(R"("class": "internal", "operations": ["read"])"),
      R"(3:22: Sale has class "internal", so it can never be exposed. Set "operations" to [].)");
}

TEST(ConfigMistake, IsATenantRuleThatKeepsNoTenantsApart) {
  EXPECT_THAT(mistakeInSale(R"("tenant": { "id": 1 })"),
              StartsWith("3:1: A tenant rule must make a field equal {{user.tenant}}"));
  EXPECT_THAT(saleMistakes("tenant: 'rls'"), HasSubstr("SQLite has none, so give a rule"));
}

TEST(ConfigMistake, IsATenantRuleThatJoinsByNoKey) {
  EXPECT_THAT(saleMistakes("relations: {twin: {entity: 'Customer', on: {total: 'rep'}}}, "
                           "tenant: {'twin.name': '{{user.tenant}}'}"),
              HasSubstr("only by a key"));
}

TEST(ConfigMistake, IsReportedWithAllTheOthers) {
  EXPECT_EQ(shopMistakes("{name: 1, shared_sources: 'no'}"),
            "\"name\" must be text in double quotes.\n"
            "\"shared_sources\" must be true or false, without quotes.");
}

TEST(ConfigMistake, IsAZoneThatIsNoIanaName) {
  for (const char* patch : {"{time_zone: 'Tokyo'}", "{stored_time_zone: 'localtime'}"})
    EXPECT_THAT(shopMistakes(patch), HasSubstr("is not a time zone. Give an IANA name"));
}

TEST(ConfigMistake, IsAnMcpPathThatPosternUses) {
  EXPECT_EQ(shopMistakes("{mcp_path: '/admin/mcp'}"),
            R"(Postern uses /admin itself. Choose another path, such as "/mcp".)");
}

TEST(ConfigMistake, IsASecretInTheFileWhichItNeverRepeats) {
  for (const char* patch :
       {"{alerts: {webhook: {url: 'https://hooks.example', secret: 'sesame'}}}",
        "{chat: {url: 'https://chat.example', model: 'm', key: 'sesame'}}",
        "{handlers: {url: 'https://u:sesame@app.example'}}",
        "{auth: {oidc: {url: 'https://id.example', client_id: 'c', client_secret: 'sesame'}}}",
        "{auth: {supabase: {url: 'https://p.example', publishable_key: 'sb_secret_sesame'}}}"}) {
    EXPECT_NE(shopMistakes(patch), "ok") << patch;
    EXPECT_EQ(shopMistakes(patch).find("sesame"), std::string::npos) << patch;
  }
}

TEST(ConfigMistake, IsAClaimThatPeopleCanEdit) {
  EXPECT_THAT(shopMistakes("{auth: {issuer: {url: 'https://id.example', client_id: 'c', "
                           "claims: {role: 'https://app.example/user_metadata.role'}}}}"),
              StartsWith("People can edit their own user_metadata."));
}

TEST(ConfigMistake, IsKeepingTokensInGovernedMode) {
  EXPECT_EQ(shopMistakes("{governance: {governed: true, keep_tokens_on_narrowing: true}}"),
            "In governed mode every change to the surface ends all tokens. Take this out.");
}

TEST(ConfigMistake, IsAWriteWithoutRead) {
  EXPECT_EQ(saleMistakes("operations: ['create']"),
            R"(A write reaches only what can be read. Add "read".)");
}

TEST(ConfigMistake, IsAWriteWithoutAKey) {
  EXPECT_EQ(SampleReads("CREATE TABLE t (n)", "{}")
                .mistakes("{entities: {t: {operations: ['read', 'update']}}}"),
            R"(Writing needs a key. Add "key": ["FIELD"].)");
}

TEST(ConfigMistake, IsAnOpenEntityWithEveryFieldHidden) {
  EXPECT_THAT(saleMistakes("fields: {}"), StartsWith("Every field of Sale is hidden."));
}

TEST(ConfigMistake, IsADefaultOrAStampOfTheWrongType) {
  EXPECT_EQ(saleMistakes("fields: {'*': 'show', customer: {default: 'Ada'}}"),
            "customer takes a whole number.");
  EXPECT_THAT(saleMistakes("fields: {'*': 'show', total: {on_create: '{{now}}'}}"),
              StartsWith("This is {{now}}, for a time,"));
}

TEST(ConfigMistake, IsACheckOnReads) {
  EXPECT_EQ(saleMistakes("checks: [{code: 'NO', message: 'No.', on: ['read']}]"),
            R"(Checks are for writes. For reads, use "rows".)");
}

TEST(Config, OpensNothingByDefault) {
  const Draft draft = must(SampleReads(kShopSchema, "{}").compile());
  EXPECT_EQ(draft.surface.catalog.names(), Strings());
  EXPECT_EQ(draft.warnings,
            Strings{R"(Every entity is closed. Open one with "operations": ["read"].)"});
}

TEST(Config, NamesAToolForEachOperationOrAFewInAll) {
  SampleReads shop;
  EXPECT_EQ(
      must(shop.compile("{entities: {Sale: {operations: ['delete', 'read']}}}")).surface.tools,
      (Strings{"describe", "aggregate", "query_customer", "query_sale", "delete_sale",
               "list_proposals", "withdraw_proposal"}));
  EXPECT_EQ(must(shop.compile("{tool_style: 'compact'}")).surface.tools,
            (Strings{"describe", "aggregate", "query"}));
}

TEST(Config, GivesEntitiesOfLikeNamesToolsOfTheirOwn) {
  SampleReads reads("CREATE TABLE SaleLine (id); CREATE TABLE sale_line (id)",
                    "{default_operations: ['read']}");
  const Surface& surface = reads.live()->surface();
  EXPECT_THAT(surface.toolName("read", "SaleLine"),
              testing::MatchesRegex("query_sale_line_[0-9a-f]{6}"));
  EXPECT_NE(surface.toolName("read", "SaleLine"), surface.toolName("read", "sale_line"));
}

TEST(Config, DropsFromADefaultWhatAClassForbids) {
  SampleReads shop(
      kShopSchema,
      "{default_operations: ['read', 'update'], entities: {Sale: {class: 'financial'}}}");
  EXPECT_EQ(shop.view().writable, Strings{"Customer"});
}

TEST(Config, LetsNoDefaultOpenALogOrAStoreOfCredentials) {
  SampleReads reads("CREATE TABLE audit_log (id); CREATE TABLE api_tokens (id)",
                    "{default_operations: ['read']}");
  EXPECT_EQ(reads.view().catalog.names(), Strings());
  EXPECT_EQ(reads.publish("{entities: {audit_log: {operations: ['read']}}}").fields("audit_log"),
            "id");
}

TEST(Config, WarnsOfACredentialThatIsShown) {
  EXPECT_EQ(
      must(SampleReads().compile("{entities: {Customer: {fields: {password: 'show'}}}}")).warnings,
      Strings{R"(Customer.password looks like a credential and is shown. Set it to "hide".)"});
}

TEST(Config, PublishesAHiddenFieldOnlyIfARuleNeedsIt) {
  const Draft draft =
      must(SampleReads().compile("{entities: {Customer: {fields: {rep: 'hide'}}}}"));
  EXPECT_EQ(draft.surface.catalog.find("Customer")->fieldNames(),
            (Strings{"id", "name", "email", "rep"}));
}

TEST(Config, CompilesOrIsRefusedInItsOwnWordsWhateverValueStandsAnywhere) {
  const Json sound =
      json5(R"({time_zone: 'Asia/Tokyo', stored_time_zone: 'UTC', limits: {rows_per_day: 9},
    auth: {issuer: {url: 'https://id.example', client_id: 'c', claims: {data: {a: 'b'}}, scopes: ['s']}},
    entities: {
      Customer: {operations: ['read'], fields: {'*': 'show', name: {read: {rep: {$in: [3]}}}},
                 rows: {read: {$or: [{rep: '{{user.data.rep}}'}, {$user: {role: 'boss'}}]}},
                 roles: {boss: {operations: ['read'], fields: {'*': 'show'}, rows: {read: true}}}},
      Sale: {operations: ['read', 'create'], key: ['id'], tenant: 'common', writes: {create: 'direct'},
             relations: {buyer: {entity: 'Customer', on: {customer: 'id'}}},
             rows: {read: {$via: 'buyer'}}, summarizes: {Customer: ['rep']},
             fields: {'*': 'show', total: {default: 1, schema: {minimum: 0}}},
             checks: [{code: 'BIG', message: 'Less.', rule: {total: {$lt: 9}}, on: ['create']}]}},
    tools: {recent: {built_in: 'query', entity: 'Sale', limit: 2}}})");
  const Json odd =
      json5("[null, true, -1, 1.5, '', '*', '{{', '$via', [], {}, [null], [[]], {'': null}]");
  SampleApp app(kShopSchema);
  const auto compile = [&](const Json& config) {
    const std::string text = toJson(config);
    return app.compile(text.substr(1, text.size() - 2));
  };
  ASSERT_EQ(refusal(compile(sound)), "ok");
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat
  const Json leaves = sound.flatten();
  for (const auto& leaf : leaves.items()) {
    for (Json::json_pointer place(leaf.key()); !place.empty(); place.pop_back()) {
      Json config = sound;
      config[place] = odd[random() % odd.size()];
      const auto draft = compile(config);
      const Status served =
          draft ? Publication::make(1, 1, draft->settings, draft->surface).map([](auto) {})
                : Status();
      EXPECT_EQ(refusal(served), "ok") << toJson(config);
      EXPECT_TRUE(draft || draft.error().code == Code::InvalidConfig) << toJson(config);
    }
  }
}

}  // namespace
}  // namespace postern
