#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

using Accounts = OAuth;

TEST_F(Accounts, RefusesTenantIdsThatAreMalformedOrDifferOnlyInCase) {
  const auto add = [&](const std::string& id) {
    return refusal(store->write([&](Transaction& t) { return addTenant(t, id, "", clock.now()); }));
  };
  for (const std::string& id : Strings{"", "a b", "a/b", "é", std::string(65, 'a')}) {
    EXPECT_THAT(add(id), StartsWith("INVALID_ARGUMENT")) << id;
  }
  EXPECT_THAT(add("Default"), HasSubstr("\"default\" exists already"));
  EXPECT_EQ(add("A_b.c-9"), "ok");
}

TEST_F(Accounts, TenantsShareASourceOnceThereAreTwoEvenIfOneIsDisabled) {
  const auto shares = [&](const std::string& id) {
    return write([&](Transaction& t) { return findTenant(t, id); }).shares_source;
  };
  write([&](Transaction& t) { return addTenant(t, "own", "sqlite:own.db", clock.now()); });
  EXPECT_FALSE(shares("default"));
  addSharedTenant("north");
  enableTenant("north", false);
  EXPECT_TRUE(shares("default"));
  EXPECT_TRUE(shares("north"));
  EXPECT_FALSE(shares("own"));
  write([&](Transaction& t) { return addTenant(t, "twin", "sqlite:own.db", clock.now()); });
  EXPECT_TRUE(shares("own"));
}

TEST_F(Accounts, NamesAndIdsAreUniqueWithinATenantOnly) {
  const auto add = [&](const User& user) {
    return refusal(store->write([&](Transaction& t) { return addUser(t, user, clock.now()); }));
  };
  EXPECT_THAT(add({.name = "ada"}), HasSubstr("user rotate"));
  EXPECT_THAT(add({.id = "ada", .name = "bob"}), HasSubstr("--id"));
  EXPECT_THAT(add({.name = "two\nlines"}), StartsWith("INVALID_ARGUMENT"));
  EXPECT_THAT(add({.name = "bob", .tenant = "defualt"}), HasSubstr("Did you mean \"default\"?"));
  addSharedTenant("north");
  EXPECT_EQ(add({.name = "ada", .tenant = "north"}), "ok");
  EXPECT_THAT(refusal(store->read([](Transaction& t) { return findUser(t, "ada", ""); })),
              HasSubstr("default, north. Name one with --tenant"));
}

TEST_F(Accounts, AKeyFindsItsUserDespitePastedWhiteSpace) {
  const std::string key = addPerson({.name = "bob", .data = {{"desk", "3"}}});
  const auto find = [&](const std::string& text) {
    return write([&](Transaction& t) { return findUserByKey(t, text); }).value_or(User());
  };
  EXPECT_EQ(find(key + "0").name, "");
  EXPECT_EQ(find("").name, "");
  const User bob = find(" " + key + "\r\n");
  EXPECT_THAT((Strings{bob.id, bob.tenant, bob.role, bob.data.at("desk")}),
              ElementsAre("bob", "default", "user", "3"));
}

TEST_F(Accounts, ASeedGivesTheSameKeyAgain) {
  EXPECT_EQ(write([&](Transaction& t) { return addUser(t, {.name = "bob"}, clock.now(), "seed"); }),
            accessKeyFromSeed("seed"));
  EXPECT_NE(accessKeyFromSeed("seed"), accessKeyFromSeed("other"));
}

TEST_F(Accounts, RotatingAKeyEndsTokensCodesAndSessions) {
  const Reply tokens = connect();
  const std::string code = newCode();
  const Session session = signIn(ada_key);
  const std::string key =
      write([&, user = ada()](Transaction& t) { return rotateUserKey(t, user); });
  EXPECT_FALSE(works(tokens));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  EXPECT_EQ(exchange(code).outcome(), "400 invalid_grant");
  EXPECT_FALSE(sessionOf(session.cookie));
  EXPECT_THAT(refusal(decide(must(authorize()).handle, session)), HasSubstr("no longer signed in"));
  EXPECT_EQ(must(signInWithKey(authority->context(), ada_key, "peer")).cookie, "");
  EXPECT_EQ(signIn(key).caller.subject, session.caller.subject);
}

TEST_F(Accounts, AUserWhoIsAddedAgainInheritsNothing) {
  const Reply tokens = connect();
  const Session session = signIn(ada_key);
  write([&, user = ada()](Transaction& t) { return removeUser(t, user); });
  const std::string key = addPerson({.name = "ada"});
  EXPECT_FALSE(works(tokens));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  EXPECT_FALSE(sessionOf(session.cookie));
  EXPECT_NE(signIn(key).caller.subject, session.caller.subject);
}

TEST_F(Accounts, DisablingATenantStopsEveryKindOfCredential) {
  const Reply tokens = connect();
  const ClientSecret client = addOwnClient();
  const Reply service = clientToken(client);
  const auto key = write([&](Transaction& t) { return addApiKey(t, "default", "", clock.now()); });
  const Session session = signIn(ada_key);
  enableTenant("default", false);
  EXPECT_FALSE(works(tokens) || works(service) || accepts(key));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  EXPECT_EQ(clientToken(client).outcome(), "401 invalid_client");
  EXPECT_EQ(must(signInWithKey(authority->context(), ada_key, "peer")).cookie, "");
  EXPECT_THAT(refusal(store->read([user = ada()](Transaction& t) { return callerOf(t, user); })),
              HasSubstr("tenant enable default"));
  enableTenant("default", true);
  EXPECT_TRUE(works(tokens) && works(service) && accepts(key));
  EXPECT_FALSE(sessionOf(session.cookie));
}

TEST_F(Accounts, AnApiKeyIsReadOnlyHasNoUserAndOutlastsTheSurface) {
  addSharedTenant("north");
  const auto key = write([&](Transaction& t) { return addApiKey(t, "north", "BI", clock.now()); });
  EXPECT_FALSE(accepts(key + "0") || accepts(key.substr(0, key.size() - 1)) || accepts("pst_api_"));
  ++site.epoch;
  const Caller caller = must(authority->verify(key, site));
  EXPECT_FALSE(caller.user);
  EXPECT_THAT((Strings{caller.tenant.id, caller.auth, caller.scope, caller.client}),
              ElementsAre("north", "api-key", "data:read", write(listApiKeys).at(0).id));
  site.settings.auth.api_keys = false;
  EXPECT_FALSE(accepts(key));
  site.settings.auth.api_keys = true;
  write([&](Transaction& t) { return removeApiKey(t, key); });
  EXPECT_FALSE(accepts(key));
}

TEST_F(Accounts, TheRevisionRisesWithEveryEndingAndNotWithRoutineTraffic) {
  int64_t last = must(store->revision());
  const auto rose = [&] {
    const int64_t before = std::exchange(last, must(store->revision()));
    return last > before;
  };
  const auto raises = [&](const auto& work) {
    write(work);
    return rose();
  };
  const Reply tokens = refresh(connect());
  const ClientSecret client = addOwnClient();
  const Reply service = clientToken(client);
  const auto key = write([&](Transaction& t) { return addApiKey(t, "default", "", clock.now()); });
  const User user = ada();
  must(authority->prune());
  EXPECT_FALSE(rose());

  post("/oauth/revoke", {{"client_id", client_id}, {"token", tokens["refresh_token"]}});
  EXPECT_TRUE(rose());
  post("/oauth/revoke", {{"client_id", client.client_id},
                         {"client_secret", client.client_secret},
                         {"token", service["access_token"]}});
  EXPECT_TRUE(rose());
  EXPECT_TRUE(raises([&](Transaction& t) { return addTenant(t, "north", "", clock.now()); }));
  EXPECT_TRUE(raises([&](Transaction& t) { return setTenantEnabled(t, "north", false); }));
  EXPECT_TRUE(raises([&](Transaction& t) { return removeApiKey(t, key); }));
  EXPECT_TRUE(raises([&](Transaction& t) { return removeClient(t, client.client_id); }));
  EXPECT_TRUE(raises([&](Transaction& t) { return rotateUserKey(t, user); }));
  EXPECT_TRUE(raises([&](Transaction& t) { return removeUser(t, user); }));
}

TEST_F(Accounts, NoSecretReachesTheDisk) {
  const std::string code = newCode();
  const Reply tokens = exchange(code);
  const Strings secrets{
      ada_key,
      code,
      tokens["access_token"],
      tokens["refresh_token"],
      signIn(ada_key).cookie,
      addOwnClient().client_secret,
      enrol({{"token_endpoint_auth_method", "client_secret_post"}})["client_secret"],
      write([&](Transaction& t) { return addApiKey(t, "default", "", clock.now()); })};
  if (store->isShared()) GTEST_SKIP() << "It reads the files of SQLite.";
  std::string disk;
  for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
    disk += must(readFile(file.path(), 1 << 26));
  }
  ASSERT_NE(disk.find(client_id), std::string::npos);
  for (const std::string& secret : secrets) {
    EXPECT_EQ(disk.find(secret.substr(secret.size() - 24)), std::string::npos) << secret;
  }
}

TEST_F(Accounts, GuessingIsThrottledWithoutLockingOutARightKey) {
  const auto attempt = [&](const std::string& key, const std::string& peer = "proxy") {
    return must(signInWithKey(authority->context(), key, peer));
  };
  for (int i = 0; i < 10; ++i) EXPECT_EQ(attempt("guess").retry_after, 0s);
  EXPECT_EQ(attempt("guess").retry_after, 60s);
  EXPECT_EQ(attempt("guess", "elsewhere").retry_after, 0s);
  EXPECT_NE(attempt(ada_key).cookie, "");
  EXPECT_EQ(attempt("guess").retry_after, 60s);
  clock.advance(60s);
  EXPECT_EQ(attempt("guess").retry_after, 0s);
}

TEST_F(Accounts, ASessionLastsTwelveHoursAndIsNoBearerToken) {
  const Session session = signIn(ada_key);
  const Reply tokens = connect();
  EXPECT_FALSE(accepts(session.cookie) || accepts(ada_key) || accepts(tokens["refresh_token"]));
  EXPECT_FALSE(sessionOf(tokens["access_token"]));
  clock.advance(12h - 1ms);
  EXPECT_TRUE(sessionOf(session.cookie));
  clock.advance(1ms);
  EXPECT_FALSE(sessionOf(session.cookie));
}

}  // namespace
}  // namespace postern
