// Each test tries one way in which a single person could both request and approve a change.
#include "operations/publish/governance.h"
#include "operations/publish/publish.h"
#include "staffed_shop.h"

namespace postern {
namespace {

constexpr const char* kGovernedMode = R"({"governance": {"governed": true}})";

// A governed shop, whose owner has made Ann, Bo and Cy admins of every tenant.
struct GovernedShop : StaffedShop {
  explicit GovernedShop(const char* patch = kGovernedMode) : StaffedShop(patch) {
    owner = terminal("deploy");
    for (const char* name : {"bo", "cy"}) {
      hire(name);
      must(appointAdmin(deployment, owner, account(name), true));
    }
  }

  Actor terminal(const std::string& login, const std::string& by = "") const {
    return {.by = "cli:" + (by.empty() ? login : by), .clock = &clock, .login = login};
  }

  void newKey(const Actor& issuer, const std::string& name) {
    must(replaceAccessKey(deployment, issuer, account(name)));
  }

  // Makes a request as `author` from the terminal of `runner`, and returns its number.
  std::string request(const std::string& author, const Actor& runner) {
    configure(fmt::format(R"({{"name": "Shop {}"}})", ++requests));
    const Candidate candidate = must(prepareCandidate(deployment));
    const Caller as = caller(author);
    return std::to_string(must(deployment.write([&](Transaction& writing) {
      return requestChange(writing, withReason(runner, "Rename"), as, candidate.draft, 0);
    })));
  }

  // Returns "ok", or the refusal up to the end of its subject.
  std::string approve(const std::string& number, const std::string& name, const Actor& actor) {
    const Caller as = caller(name);
    const std::string outcome = refusal(deployment.write(
        [&](Transaction& writing) { return decideChange(writing, actor, as, number, true); }));
    return outcome.substr(0, outcome.find(" could be behind both"));
  }

  // The deploy job requests for `author`, and `approver` approves on the page.
  std::string approval(const std::string& author, const std::string& approver) {
    return approve(request(author, owner), approver, admin(approver));
  }

  int requests = 0;
};

constexpr const char* kAnnIsBoth = R"(NOT_ALLOWED: The person "ann")";
constexpr const char* kDeployIsBoth = R"(NOT_ALLOWED: The login "deploy")";

TEST(SecondAdmin, OneLoginMayRunTheCommandsOfTwoAdminsWhomItSetUp) {
  GovernedShop shop;
  EXPECT_EQ(shop.approve(shop.request("ann", shop.owner), "bo", shop.owner), "ok");
  EXPECT_EQ(shop.lastRecord(), "change-approve cli default/bo");
}

TEST(SecondAdmin, IsNotOneWhoseKeyTheAuthorReplacedOnThePages) {
  GovernedShop shop;
  shop.newKey(shop.admin("ann"), "bo");
  EXPECT_THAT(shop.notices.back(), HasSubstr("bo cannot approve a change request of yours"));
  EXPECT_EQ(shop.approval("ann", "bo"), kAnnIsBoth);
  EXPECT_EQ(shop.approval("ann", "cy"), "ok");
}

TEST(SecondAdmin, IsNotOneWhomTheAuthorInvitedAgainEvenAfterAccepting) {
  GovernedShop shop;
  const auto invitation = must(inviteAgain(shop.deployment, shop.admin("ann"), shop.account("bo")));
  must(acceptInvitation(shop.store(), invitation.secret, shop.owner.now()));
  EXPECT_EQ(shop.approval("ann", "bo"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotANewcomerWhomTheAuthorInvitedWhoeverAppointedThem) {
  GovernedShop shop;
  must(invitePerson(shop.deployment, shop.admin("ann"), {.name = "twin"}));
  must(appointAdmin(shop.deployment, shop.owner, shop.account("twin"), true));
  EXPECT_EQ(shop.approval("ann", "twin"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotOneWhomTheAuthorAppointedUntilTheOwnerConfirmsIt) {
  GovernedShop shop;
  must(appointAdmin(shop.deployment, shop.admin("ann"), shop.account("dan"), true));
  EXPECT_EQ(shop.approval("ann", "dan"), kAnnIsBoth);
  must(appointAdmin(shop.deployment, shop.owner, shop.account("dan"), true));
  EXPECT_EQ(shop.approval("ann", "dan"), "ok");
}

TEST(SecondAdmin, IsNotOneToWhomTheAuthorGaveAnAdminsRole) {
  GovernedShop shop;
  // A role makes an admin of every tenant only while there is a single tenant.
  shop.stateSql("DELETE FROM users WHERE tenant = 'north'");
  shop.stateSql("DELETE FROM tenants WHERE id = 'north'");
  must(changeRole(shop.deployment, shop.admin("ann"), shop.account("dan"), "manager", false));
  EXPECT_EQ(shop.approval("ann", "dan"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotOneWhoseKeyCameFromAnAccountThatTheAuthorHolds) {
  GovernedShop shop;
  shop.newKey(shop.admin("ann"), "bo");
  shop.newKey(shop.admin("bo"), "cy");
  must(removePerson(shop.deployment, shop.owner, shop.account("bo")));
  EXPECT_EQ(shop.approval("ann", "cy"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotWhoeverHoldsTheAuthorsKey) {
  GovernedShop shop;
  shop.newKey(shop.admin("ann"), "bo");
  EXPECT_EQ(shop.approval("bo", "ann"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotOneWhoseKeyCameFromTheSameAdminAsTheAuthors) {
  GovernedShop shop;
  shop.newKey(shop.admin("ann"), "bo");
  shop.newKey(shop.admin("ann"), "cy");
  EXPECT_EQ(shop.approval("bo", "cy"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotOneWhoseKeyTheAuthorReplacedBeforeBeingRemovedAndAddedAgain) {
  GovernedShop shop;
  shop.newKey(shop.admin("ann"), "bo");
  must(removePerson(shop.deployment, shop.owner, shop.account("ann")));
  shop.hire("ann");
  must(appointAdmin(shop.deployment, shop.owner, shop.account("ann"), true));
  EXPECT_EQ(shop.approval("ann", "bo"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotOneWhoseKeyTheRequestingLoginReplacedUnderAnyName) {
  GovernedShop shop;
  shop.newKey(shop.terminal("deploy", "someone else"), "bo");
  EXPECT_EQ(shop.approval("ann", "bo"), kDeployIsBoth);
  EXPECT_EQ(shop.approve(shop.request("ann", shop.terminal("laptop")), "bo", shop.owner), "ok");
}

TEST(SecondAdmin, IsNotOneWhoseKeyTheAuthorReplacedFromAnotherLoginUnderTheirOwnName) {
  GovernedShop shop;
  shop.newKey(shop.terminal("laptop", "Ann"), "bo");
  EXPECT_EQ(shop.approval("ann", "bo"), kAnnIsBoth);
}

TEST(SecondAdmin, IsNotOneWhoseKeyOrRightCameThroughALinkOfTheRequestingLogin) {
  GovernedShop shop;
  shop.newKey(shop.linkHolder(), "bo");
  must(appointAdmin(shop.deployment, shop.linkHolder(), shop.account("dan"), true));
  EXPECT_EQ(shop.approval("ann", "bo"), kDeployIsBoth);
  EXPECT_EQ(shop.approval("ann", "dan"), kDeployIsBoth);
}

TEST(SecondAdmin, IsNotSomeoneWhomByNamesOnBothSides) {
  GovernedShop shop;
  const std::string number = shop.request("cy", shop.terminal("deploy", "ann"));
  EXPECT_EQ(shop.lastRecord(), "change-request cli default/cy (cli:ann) Rename");
  EXPECT_EQ(shop.approve(number, "ann", shop.admin("ann")), kAnnIsBoth);
  EXPECT_EQ(shop.approve(number, "bo", shop.terminal("deploy", "ann")), kAnnIsBoth);
  EXPECT_EQ(shop.approve(number, "bo", shop.terminal("deploy", "bo")), "ok");
}

TEST(SecondAdmin, CountsAgainOnceAThirdAdminHasIssuedTheirKey) {
  GovernedShop shop;
  shop.newKey(shop.admin("ann"), "bo");
  shop.newKey(shop.admin("cy"), "bo");
  EXPECT_EQ(shop.approval("ann", "bo"), "ok");
}

TEST(SecondAdmin, CanBeRestoredAfterTheDeployJobHasReplacedEveryKey) {
  GovernedShop shop;
  for (const char* name : {"ann", "bo", "cy"}) shop.newKey(shop.owner, name);
  EXPECT_EQ(shop.approval("ann", "bo"), kDeployIsBoth);
  shop.newKey(shop.admin("cy"), "bo");
  EXPECT_EQ(shop.approval("ann", "bo"), "ok");
}

TEST(SecondAdmin, BeforeTheModeStartsTheOwnersKeysAreOnlySetUpButAnAdminsCount) {
  GovernedShop shop("{}");
  shop.newKey(shop.linkHolder(), "ann");
  shop.newKey(shop.owner, "bo");
  shop.newKey(shop.admin("ann"), "cy");
  shop.publishWith(kGovernedMode);
  EXPECT_EQ(shop.approval("ann", "bo"), "ok");
  EXPECT_EQ(shop.approval("ann", "cy"), kAnnIsBoth);
}

}  // namespace
}  // namespace postern
