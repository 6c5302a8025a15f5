#include "operations/accounts/accounts.h"
#include "operations/incidents/incidents.h"
#include "staffed_shop.h"

namespace postern {
namespace {

TEST(People, AddingOneRecordsWhoRanTheCommandAndWhy) {
  StaffedShop shop;
  const std::string key =
      must(addPerson(shop.deployment, withReason(shop.owner, "Hired"), {.id = "7", .name = "eve"}));
  EXPECT_EQ(shop.holderOfKey(key), "eve");
  EXPECT_EQ(shop.lastRecord(), "user-add default 7 cli cli:olga Hired");
}

TEST(People, AReasonOfSeveralLinesUndoesTheChange) {
  StaffedShop shop;
  EXPECT_THAT(refusal(addPerson(shop.deployment, withReason(shop.owner, "a\nb"), {.name = "eve"})),
              StartsWith("INVALID_ARGUMENT: A reason cannot be"));
  EXPECT_EQ(shop.stateSql("SELECT name FROM users WHERE name = 'eve'"), "");
}

TEST(People, AddingOneSaysWhichRulesGiveThemNoRows) {
  StaffedShop shop;
  must(addPerson(shop.deployment, shop.owner, {.name = "rep", .data = {{"rep", "3"}}}));
  shop.hire("eve");
  EXPECT_EQ(shop.notices, Strings{"Note: the row rules give eve no rows of Customer. Do they need "
                                  "--id, --email or --data?"});
}

TEST(People, OnlyTheTerminalIsShownANewPersonsKey) {
  StaffedShop shop;
  EXPECT_EQ(refusal(addPerson(shop.deployment, shop.admin("ann"), {.name = "eve"})), kOnlyTerminal);
}

TEST(People, AMisspeltRoleIsRefusedWithTheRemedyOfTheActorsChannel) {
  StaffedShop shop;
  const User eve{.name = "eve", .role = "manger"};
  EXPECT_THAT(refusal(addPerson(shop.deployment, shop.owner, eve)), HasSubstr("add --new-role"));
  EXPECT_THAT(refusal(invitePerson(shop.deployment, shop.admin("ann"), eve)),
              HasSubstr(R"(tick "New role")"));
  EXPECT_EQ(refusal(addPerson(shop.deployment, shop.owner, eve, {.new_role = true})), "ok");
}

TEST(People, AnInvitationGivesAKeyOnce) {
  StaffedShop shop;
  const auto invitation = must(invitePerson(shop.deployment, shop.admin("ann"), {.name = "eve"}));
  EXPECT_EQ(shop.lastRecord(), "user-invite default eve page default/ann");
  const auto key = must(acceptInvitation(shop.store(), invitation.secret, shop.owner.now()));
  EXPECT_EQ(shop.holderOfKey(key.value().secret), "eve");
  EXPECT_EQ(shop.lastRecord(), "invite-accept default eve page");
  EXPECT_FALSE(must(acceptInvitation(shop.store(), invitation.secret, shop.owner.now())));
}

TEST(People, AnInvitationExpiresAfterSevenDays) {
  StaffedShop shop;
  const auto invitation = must(invitePerson(shop.deployment, shop.admin("ann"), {.name = "eve"}));
  EXPECT_FALSE(must(acceptInvitation(shop.store(), invitation.secret, shop.owner.now() + 7 * 24h)));
  EXPECT_TRUE(
      must(acceptInvitation(shop.store(), invitation.secret, shop.owner.now() + 7 * 24h - 1ms)));
}

TEST(People, InvitingAgainEndsTheKeyTheConnectionsAndTheEarlierInvitation) {
  StaffedShop shop;
  const std::string key = shop.hire("eve");
  shop.connect("eve");
  const auto first = must(inviteAgain(shop.deployment, shop.admin("ann"), shop.account("eve")));
  must(inviteAgain(shop.deployment, shop.admin("ann"), shop.account("eve")));
  EXPECT_EQ(shop.holderOfKey(key), "nobody");
  EXPECT_EQ(shop.connections(), "");
  EXPECT_FALSE(must(acceptInvitation(shop.store(), first.secret, shop.owner.now())));
}

TEST(People, ATenantsAdminInvitesOnlyIntoTheirOwnTenant) {
  StaffedShop shop;
  const auto invite_into = [&](const char* tenant) {
    return refusal(
        invitePerson(shop.deployment, shop.admin("nora"), {.name = "eve", .tenant = tenant}));
  };
  EXPECT_EQ(invite_into("default"), "NOT_ALLOWED: You are an admin of tenant north alone.");
  EXPECT_EQ(invite_into(""), "NOT_ALLOWED: You are an admin of tenant north alone.");
  EXPECT_EQ(invite_into("north"), "ok");
}

TEST(People, ATenantsAdminCannotInviteUnderTheIdOfSomeoneWhoSharesTheSource) {
  StaffedShop shop;
  const User namesake{.id = "DAN", .name = "eve", .tenant = "north"};
  EXPECT_THAT(refusal(invitePerson(shop.deployment, shop.admin("nora"), namesake)),
              StartsWith("NOT_ALLOWED: That id or e-mail address is not free."));
  EXPECT_EQ(refusal(invitePerson(shop.deployment, shop.admin("ann"), namesake)), "ok");
}

TEST(People, ATenantsAdminCannotGiveAReservedRole) {
  StaffedShop shop;
  const char* const expected =
      R"(NOT_ALLOWED: Only an admin of every tenant can give the role "auditor".)";
  EXPECT_EQ(refusal(invitePerson(shop.deployment, shop.admin("nora"),
                                 {.name = "eve", .tenant = "north", .role = "auditor"})),
            expected);
  EXPECT_EQ(refusal(changeRole(shop.deployment, shop.admin("nora"), shop.account("nina"), "auditor",
                               true)),
            expected);
}

TEST(People, ANewKeyEndsTheOldKeyAndOnlyThatPersonsConnections) {
  StaffedShop shop;
  const std::string old_key = shop.hire("eve");
  shop.connect("eve");
  shop.connect("dan");
  const auto key = must(replaceAccessKey(shop.deployment, shop.owner, shop.account("eve")));
  EXPECT_EQ(shop.holderOfKey(old_key), "nobody");
  EXPECT_EQ(shop.holderOfKey(key.secret), "eve");
  EXPECT_EQ(shop.connections(), "dan client_1");
  EXPECT_EQ(shop.lastRecord(), "user-rotate default eve cli cli:olga");
}

TEST(People, ANewRoleEndsConnectionsAndIsRecordedWithTheOldOne) {
  StaffedShop shop;
  shop.connect("dan");
  must(changeRole(shop.deployment, withReason(shop.admin("ann"), "Promoted"), shop.account("dan"),
                  "manager", false));
  EXPECT_EQ(shop.person("dan").user.role, "manager");
  EXPECT_EQ(shop.connections(), "");
  EXPECT_EQ(shop.lastRecord(), "user-role default dan page default/ann user to manager. Promoted");
}

TEST(People, AReservedRoleEndsAnInvitationThatATenantsAdminMayHold) {
  StaffedShop shop;
  const auto invitation =
      must(inviteAgain(shop.deployment, shop.admin("nora"), shop.account("nina")));
  must(changeRole(shop.deployment, shop.admin("ann"), shop.account("nina"), "auditor", false));
  EXPECT_FALSE(must(acceptInvitation(shop.store(), invitation.secret, shop.owner.now())));
}

TEST(People, RemovingOneEndsTheirConnectionsAndAdminRight) {
  StaffedShop shop;
  shop.connect("nora");
  must(removePerson(shop.deployment, withReason(shop.owner, "Left"), shop.account("nora")));
  EXPECT_EQ(shop.connections(), "");
  EXPECT_EQ(shop.stateSql("SELECT account FROM admins"), shop.account("ann"));
  EXPECT_EQ(shop.lastRecord(), "user-remove north nora cli cli:olga Left");
}

// Returns the distinct outcomes of every operation that changes that account.
std::set<std::string> outcomesOfChanging(StaffedShop& shop, const Actor& actor,
                                         const std::string& account) {
  Deployment& deployment = shop.deployment;
  return {refusal(inviteAgain(deployment, actor, account)),
          refusal(replaceAccessKey(deployment, actor, account)),
          refusal(changeRole(deployment, actor, account, "manager", false)),
          refusal(appointAdmin(deployment, actor, account, false)),
          refusal(dismissAdmin(deployment, actor, account)),
          refusal(turnOff(deployment, actor, {TargetKind::User, account})),
          refusal(turnOn(deployment, actor, {TargetKind::User, account})),
          refusal(removePerson(deployment, actor, account))};
}

using Outcomes = std::set<std::string>;

TEST(People, SomeoneOfAnotherTenantIsNotFoundByAnyOperation) {
  StaffedShop shop;
  for (const std::string& account : {shop.account("dan"), std::string(), std::string("unknown")})
    EXPECT_EQ(outcomesOfChanging(shop, shop.admin("nora"), account), Outcomes{kNoSuchPerson});
}

TEST(People, NoAdminChangesTheirOwnAccount) {
  StaffedShop shop;
  EXPECT_EQ(outcomesOfChanging(shop, shop.admin("ann"), shop.account("ann")),
            Outcomes{"NOT_ALLOWED: This is your own account. Ask another admin to change it."});
}

const Outcomes kNinaIsAbove{"NOT_ALLOWED: Only an admin of every tenant can manage nina."};

TEST(People, ATenantsAdminDoesNotManageAnAdminOfEveryTenant) {
  StaffedShop shop;
  must(appointAdmin(shop.deployment, shop.owner, shop.account("nina"), true));
  EXPECT_EQ(outcomesOfChanging(shop, shop.admin("nora"), shop.account("nina")), kNinaIsAbove);
}

TEST(People, ATenantsAdminDoesNotManageTheHolderOfAReservedRole) {
  StaffedShop shop;
  must(changeRole(shop.deployment, shop.owner, shop.account("nina"), "auditor", false));
  EXPECT_EQ(outcomesOfChanging(shop, shop.admin("nora"), shop.account("nina")), kNinaIsAbove);
}

TEST(People, ATenantsAdminDoesNotManageSomeoneWhomTheOwnerSuspended) {
  StaffedShop shop;
  must(turnOff(shop.deployment, shop.owner, {TargetKind::User, shop.account("nina")}));
  EXPECT_EQ(outcomesOfChanging(shop, shop.admin("nora"), shop.account("nina")), kNinaIsAbove);
}

TEST(People, ATenantsAdminManagesTheirOrdinaryPeople) {
  StaffedShop shop;
  EXPECT_EQ(outcomesOfChanging(shop, shop.admin("nora"), shop.account("nina")), Outcomes{"ok"});
}

TEST(Admins, OnlyAnAdminOfEveryTenantAppointsAnother) {
  StaffedShop shop;
  const std::string nina = shop.account("nina");
  EXPECT_EQ(refusal(appointAdmin(shop.deployment, shop.admin("nora"), nina, true)),
            kOnlyGlobalAdmins);
  must(appointAdmin(shop.deployment, shop.admin("ann"), nina, true));
  EXPECT_EQ(shop.admin("nina").reach.tenant, "");
  EXPECT_EQ(shop.lastRecord(), "admin-add-all north nina page default/ann");
}

TEST(Admins, DismissingSomeoneWhoWasNeverAppointedRecordsNothing) {
  StaffedShop shop;
  EXPECT_TRUE(must(dismissAdmin(shop.deployment, shop.owner, shop.account("nora"))).grant);
  EXPECT_FALSE(must(dismissAdmin(shop.deployment, shop.owner, shop.account("dan"))).grant);
  EXPECT_EQ(shop.lastRecord(), "admin-remove north nora cli cli:olga");
}

TEST(Admins, TheHolderOfALinkHasItsReachAndItsMakersName) {
  StaffedShop shop;
  const Actor holder = shop.linkHolder("north");
  EXPECT_EQ(shop.lastRecord(), "admin-enter north page link:olga");
  EXPECT_EQ(holder.reach.tenant, "north");
  EXPECT_EQ(holder.login, shop.owner.login);
}

TEST(Admins, ALinkWorksOnceWithinFifteenMinutes) {
  StaffedShop shop;
  const std::string secret = must(createAdminLink(shop.deployment, shop.owner, ""));
  EXPECT_FALSE(
      must(enterByAdminLink(shop.store(), secret, SteppedClock(shop.clock.now() + 15min))));
  EXPECT_TRUE(must(enterByAdminLink(shop.store(), secret, SteppedClock(shop.clock.now() + 14min))));
  EXPECT_FALSE(
      must(enterByAdminLink(shop.store(), secret, SteppedClock(shop.clock.now() + 14min))));
}

TEST(Admins, OnlyTheTerminalMakesALink) {
  StaffedShop shop;
  EXPECT_EQ(refusal(createAdminLink(shop.deployment, shop.admin("ann"), "")), kOnlyTerminal);
}

}  // namespace
}  // namespace postern
