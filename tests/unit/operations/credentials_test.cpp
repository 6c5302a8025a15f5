#include "operations/accounts/accounts.h"
#include "staffed_shop.h"

namespace postern {
namespace {

TEST(ApiKeys, AKeyIsRemovedByItsIdOrItselfAndRecordedByItsId) {
  StaffedShop shop;
  for (const bool by_id : {true, false}) {
    const std::string key = must(issueApiKey(shop.deployment, shop.owner, "north", "BI"));
    const std::string id = shop.stateSql("SELECT id FROM api_keys");
    EXPECT_EQ(shop.lastRecord(), "key-add north " + id + " cli cli:olga");
    EXPECT_EQ(must(withdrawApiKey(shop.deployment, shop.owner, by_id ? id : key)), id);
    EXPECT_EQ(shop.lastRecord(), "key-remove north " + id + " cli cli:olga");
    EXPECT_EQ(shop.stateSql("SELECT id FROM api_keys"), "");
  }
}

TEST(ApiKeys, AMistypedKeyRemovesNothing) {
  StaffedShop shop;
  const std::string key = must(issueApiKey(shop.deployment, shop.owner, "north", ""));
  EXPECT_THAT(refusal(withdrawApiKey(shop.deployment, shop.owner, key + "0")),
              StartsWith("NOT_FOUND"));
  EXPECT_EQ(shop.stateSql("SELECT tenant FROM api_keys"), "north");
}

TEST(ApiKeys, ATenantsAdminReachesOnlyTheirOwnTenantsKeys) {
  StaffedShop shop;
  const std::string theirs = must(issueApiKey(shop.deployment, shop.owner, "default", ""));
  const Actor nora = shop.admin("nora");
  EXPECT_EQ(refusal(issueApiKey(shop.deployment, nora, "default", "")),
            "NOT_ALLOWED: You are an admin of tenant north alone.");
  EXPECT_EQ(refusal(withdrawApiKey(shop.deployment, nora, apiKeyId(theirs))),
            "NOT_FOUND: There is no such API key.");
  EXPECT_EQ(refusal(issueApiKey(shop.deployment, nora, "north", "")), "ok");
}

TEST(ApiKeys, NoneIsIssuedWhileTheyAreTurnedOff) {
  StaffedShop shop(R"({"auth": {"api_keys": false}})");
  EXPECT_EQ(refusal(issueApiKey(shop.deployment, shop.owner, "north", "")),
            R"(NOT_ALLOWED: API keys are turned off by "auth": {"api_keys": false}.)");
  EXPECT_EQ(refusal(issueApiKey(shop.deployment, shop.admin("ann"), "north", "")),
            "NOT_ALLOWED: API keys are turned off on this server.");
}

TEST(Clients, RemovingOneEndsItsConnections) {
  StaffedShop shop;
  const std::string id =
      must(issueClient(shop.deployment, shop.owner, "north", "BI", {})).client_id;
  EXPECT_EQ(shop.lastRecord(), "client-add north " + id + " cli cli:olga");
  shop.connect("nina", id);
  shop.connect("nina", "other");
  must(withdrawClient(shop.deployment, shop.owner, id));
  EXPECT_EQ(shop.connections(), "nina other");
  EXPECT_EQ(shop.lastRecord(), "client-remove north " + id + " cli cli:olga");
}

TEST(Clients, RemovingOneThatRegisteredItselfIsRecordedToo) {
  StaffedShop shop;
  shop.stateSql(
      "INSERT INTO clients (id, metadata, approved, created_at) VALUES ('c', '{}', 1, 0)");
  must(withdrawClient(shop.deployment, shop.owner, "c"));
  EXPECT_EQ(shop.lastRecord(), "client-remove c cli cli:olga");
}

TEST(Clients, WithoutClientCredentialsOneNeedsARedirect) {
  StaffedShop shop(R"({"auth": {"client_credentials": false}})");
  EXPECT_THAT(refusal(issueClient(shop.deployment, shop.owner, "north", "", {})),
              HasSubstr("needs a --redirect-uri"));
  EXPECT_EQ(refusal(issueClient(shop.deployment, shop.owner, "north", "", {"https://a.example/"})),
            "ok");
}

TEST(Tenants, ATenantsAdminChangesNoTenantAndNoClient) {
  StaffedShop shop;
  const Actor nora = shop.admin("nora");
  EXPECT_EQ(refusal(createTenant(shop.deployment, nora, "west", "")), kOnlyGlobalAdmins);
  EXPECT_EQ(refusal(restrictTenantHosts(shop.deployment, nora, "north", {"any"})),
            kOnlyGlobalAdmins);
  EXPECT_EQ(refusal(issueClient(shop.deployment, nora, "north", "", {})), kOnlyGlobalAdmins);
  EXPECT_EQ(refusal(withdrawClient(shop.deployment, nora, "c")), kOnlyGlobalAdmins);
}

TEST(Tenants, OnlyTheTerminalGivesOneItsOwnSource) {
  StaffedShop shop;
  const SampleApp west(kShopTables);
  const std::string source = "sqlite:" + (west.folder() / "app.db").string();
  EXPECT_EQ(refusal(createTenant(shop.deployment, shop.admin("ann"), "west", source)),
            kOnlyTerminal);
  must(createTenant(shop.deployment, shop.owner, "west", source));
  EXPECT_EQ(shop.lastRecord(), "tenant-add west cli cli:olga");
}

TEST(Tenants, ASourceThatIsAnothersIsRefused) {
  StaffedShop shop;
  EXPECT_THAT(refusal(createTenant(shop.deployment, shop.owner, "west", "sqlite:./app.db")),
              StartsWith("CONFLICT: sqlite:./app.db is the source of tenant default."));
}

TEST(Tenants, ASourceIsSharedOnlyIfTheSurfaceKeepsTenantsApart) {
  ShopDeployment shop;
  shop.publishWith();
  EXPECT_THAT(refusal(createTenant(shop.deployment, shop.owner, "west", "")),
              HasSubstr("would see each other's rows in: Customer, Sale."));
  EXPECT_EQ(must(shop.deployment.read(listTenants)).size(), 1);
}

TEST(Tenants, HostsAreStoredInOneSpellingAndAnyLiftsThem) {
  StaffedShop shop;
  must(restrictTenantHosts(shop.deployment, shop.owner, "north", {"Claude,EXAMPLE.com", "claude"}));
  EXPECT_EQ(shop.stateSql("SELECT hosts FROM tenants WHERE id = 'north'"), "claude example.com");
  EXPECT_EQ(shop.lastRecord(), "tenant-hosts north cli cli:olga");
  must(restrictTenantHosts(shop.deployment, shop.owner, "north", {"any"}));
  EXPECT_EQ(shop.stateSql("SELECT hosts FROM tenants WHERE id = 'north'"), "");
}

}  // namespace
}  // namespace postern
