#include "shop_deployment.h"

namespace postern {
namespace {

constexpr const char* kSalesByDefault =
    R"({"default_operations": ["read"], "entities": {"Sale": {"operations": null}}})";
constexpr const char* kGoverned = R"({"governance": {"governed": true}})";

struct Publishing : testing::Test, ShopDeployment {
  std::string attempt(const PublishRequest& request = {}) {
    return refusal(publish(deployment, owner, request));
  }
  std::vector<HistoryEntry> history() { return must(deployment.read(listPublications)); }
};
using RollingBack = Publishing;

TEST_F(Publishing, NumbersEachChangeAndKeepsTheNumberWhenNothingChanged) {
  EXPECT_EQ(publishWith(), 1);
  EXPECT_EQ(publishWith(), 1);
  EXPECT_EQ(publishWith(kCloseSales), 2);
}

TEST_F(Publishing, RecordsTheActorAndTheReason) {
  owner.reason = "Launch";
  publishWith();
  EXPECT_EQ(trail(), Strings{"publish cli:olga Launch"});
  EXPECT_EQ(history().at(0).by.author, "cli:olga");
}

TEST_F(Publishing, NamesTheAuthorInPlaceOfTheActor) {
  addPerson("ann");
  EXPECT_THAT(attempt({.author = {"zed"}}), StartsWith("NOT_FOUND"));
  EXPECT_EQ(attempt({.author = {"ann"}}), "ok");
  EXPECT_EQ(trail(), Strings{"publish default/ann"});
}

TEST_F(Publishing, IsNotForTheAdminOfOneTenant) {
  owner.reach = {"north"};
  EXPECT_EQ(attempt(), "NOT_ALLOWED: Only an admin of every tenant can do that.");
}

TEST_F(Publishing, RefusesAReasonOfTwoLines) {
  owner.reason = "two\nlines";
  EXPECT_EQ(attempt(), "BAD_REQUEST: A reason is one line of text, of at most 500 bytes.");
  EXPECT_EQ(liveNumber(), 0);
}

TEST_F(Publishing, RefusesWhatOnlyADefaultExposesUntilThatIsAcceptedOnce) {
  configure(kSalesByDefault);
  EXPECT_THAT(attempt(), HasSubstr("only a default exposes Sale."));
  EXPECT_EQ(attempt({.accepts_defaults = true}), "ok");
  configure(R"({"name": "Shop"})");
  EXPECT_EQ(attempt(), "ok");
}

TEST_F(Publishing, AsksAgainWhenADefaultExposesMoreOfAnEntity) {
  publishWith(kSalesByDefault);
  sql("ALTER TABLE Sale ADD COLUMN margin INTEGER");
  EXPECT_THAT(attempt(), HasSubstr("only a default exposes Sale."));
}

TEST_F(Publishing, AsksForConfirmationOnlyWhenALiveSurfaceWouldChange) {
  const PublishRequest declined{.confirm = [] { return false; }};
  EXPECT_EQ(attempt(declined), "ok");
  EXPECT_EQ(attempt(declined), "ok");
  configure(kCloseSales);
  EXPECT_EQ(attempt(declined), "NOT_ALLOWED: Not published.");
  EXPECT_EQ(liveNumber(), 1);
}

TEST_F(Publishing, StopsIfTheDiffCannotBeShown) {
  const auto show = [](const Candidate&) -> Status { return fail(Code::Unavailable, "Full."); };
  EXPECT_EQ(attempt({.show = show}), "UNAVAILABLE: Full.");
  EXPECT_EQ(liveNumber(), 0);
}

TEST_F(Publishing, RefusesIfSomeoneElsePublishesWhileItWaitsForAnAnswer) {
  publishWith();
  configure(kCloseSales);
  EXPECT_THAT(attempt({.confirm = [&] { return publishWith(R"({"name": "Other"})") == 2; }}),
              HasSubstr("someone else has just published"));
  EXPECT_EQ(liveNumber(), 2);
}

TEST_F(Publishing, RefusesIfATenantIsAddedWhileItWaitsForAnAnswer) {
  publishWith();
  configure(kCloseSales);
  const auto add_tenant = [&] {
    insertTenant("north");
    return true;
  };
  EXPECT_THAT(attempt({.confirm = add_tenant}), HasSubstr("has just added a tenant"));
  EXPECT_EQ(liveNumber(), 1);
}

TEST_F(Publishing, RefusesASurfaceThatWouldMixTenantsWhoShareTheSource) {
  insertTenant("north");
  EXPECT_THAT(attempt(), HasSubstr("would see each other's rows in: Customer, Sale."));
}

TEST_F(Publishing, RefusesASourceThatIsATenantsOwn) {
  insertTenant("north", "sqlite:./app.db");
  EXPECT_THAT(attempt(), HasSubstr("sqlite:app.db is the source of tenant north."));
}

TEST_F(Publishing, SaysWhenGovernedModeStartsAndOnlyThen) {
  EXPECT_FALSE(must(publish(deployment, owner, {})).starts_governed_mode);
  configure(kGoverned);
  EXPECT_TRUE(must(publish(deployment, owner, {})).starts_governed_mode);
  EXPECT_FALSE(must(publish(deployment, owner, {})).starts_governed_mode);
}

TEST_F(Publishing, RecordsARefusalByGovernedModeEvenIfTheDraftLeavesIt) {
  publishWith(kGoverned);
  configure(R"({"governance": null})");
  EXPECT_THAT(attempt({.accepts_defaults = true}), HasSubstr("needs an approved change request"));
  EXPECT_EQ(trail(), (Strings{"publish cli:olga", "publish cli:olga NOT_ALLOWED"}));
}

TEST_F(Publishing, InGovernedModeNeedsADecisionForEveryEntityFromTheStart) {
  configure(R"({"governance": {"governed": true}, "entities": {"Sale": null}})");
  EXPECT_THAT(attempt({.accepts_defaults = true}), HasSubstr(R"(Undecided: "Sale".)"));
  configure(kCloseSales);
  EXPECT_EQ(attempt(), "ok");
}

TEST_F(Publishing, InGovernedModeCannotKeepTokens) {
  configure(R"({"governance": {"governed": true, "keep_tokens_on_narrowing": true}})");
  EXPECT_THAT(attempt({.accepts_defaults = true}), HasSubstr("ends all tokens"));
}

TEST_F(RollingBack, MakesAnEarlierSurfaceLiveUnderANewNumber) {
  publishWith();
  publishWith(kCloseSales);
  const PublicationPtr live = must(publish(deployment, owner, {.restores = 1})).live;
  EXPECT_EQ(live->number(), 3);
  EXPECT_TRUE(live->surface().exposures.contains("Sale"));
  EXPECT_EQ(history().back().by.restores, 1);
  EXPECT_TRUE(history().back().ended_tokens);
  EXPECT_EQ(trail().back(), "rollback cli:olga");
}

TEST_F(RollingBack, WorksWhileTheConfigIsBroken) {
  publishWith();
  publishWith(kCloseSales);
  must(writeFile(app.folder() / kConfigName, "{ broken"));
  reopen();
  EXPECT_EQ(attempt({.restores = 1}), "ok");
  EXPECT_THAT(notices.at(0), HasSubstr("Going on with what was last published."));
}

TEST_F(RollingBack, RefusesANumberThatWasNeverPublished) {
  publishWith();
  EXPECT_THAT(attempt({.restores = 9}), StartsWith("NOT_FOUND: There is no publish 9."));
}

TEST_F(RollingBack, NeedsNoAcceptanceOfDefaults) {
  publishWith(kSalesByDefault);
  publishWith(kCloseSales);
  EXPECT_EQ(attempt({.restores = 1}), "ok");
}

TEST_F(RollingBack, WarnsOfATableThatTheSourceHasLost) {
  publishWith();
  publishWith(kCloseSales);
  sql("DROP TABLE Sale");
  EXPECT_EQ(attempt({.restores = 1}), "ok");
  EXPECT_THAT(notices.at(0), testing::ContainsRegex("^Warning: the source now lacks.*Sale"));
  EXPECT_EQ(liveNumber(), 3);
}

TEST_F(RollingBack, RefusesASurfaceThatWouldMixTenantsWhoCameLater) {
  publishWith();
  publishWith(R"({"entities": {"Sale": {"operations": []}, "Customer": {"tenant": "common"}}})");
  insertTenant("north");
  EXPECT_THAT(attempt({.restores = 1, .accepts_defaults = true}), HasSubstr("each other's rows"));
}

TEST_F(RollingBack, InGovernedModeSaysHowToRequestIt) {
  publishWith();
  publishWith(kGoverned);
  EXPECT_THAT(attempt({.restores = 1}), HasSubstr("postern change request --rollback 1"));
  EXPECT_EQ(trail().back(), "rollback cli:olga NOT_ALLOWED");
}

}  // namespace
}  // namespace postern
