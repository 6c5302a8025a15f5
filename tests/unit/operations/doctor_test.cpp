#include "operations/doctor/doctor.h"

#include <cstdlib>

#include "shop_deployment.h"

namespace postern {
namespace {

// Returns the findings as "ok config, fault surface".
std::string levelsOf(const Findings& findings) {
  constexpr std::array<const char*, 3> kLevels{"ok", "warning", "fault"};
  Strings words;
  for (const Finding& finding : findings.all)
    words.push_back(fmt::format("{} {}", kLevels.at(size_t(finding.level)), finding.subject));
  return join(words, ", ");
}

std::string levelsOfMetadata(const std::string& patch) {
  Json metadata = must(parseJson(R"({
      "authorization_endpoint": "https://id.example/authorize",
      "token_endpoint": "https://id.example/token",
      "registration_endpoint": "https://id.example/register",
      "code_challenge_methods_supported": ["S256"]})"));
  metadata.merge_patch(must(parseJson(patch)));
  Findings findings;
  checkServerMetadata(metadata, findings);
  return levelsOf(findings);
}

struct Doctor : testing::Test, ShopDeployment {
  std::string levels() { return levelsOf(checkDeployment(deployment)); }
};
using Startup = Doctor;

TEST_F(Doctor, FindsNoFaultInAPublishedDeployment) {
  publishWith();
  EXPECT_EQ(levels(), "ok config, ok state, ok surface, ok source, ok sign-in");
}

TEST_F(Doctor, FindsThatNothingIsPublished) {
  EXPECT_EQ(levels(), "ok config, ok state, fault surface, ok sign-in");
}

TEST_F(Doctor, WarnsOfUnpublishedChanges) {
  publishWith();
  configure(kCloseSales);
  EXPECT_EQ(levels(), "ok config, ok state, warning surface, ok source, ok sign-in");
}

TEST_F(Doctor, GoesOnToWhatIsLiveIfTheConfigHasAWrongKey) {
  publishWith();
  configure(R"({"tool_stile": "compact"})");
  EXPECT_EQ(levels(), "fault config, ok state, ok surface, ok source");
}

TEST_F(Doctor, StopsAtAConfigThatCannotBeParsed) {
  must(writeFile(app.folder() / kConfigName, "{ broken"));
  EXPECT_EQ(levels(), "fault config");
}

TEST_F(Doctor, FindsAStateThatIsAnotherProgramsDatabase) {
  configure(R"({"state": "sqlite:app.db"})");
  EXPECT_THAT(levels(), HasSubstr("fault state"));
}

TEST_F(Doctor, NamesAPublishedColumnThatTheSourceHasLost) {
  publishWith();
  sql("ALTER TABLE Sale DROP COLUMN total");
  const Findings findings = checkDeployment(deployment);
  EXPECT_EQ(levelsOf(findings), "ok config, ok state, warning surface, fault source, ok sign-in");
  EXPECT_THAT(findings.all.at(3).text, HasSubstr("Sale.total"));
}

TEST_F(Doctor, ChecksEachTenantsOwnSource) {
  publishWith();
  insertTenant("north", "sqlite:gone.db");
  EXPECT_THAT(checkDeployment(deployment).all.at(4).text,
              StartsWith("The source of tenant north cannot be read."));
}

TEST_F(Doctor, FindsTwoTenantsOnOneDatabase) {
  publishWith();
  insertTenant("north", "sqlite:./app.db");
  EXPECT_EQ(checkDeployment(deployment).all.at(5).text,
            "Tenants default and north have the same database.");
}

TEST_F(Doctor, RefusesAnAddressThatAClientCouldNotUse) {
  for (const char* address : {"not an address", "ftp://127.0.0.1/mcp"})
    EXPECT_THAT(refusal(checkAddress(address)), StartsWith("BAD_REQUEST"));
}

TEST(ServerMetadata, NeedsPkceWithS256) {
  EXPECT_EQ(levelsOfMetadata("{}"), "ok pkce, ok clients");
  EXPECT_EQ(levelsOfMetadata(R"({"code_challenge_methods_supported": ["plain"]})"),
            "fault pkce, ok clients");
}

TEST(ServerMetadata, NeedsEndpointsOnHttps) {
  EXPECT_EQ(levelsOfMetadata(R"({"token_endpoint": "http://id.example/token"})"),
            "fault oauth, ok pkce, ok clients");
}

TEST(ServerMetadata, ShouldOfferSomeWayToRegister) {
  EXPECT_EQ(levelsOfMetadata(R"({"registration_endpoint": null})"), "ok pkce, warning clients");
  EXPECT_EQ(
      levelsOfMetadata(
          R"({"registration_endpoint": null, "client_id_metadata_document_supported": true})"),
      "ok pkce, ok clients");
}

TEST_F(Startup, NeedsAPublish) {
  EXPECT_THAT(refusal(startupNotices(deployment)), HasSubstr("Nothing is published"));
}

TEST_F(Startup, SaysThatNobodyCanSignInUntilThereIsAUser) {
  publishWith();
  EXPECT_EQ(must(startupNotices(deployment)),
            Strings{R"(Nobody can sign in yet. Run "postern user add NAME".)"});
  addPerson("ann");
  EXPECT_EQ(must(startupNotices(deployment)), Strings{});
}

TEST_F(Startup, SaysWhatTheNextPublishWouldDo) {
  publishWith();
  configure(kCloseSales);
  EXPECT_THAT(must(startupNotices(deployment)).at(0), HasSubstr("changes that are not published"));
  configure(R"({"entities": {"Sales": {}}})");
  EXPECT_THAT(must(startupNotices(deployment)).at(0), HasSubstr("next publish will be refused"));
}

TEST_F(Startup, RefusesTwoTenantsWhoseVariablesNameOneDatabase) {
  publishWith();
  insertTenant("north", "${POSTERN_TEST_NORTH}");
  insertTenant("south", "${POSTERN_TEST_SOUTH}");
  const auto outcome = [&](const char* north, const char* south) {
    setenv("POSTERN_TEST_NORTH", north, 1);  // NOLINT(concurrency-mt-unsafe)
    setenv("POSTERN_TEST_SOUTH", south, 1);  // NOLINT(concurrency-mt-unsafe)
    return refusal(checkTenantSourcesDiffer(deployment));
  };
  EXPECT_EQ(outcome("sqlite:north.db", "sqlite:south.db"), "ok");
  EXPECT_THAT(outcome("postgres:///shop", "postgres:///shop"),
              StartsWith("CONFLICT: Tenants north and south have the same database"));
  std::filesystem::create_hard_link(app.folder() / "app.db", app.folder() / "link.db");
  EXPECT_THAT(outcome("sqlite:north.db", "sqlite:link.db"),
              StartsWith("CONFLICT: Tenants default and south have the same database"));
}

TEST_F(Startup, IsNotStoppedByASharedOrAnUnknownSource) {
  publishWith();
  insertTenant("east");
  insertTenant("west", "sqlite:${POSTERN_UNSET}");
  EXPECT_EQ(refusal(checkTenantSourcesDiffer(deployment)), "ok");
}

}  // namespace
}  // namespace postern
