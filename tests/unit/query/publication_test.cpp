#include "support/sample_reads.h"

namespace postern {
namespace {

std::string withCustomer(std::string_view keys) {
  return fmt::format("{{entities: {{Customer: {{{}}}}}}}", keys);
}

constexpr const char* kSummarySchema = R"(
  CREATE TABLE sale (id INTEGER PRIMARY KEY, total INTEGER);
  CREATE TABLE sums (id INTEGER PRIMARY KEY, total INTEGER);
  CREATE TABLE again (id INTEGER PRIMARY KEY, total INTEGER);)";

TEST(HiddenField, IsLeftOutOfTheRolesCatalog) {
  EXPECT_EQ(SampleReads().fields("Customer"), "id name email* rep");
}

TEST(HiddenField, IsRefusedInTheSameWordsAsAnAbsentOne) {
  SampleReads shop;
  SampleReads without(std::string(kShopSchema) + "ALTER TABLE Customer DROP COLUMN password");
  without.publish(withCustomer("fields: {password: null}"));
  for (const auto& [entity, request] :
       {std::pair("Customer", "{fields: ['password']}"),
        {"Customer", "{where: {password: 'hunter2'}}"},
        {"Customer", "{sort: ['password']}"},
        {"Customer", "{measures: [{op: 'max', field: 'password'}]}"},
        {"Sale", "{where: {Customer: {password: {$exists: true}}}}"},
        {"Sale", "{group_by: ['Customer.password']}"}}) {
    EXPECT_EQ(shop.rows(entity, request), without.rows(entity, request));
    EXPECT_EQ(shop.plan(entity, request).error().code, Code::UnknownField) << request;
  }
}

TEST(HiddenField, IsNeverSuggested) {
  EXPECT_EQ(SampleReads().rows("Customer", "{fields: ['passward']}").find("password"),
            std::string::npos);
}

TEST(HiddenField, IsEachThatAListWithoutAStarOmits) {
  EXPECT_EQ(
      SampleReads().publish(withCustomer("fields: {'*': null, name: 'show'}")).fields("Customer"),
      "name email*");
}

TEST(HiddenKey, TakesLookupAndRelationsWithIt) {
  SampleReads shop;
  shop.publish(withCustomer("fields: {id: 'hide'}"));
  EXPECT_EQ(shop.rows("Customer", "{id: 1}"),
            "INVALID_ARGUMENT: Customer has no key to look up. Use where instead of id.");
  EXPECT_EQ(shop.plan("Sale", "{include: ['Customer']}").error().code, Code::UnknownRelation);
}

TEST(ClosedEntity, IsAbsentAndSoAreRelationsToIt) {
  SampleReads shop;
  shop.publish(withCustomer("operations: []"));
  EXPECT_EQ(shop.plan("Customer").error().code, Code::UnknownEntity);
  EXPECT_EQ(shop.view().catalog.find("Sale")->relationNames(), Strings());
}

TEST(Mask, KeepsTheEndsOfAnAddressAndLeavesNullAlone) {
  EXPECT_EQ(SampleReads().rows("Customer"), "1,Ada,a***@example.com,3; 3,Cy,null,3");
}

TEST(Mask, ShowsNothingOfAnyOtherValue) {
  SampleReads shop;
  shop.publish(withCustomer("fields: {name: 'mask', rep: 'mask'}"));
  EXPECT_EQ(shop.rows("Customer", "{id: 1, fields: ['name', 'rep']}"), "***,***");
}

TEST(Mask, HoldsInIncludedRows) {
  EXPECT_EQ(SampleReads().rows("Sale", "{id: 1, include: ['Customer']}"),
            "1,1,10.10,[1,Ada,a***@example.com,3]");
}

TEST(Mask, LetsNothingCompareTheField) {
  SampleReads shop;
  for (const char* request :
       {"{where: {email: {$exists: true}}}", "{sort: ['email']}", "{group_by: ['email']}",
        "{measures: [{op: 'count', field: 'email'}]}"}) {
    EXPECT_EQ(shop.rows("Customer", request),
              "NOT_ALLOWED: Customer.email is masked, so it cannot be filtered, sorted, grouped or "
              "measured. Use another field.");
  }
}

TEST(FieldRule, ShowsTheFieldOnlyInRowsThatPassAndLetsNothingCompareIt) {
  SampleReads shop;
  shop.publish(withCustomer("fields: {name: {read: {id: 3}}}"));
  EXPECT_EQ(shop.rows("Customer", "{fields: ['id', 'name']}"), "1,null; 3,Cy");
  EXPECT_EQ(shop.plan("Customer", "{where: {name: 'Ada'}}").error().code, Code::NotAllowed);
}

TEST(FieldRule, HoldsForARoleUntilItLiftsIt) {
  SampleReads shop;
  shop.publish(withCustomer(R"(fields: {name: {read: {id: 3}}}, roles: {
      clerk: {fields: {'*': 'show'}}, boss: {fields: {'*': 'show', name: {read: true}}}})"));
  EXPECT_EQ(shop.as("cal", "clerk").fields("Customer"), "id name* email* rep");
  EXPECT_EQ(shop.as("bea", "boss").fields("Customer"), "id name email* rep");
}

TEST(RowRule, HoldsForIdsChoicesAndTotals) {
  SampleReads shop;
  EXPECT_EQ(shop.rows("Customer", "{id: 2}"), "");
  EXPECT_EQ(shop.ids("Customer", "{$or: [{rep: 4}, {id: {$gt: 0}}]}"), "1; 3");
  EXPECT_EQ(shop.rows("Customer", "{measures: []}"), "2");
}

TEST(RowRule, HoldsWhereAnotherEntityReachesTheRow) {
  SampleReads shop;
  EXPECT_EQ(shop.rows("Sale", "{id: 2, include: ['Customer']}"), "2,2,20.20,[]");
  EXPECT_EQ(shop.ids("Sale", "{'Customer.name': 'Bo'}"), "");
  EXPECT_EQ(shop.rows("Sale", "{group_by: ['Customer.name']}"), "Ada,2; null,1");
  EXPECT_EQ(shop.rows("Sale", "{fields: ['id'], sort: ['-Customer.name']}"), "1; 3; 2");
}

TEST(Role, ReplacesFieldsAndRowsForItsHoldersAlone) {
  SampleReads shop;
  shop.publish(
      withCustomer("roles: {boss: {fields: {'*': 'show', email: 'show'}, rows: {read: true}}}"));
  EXPECT_EQ(shop.as("bea", "boss").rows("Customer", "{id: 2}"), "2,Bo,bo.b@example.com,4");
  EXPECT_EQ(shop.as("cal", "Boss").rows("Customer"), "");
  EXPECT_EQ(shop.live()->roles(), Strings{"boss"});
}

TEST(Role, GetsNoMoreFromAStarThanEveryoneHas) {
  SampleReads shop;
  shop.publish(withCustomer("roles: {user: {fields: {'*': 'show', name: 'hide'}}}"));
  EXPECT_EQ(shop.fields("Customer"), "id email* rep");
}

TEST(Role, CanHaveAnEntityThatOthersLack) {
  SampleReads shop;
  shop.publish(
      "{entities: {Sale: {operations: [], roles: {boss: {operations: ['read', 'delete']}}}}}");
  EXPECT_EQ(shop.fields("Sale"), "closed");
  EXPECT_EQ(shop.as("bea", "boss").view().writable, Strings{"Sale"});
}

TEST(Role, IsEveryonesForACallerWhoIsNoPerson) {
  SampleReads shop;
  shop.publish(withCustomer("roles: {user: {rows: {read: true}}}")).caller.user.reset();
  EXPECT_EQ(shop.ids("Customer"), "");
}

TEST(SharedSource, ClosesEachEntityThatDoesNotKeepTenantsApart) {
  SampleReads shop;
  shop.publish("{entities: {Sale: {tenant: 'common'}}}").caller.tenant.shares_source = true;
  EXPECT_EQ(shop.live()->unfitForSharing(), Strings{"Customer"});
  EXPECT_EQ(shop.view().catalog.names(), Strings{"Sale"});
}

TEST(SharedSource, HasNothingWhereTheConfigForbidsSharing) {
  SampleReads shop;
  shop.publish("{shared_sources: false, entities: {Sale: {tenant: 'common'}}}");
  shop.caller.tenant.shares_source = true;
  EXPECT_EQ(shop.view().catalog.names(), Strings());
}

TEST(SharedSource, HoldsEveryRoleToTheTenantRule) {
  SampleReads shop;
  shop.publish(
      withCustomer("tenant: {name: '{{user.tenant}}'}, roles: {user: {rows: {read: true}}}"));
  shop.caller.tenant = {.id = "Bo", .shares_source = true};
  EXPECT_EQ(shop.ids("Customer"), "2");
}

TEST(Summary, ClosesToARoleThatIsKeptFromAnyOfWhatItSums) {
  SampleReads reads(kSummarySchema, R"({default_operations: ['read'], entities: {
      sale: {roles: {ruled: {rows: {read: {id: 1}}}, masked: {fields: {'*': 'show', total: 'mask'}}}},
      sums: {summarizes: {sale: ['total']}}, again: {summarizes: {sums: ['total']}}}})");
  EXPECT_EQ(reads.view().catalog.names(), (Strings{"again", "sale", "sums"}));
  EXPECT_EQ(reads.as("u2", "ruled").view().catalog.names(), Strings{"sale"});
  EXPECT_EQ(reads.as("u3", "masked").view().catalog.names(), Strings{"sale"});
}

TEST(Publication, LetsOnlyAPersonWithTheWriteScopeWrite) {
  SampleReads shop;
  const PublicationPtr live =
      shop.publish("{entities: {Sale: {operations: ['read', 'create']}}}").live();
  Caller caller = assistantOf(*live, "u1");
  EXPECT_TRUE(live->mayWrite(caller));
  caller.scope = "data:read";
  EXPECT_FALSE(live->mayWrite(caller));
  EXPECT_FALSE(live->mayWrite({.scope = "data:write"}));
}

TEST(Publication, GivesAnExcerptWithOnlyTheOperationsThatAreKept) {
  SampleReads shop;
  const PublicationPtr excerpt = must(shop.live()->excerpt(
      shop.caller, [](const std::string& entity, const std::string&) { return entity == "Sale"; }));
  EXPECT_EQ(excerpt->viewFor(shop.caller).catalog.names(), Strings{"Sale"});
}

TEST(StoredForm, ComesBackAsItWasPublished) {
  const Draft draft = must(SampleReads().compile(R"({time_zone: 'Asia/Tokyo', alerts: {pause: true},
      auth: {oidc: {url: 'https://id.example', client_id: 'pages'}}, entities: {Sale: {
        operations: ['read', 'create'], fields: {'*': 'show', total: {default: 1}}}}})"));
  EXPECT_TRUE(must(decodeSurface(toJson(encodeSurface(draft.surface)))) == draft.surface);
  const Settings settings = must(decodeSettings(toJson(encodeSettings(draft.settings))));
  EXPECT_EQ(settings.time_zone.name(), "Asia/Tokyo");
  EXPECT_EQ(settings.auth.provider.issuer, "https://id.example");
  EXPECT_TRUE(settings.alerts.pauses());
}

TEST(StoredForm, ASafeguardOfAnUnknownStoredStateHasFallen) {
  const Surface surface = must(decodeSurface(R"({"catalog": {"entities": {"notes": {"safeguards":
      [{"name": "a", "state": "guarded"}, {"name": "b", "state": "sealed"}]}}}})"));
  const Entity& notes = *surface.catalog.find("notes");
  EXPECT_EQ(notes.safeguards[0].state, Safeguard::State::Guarded);
  EXPECT_EQ(notes.fallenSafeguard(notes.safeguards), &notes.safeguards[1]);
  EXPECT_FALSE(notes.isWhollyUnderRls());
  EXPECT_EQ(encodeSurface(surface)["catalog"]["entities"]["notes"]["safeguards"][0]["state"],
            "guarded");
}

TEST(StoredForm, GetsItsCapabilitiesFromTheDialectsName) {
  const Dialect dialect =
      must(decodeSurface(R"({"catalog": {"dialect": "postgres"}})")).catalog.dialect;
  EXPECT_TRUE(dialect.has_row_security);
  EXPECT_FALSE(dialect.has_flexible_types);
}

TEST(StoredForm, IsInUtcIfItNamesNoZone) {
  EXPECT_EQ(must(decodeSettings(R"({"auth": {}})")).time_zone.name(), "UTC");
}

TEST(StoredForm, IsRefusedIfItIsDamaged) {
  EXPECT_EQ(refusal(decodeSurface(R"({"tools": 3})")),
            "UNAVAILABLE: The published surface cannot be read.");
}

}  // namespace
}  // namespace postern
