#include "operations/incidents/incidents.h"

#include "staffed_shop.h"

namespace postern {
namespace {

std::string switchedOff(StaffedShop& shop) {
  return shop.stateSql("SELECT kind || ' ' || name FROM switches ORDER BY 1");
}

TEST(Switches, TurningOffKeepsTheTokensUnlessItAlsoRevokes) {
  StaffedShop shop;
  shop.connect("dan");
  const TargetId dan{TargetKind::User, shop.account("dan")};
  must(turnOff(shop.deployment, withReason(shop.owner, "Lost laptop"), dan));
  EXPECT_EQ(switchedOff(shop), "user dan");
  EXPECT_EQ(shop.connections(), "dan client_1");
  EXPECT_EQ(shop.lastRecord(), "user-disable default dan cli cli:olga Lost laptop");
  EXPECT_EQ(must(turnOff(shop.deployment, shop.owner, dan, true)).connections, 1);
  EXPECT_EQ(shop.connections(), "");
}

TEST(Switches, TurningOnSaysWhetherTheTargetWasOff) {
  StaffedShop shop;
  must(turnOff(shop.deployment, shop.owner, {TargetKind::Everything}));
  EXPECT_TRUE(must(turnOn(shop.deployment, shop.owner, {TargetKind::Everything})).was_off);
  EXPECT_FALSE(must(turnOn(shop.deployment, shop.owner, {TargetKind::Everything})).was_off);
  EXPECT_EQ(switchedOff(shop), "");
}

TEST(Switches, ANameThatMatchesNothingIsRefused) {
  StaffedShop shop;
  for (const TargetKind kind :
       {TargetKind::Tool, TargetKind::Client, TargetKind::User, TargetKind::Tenant}) {
    EXPECT_THAT(refusal(turnOff(shop.deployment, shop.owner, {kind, "typo"})),
                StartsWith("NOT_FOUND"));
  }
  EXPECT_EQ(switchedOff(shop), "");
}

TEST(Switches, AToolThatIsNoLongerPublishedCanStillBeTurnedOn) {
  StaffedShop shop;
  must(turnOff(shop.deployment, shop.owner, {TargetKind::Tool, "query_sale"}));
  shop.publishWith(kCloseSales);
  EXPECT_TRUE(must(turnOn(shop.deployment, shop.owner, {TargetKind::Tool, "query_sale"})).was_off);
}

TEST(Switches, RevokingAToolIsRefusedAndLeavesItOn) {
  StaffedShop shop;
  EXPECT_EQ(refusal(turnOff(shop.deployment, shop.owner, {TargetKind::Tool, "query_sale"}, true)),
            "BAD_REQUEST: A tool has no tokens to revoke.");
  EXPECT_EQ(switchedOff(shop), "");
}

TEST(Switches, ATenantsAdminSwitchesNothingButPeople) {
  StaffedShop shop;
  const Actor nora = shop.admin("nora");
  for (const TargetId& target :
       {TargetId{TargetKind::Everything}, TargetId{TargetKind::Tool, "query_sale"},
        TargetId{TargetKind::Client, "typo"}, TargetId{TargetKind::Tenant, "north"}}) {
    EXPECT_EQ(refusal(turnOff(shop.deployment, nora, target)), kOnlyGlobalAdmins);
    EXPECT_EQ(refusal(turnOn(shop.deployment, nora, target)), kOnlyGlobalAdmins);
  }
  EXPECT_EQ(refusal(rotateSigningKeys(shop.deployment, nora)), kOnlyGlobalAdmins);
}

TEST(Switches, AnAdminCannotTurnOffTheirOwnTenantButALinkCan) {
  StaffedShop shop;
  EXPECT_EQ(refusal(turnOff(shop.deployment, shop.admin("ann"), {TargetKind::Tenant, "default"})),
            "NOT_ALLOWED: Your own account is in that tenant. Use a one-time link.");
  must(turnOff(shop.deployment, shop.linkHolder(), {TargetKind::Tenant, "default"}));
  EXPECT_EQ(shop.stateSql("SELECT id FROM tenants WHERE enabled = 1"), "north");
}

TEST(Revoking, EachTargetEndsExactlyItsOwnConnections) {
  StaffedShop shop;
  for (const char* name : {"dan", "nina", "nora"}) {
    for (const char* client : {"a", "b"}) shop.connect(name, client);
  }
  const auto left_after = [&](const TargetId& target) {
    must(revokeTokens(shop.deployment, shop.owner, target));
    return shop.connections();
  };
  EXPECT_EQ(left_after({TargetKind::Connection, "nina a"}), "dan a, dan b, nina b, nora a, nora b");
  EXPECT_EQ(left_after({TargetKind::User, shop.account("nina")}), "dan a, dan b, nora a, nora b");
  EXPECT_EQ(left_after({TargetKind::Client, "a"}), "dan b, nora b");
  EXPECT_EQ(left_after({TargetKind::Tenant, "north"}), "dan b");
  EXPECT_EQ(left_after({TargetKind::Everything}), "");
  EXPECT_EQ(shop.trail({"event", "rows"}).back(), "everything-revoke 1");
}

TEST(Revoking, ATenantsAdminReachesOnlyTheirOwnTenant) {
  StaffedShop shop;
  shop.connect("dan");
  shop.connect("nina");
  const auto by_nora = [&](const TargetId& target) {
    return refusal(revokeTokens(shop.deployment, shop.admin("nora"), target));
  };
  EXPECT_EQ(by_nora({TargetKind::Everything}), kOnlyGlobalAdmins);
  EXPECT_EQ(by_nora({TargetKind::Client, "client_1"}), kOnlyGlobalAdmins);
  EXPECT_EQ(by_nora({TargetKind::Tenant, "default"}), kOnlyGlobalAdmins);
  EXPECT_EQ(by_nora({TargetKind::Tenant, ""}), kOnlyGlobalAdmins);
  EXPECT_EQ(by_nora({TargetKind::User, shop.account("dan")}), kNoSuchPerson);
  EXPECT_THAT(by_nora({TargetKind::Connection, "dan client_1"}), StartsWith("NOT_FOUND"));
  EXPECT_EQ(by_nora({TargetKind::Tenant, "north"}), "ok");
  EXPECT_EQ(shop.connections(), "dan client_1");
}

TEST(Revoking, EverythingSparesOnlyTheSignInFromWhichItIsDone) {
  StaffedShop shop;
  const Actor other = shop.linkHolder();
  const Actor acting = shop.linkHolder();
  must(revokeTokens(shop.deployment, acting, {TargetKind::Everything}));
  const auto is_signed_in = [&](const Actor& holder) {
    const auto find = [&](Transaction& reading) {
      return actorOfLinkCookie(reading, holder.cookie, *holder.clock);
    };
    return must(shop.deployment.read(find)).has_value();
  };
  EXPECT_TRUE(is_signed_in(acting));
  EXPECT_FALSE(is_signed_in(other));
}

TEST(SigningKeys, RotatingReplacesThemAndNoOtherSecret) {
  StaffedShop shop;
  shop.stateSql("INSERT INTO secrets VALUES ('token signing', 'old'), ('oauth sealing', 'old')");
  must(rotateSigningKeys(shop.deployment, shop.owner));
  EXPECT_EQ(shop.stateSql("SELECT name FROM secrets WHERE value = 'old'"), "oauth sealing");
  EXPECT_EQ(shop.lastRecord(), "keys-rotate cli cli:olga");
}

// A shop whose people come from an outside issuer. Of them, Ida has used the clients "a" and "b".
struct IssuerShop : StaffedShop {
  IssuerShop()
      : StaffedShop(
            R"({"auth": {"issuer": {"url": "https://id.example", "client_id": "pages"}}})") {
    signIn();
    for (const char* client : {"a", "b"}) {
      stateSql(
          "INSERT INTO outside_connections (id, account, client, session_id, client_name, "
          "redirect_uri, writes, epoch, created_at, disconnected, ended_at, withdrawn) VALUES "
          "($1, $2, $1, '', '', '', 0, 1, 0, 0, 0, 0)",
          {client, account("ida")});
    }
  }

  void signIn() {
    const Json claims{{"iss", "https://id.example"}, {"sub", "ida"}};
    const auto ida =
        must(outsidePersonOf(claims, must(deployment.read(liveSettings)).auth.provider));
    must(deployment.write([&](Transaction& writing) { return rememberPerson(writing, ida); }));
  }

  // Ends the target's tokens, and returns which of Ida's clients her database is to be told of.
  std::string toldAfterEnding(const IncidentTarget& target) {
    const auto end = [&](Transaction& writing) { return endTokens(writing, owner, target); };
    const Revoked::Clients clients = must(deployment.write(end)).outside["default"]["ida"];
    return join(Strings(clients.ids.begin(), clients.ids.end()), " ") +
           (clients.and_all_others ? " and all others" : "");
  }
};

TEST(OutsidePeople, TheDatabaseIsToldOfEveryClientWheneverAWholePersonEnds) {
  IssuerShop shop;
  EXPECT_EQ(shop.toldAfterEnding({TargetKind::Connection, "a"}), "a");
  EXPECT_EQ(shop.toldAfterEnding({TargetKind::Client, "b"}), "b");
  EXPECT_EQ(shop.toldAfterEnding(IncidentTarget::ofTenant("north")), "");
  for (const IncidentTarget& target : {shop.person("ida").target(), IncidentTarget::everything(),
                                       IncidentTarget::ofTenant("default")})
    EXPECT_EQ(shop.toldAfterEnding(target), "a b and all others");
}

TEST(OutsidePeople, LoseTheTokensOfTheSecondInWhichTheyEndHoweverLongThatWaited) {
  for (const bool removes : {false, true}) {
    IssuerShop shop;
    shop.clock.advance(3s);
    if (removes) {
      must(removePerson(shop.deployment, shop.owner, shop.account("ida")));
    } else {
      shop.toldAfterEnding(shop.person("ida").target());
    }
    EXPECT_EQ(shop.stateSql("SELECT CAST(removed_at AS TEXT) FROM outside_people"),
              std::to_string(unixMillis(shop.clock.now() + 1s)));
  }
}

TEST(OutsidePeople, OneWhoWasRemovedComesBackWithoutConnectionsOrAdminRight) {
  IssuerShop shop;
  must(appointAdmin(shop.deployment, shop.owner, shop.account("ida"), true));
  must(removePerson(shop.deployment, shop.owner, shop.account("ida")));
  shop.signIn();
  EXPECT_EQ(shop.stateSql("SELECT id FROM outside_connections WHERE disconnected = 0"), "");
  EXPECT_FALSE(shop.person("ida").grant);
}

TEST(OutsidePeople, TheirAccountsAreChangedOnlyAtTheIssuer) {
  IssuerShop shop;
  const Actor ann = shop.admin("ann");
  const std::string ida = shop.account("ida");
  for (const std::string& outcome :
       {refusal(replaceAccessKey(shop.deployment, ann, ida)),
        refusal(inviteAgain(shop.deployment, ann, ida)),
        refusal(changeRole(shop.deployment, ann, ida, "manager", false)),
        refusal(removePerson(shop.deployment, ann, ida))})
    EXPECT_EQ(outcome, "NOT_ALLOWED: ida has their account at the issuer. Change it there.");
  EXPECT_EQ(refusal(invitePerson(shop.deployment, ann, {.name = "eve"})),
            "NOT_ALLOWED: People come from the issuer. Invite them there.");
}

// Pauses the person with an alert whose id is "about NAME".
void pauseWithAlert(StaffedShop& shop, const std::string& name) {
  const Caller person = shop.caller(name);
  shop.stateSql("INSERT INTO alerts VALUES ($1, $2, 'rows', $3, $4, $5, 'c', '', 900, 500, NULL)",
                {"about " + name, shop.owner.now(), person.subject, person.tenant.id, name});
  shop.stateSql("INSERT INTO pauses VALUES ($1, $2)", {person.subject, shop.owner.now()});
}

TEST(AlertAnswers, EitherLiftsThePauseAndRecordsWhoGaveIt) {
  StaffedShop shop;
  pauseWithAlert(shop, "dan");
  pauseWithAlert(shop, "nina");
  must(answerAlert(shop.deployment, shop.owner, "about dan", AlertAnswer::Unpause));
  EXPECT_EQ(shop.lastRecord(), "alert-resume default dan c cli cli:olga");
  must(answerAlert(shop.deployment, shop.admin("nora"), "about nina", AlertAnswer::Accept));
  EXPECT_EQ(shop.lastRecord(), "alert-accept north nina c page north/nora");
  EXPECT_EQ(shop.stateSql("SELECT subject FROM pauses"), "");
}

TEST(AlertAnswers, ATenantsAdminAnswersOnlyForPeopleWhomTheyManage) {
  StaffedShop shop;
  pauseWithAlert(shop, "dan");
  pauseWithAlert(shop, "nina");
  must(appointAdmin(shop.deployment, shop.owner, shop.account("nina"), true));
  const Actor nora = shop.admin("nora");
  EXPECT_EQ(refusal(answerAlert(shop.deployment, nora, "about dan", AlertAnswer::Unpause)),
            "NOT_FOUND: There is no such alert.");
  EXPECT_EQ(refusal(answerAlert(shop.deployment, nora, "about nina", AlertAnswer::Unpause)),
            "NOT_ALLOWED: Only an admin of every tenant can manage nina.");
}

// Returns the period that a search covers in New York, in UTC.
std::string periodInNewYork(const std::string& since, const std::string& until) {
  ShopDeployment shop;
  Settings settings;
  settings.time_zone = must(TimeZone::named("America/New_York"));
  const AuditFilter filter = must(shop.deployment.read([&](Transaction& reading) {
    return filterFor(reading, settings, {.since = since, .until = until}, SteppedClock().now());
  }));
  return formatTime(filter.since.value()) + " to " + formatTime(filter.before.value());
}

TEST(TrailSearch, ADateIsAWholeDayInTheDeploymentsZoneEvenWhenTheClocksChange) {
  EXPECT_EQ(periodInNewYork("2026-03-08", "2026-03-08"),
            "2026-03-08T05:00:00.000Z to 2026-03-09T04:00:00.000Z");
}

TEST(TrailSearch, ATimeIsLocalUnlessItHasAnOffset) {
  EXPECT_EQ(periodInNewYork("2026-07-21T14:30", "2026-07-21T20:00Z"),
            "2026-07-21T18:30:00.000Z to 2026-07-21T20:00:00.000Z");
}

TEST(TrailSearch, AnAgeCountsBackFromNow) {
  EXPECT_EQ(periodInNewYork("2d", "90m"), "2026-02-27T12:00:00.000Z to 2026-03-01T10:30:00.000Z");
}

}  // namespace
}  // namespace postern
