#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

using Tokens = OAuth;
using Refresh = OAuth;
constexpr std::chrono::days kDay{1};

TEST_F(Tokens, AnyAlteredCharacterMakesATokenInvalid) {
  const std::string token = connect()["access_token"];
  for (size_t i = 0; i < token.size(); ++i) {
    std::string altered = token;
    altered[i] = token[i] == '-' ? '+' : token[i] == '_' ? '/' : char(token[i] + 1);
    EXPECT_FALSE(accepts(altered)) << i;
  }
  for (const char* tail : {"=", ".", " ", "A"}) EXPECT_FALSE(accepts(token + tail)) << tail;
  EXPECT_TRUE(accepts(token));
}

TEST_F(Tokens, RefusesOtherAlgorithmsTypesKeysIssuersAndAudiences) {
  const Json claims = parseJwt(connect()["access_token"]).value_or(Jwt()).claims;
  const auto signed_by = [&](size_t key, const std::string& type, const Json& patch) {
    Json patched = claims;
    patched.merge_patch(patch);
    return must(must(JsonWebKey::fromPrivate(testKey(key))).sign(type, patched));
  };
  const auto unsigned_as = [&](const char* algorithm) {
    return base64Url(toJson({{"alg", algorithm}, {"typ", "at+jwt"}})) + "." +
           base64Url(toJson(claims));
  };
  const std::string public_key =
      toJson(must(authority->context().signing_key.current()).publicJwk());
  EXPECT_FALSE(accepts(unsigned_as("none") + "."));
  EXPECT_FALSE(accepts(unsigned_as("HS256") + "." +
                       base64Url(hmacSha256(public_key, unsigned_as("HS256")))));
  EXPECT_FALSE(accepts(signed_by(1, "at+jwt", Json::object())));
  EXPECT_FALSE(accepts(signed_by(0, "JWT", Json::object())));
  EXPECT_FALSE(accepts(signed_by(0, "at+jwt", {{"iss", "https://other.example"}})));
  EXPECT_FALSE(accepts(signed_by(0, "at+jwt", {{"aud", "https://db.example/other"}})));
  EXPECT_FALSE(accepts(signed_by(0, "at+jwt", {{"exp", nullptr}})));
  EXPECT_FALSE(accepts(signed_by(0, "at+jwt", {{"sid", nullptr}})));
  EXPECT_TRUE(accepts(signed_by(0, "at+jwt", Json::object())));
}

TEST_F(Tokens, BelongToOneAddressInAnyOfItsSpellings) {
  const Reply tokens = connect();
  site.origin = "https://moved.example";
  EXPECT_FALSE(works(tokens));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  site.other_origins = {"https://db.example"};
  EXPECT_TRUE(works(tokens));
}

TEST_F(Tokens, LastThirtyMinutesAndSurviveARestart) {
  const Reply tokens = connect();
  authority = must(Authority::open(*store, clock));
  clock.advance(30min - 1ms);
  EXPECT_TRUE(works(tokens));
  clock.advance(1ms);
  EXPECT_THAT(refusal(authority->verify(tokens["access_token"], site)), StartsWith("AUTH_INVALID"));
  EXPECT_TRUE(works(refresh(tokens)));
}

TEST_F(Tokens, EndWithTheSurfaceAndNotWithARepublish) {
  const Reply tokens = connect();
  const Reply service = clientToken(addOwnClient());
  ++site.surface;
  EXPECT_TRUE(works(tokens) && works(service));
  ++site.epoch;
  EXPECT_FALSE(works(tokens) || works(service));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
}

TEST_F(Tokens, ABrokenStoreIsUnavailableAndNeverAVerdict) {
  const Reply tokens = connect();
  write([](Transaction& t) { return t.execute("ALTER TABLE users RENAME TO lost", {}); });
  EXPECT_THAT(refusal(authority->verify(tokens["access_token"], site)), StartsWith("UNAVAILABLE"));
  EXPECT_EQ(refresh(tokens).outcome(), "503 temporarily_unavailable");
}

TEST_F(Tokens, ClientCredentialsAreReadOnlyAndForPreRegisteredClientsAlone) {
  const Reply stranger = enrol({{"token_endpoint_auth_method", "client_secret_post"}});
  EXPECT_EQ(clientToken({stranger["client_id"], stranger["client_secret"]}).outcome(),
            "400 unauthorized_client");
  EXPECT_EQ(clientToken({client_id, ""}).outcome(), "400 unauthorized_client");
  addSharedTenant("north");
  const ClientSecret client = addOwnClient("north");
  EXPECT_EQ(clientToken({client.client_id, ""}).outcome(), "401 invalid_client");

  const Reply tokens = clientToken(client);
  const Caller caller = callerWith(tokens);
  EXPECT_FALSE(caller.user || tokens.body.contains("refresh_token"));
  EXPECT_THAT((Strings{caller.tenant.id, caller.scope}), ElementsAre("north", "data:read"));
  site.settings.auth.client_credentials = false;
  EXPECT_FALSE(works(tokens));
  EXPECT_EQ(clientToken(client).outcome(), "400 unauthorized_client");
}

TEST_F(Tokens, RemovingAClientEndsAllItsTokens) {
  const ClientSecret client = addOwnClient();
  client_id = client.client_id;
  const Reply personal = exchange(newCode(), {{"client_secret", client.client_secret}});
  const Reply service = clientToken(client);
  ASSERT_TRUE(works(personal) && works(service));
  write([&](Transaction& t) { return removeClient(t, client_id); });
  EXPECT_FALSE(works(personal) || works(service));
}

TEST_F(Tokens, RevokingEitherKindEndsTheGrantIfItsOwnClientAsks) {
  const auto revoke = [&](const std::string& client, const std::string& token) {
    return post("/oauth/revoke", {{"client_id", client}, {"token", token}}).outcome();
  };
  EXPECT_EQ(revoke(client_id, "unknown"), "200");
  for (const char* kind : {"access_token", "refresh_token"}) {
    const Reply tokens = connect();
    EXPECT_EQ(revoke(enrol({})["client_id"], tokens[kind]), "400 invalid_grant");
    EXPECT_TRUE(works(tokens));
    EXPECT_EQ(revoke(client_id, tokens[kind]), "200");
    EXPECT_EQ(revoke(client_id, tokens[kind]), "200");
    EXPECT_FALSE(works(tokens));
    EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  }
  EXPECT_THAT(trail(), ElementsAre("consent", "revocation", "consent", "revocation"));
}

TEST_F(Tokens, RevokingAClientsOwnTokenEndsThatOneAlone) {
  const ClientSecret client = addOwnClient();
  const Reply first = clientToken(client);
  const Reply second = clientToken(client);
  post("/oauth/revoke", {{"client_id", client.client_id},
                         {"client_secret", client.client_secret},
                         {"token", first["access_token"]}});
  clock.advance(30min - 1ms);
  must(authority->prune());
  EXPECT_FALSE(works(first));
  EXPECT_TRUE(works(second));
}

TEST_F(Tokens, APersonDisconnectsOnlyTheirOwnConnections) {
  const Reply tokens = connect();
  const std::string owner = signIn(ada_key).account;
  const std::string other = signIn(addPerson({.name = "bob"})).account;
  const auto listed = [&](const std::string& account) {
    return write([&](Transaction& t) { return listConnections(t, account, clock.now()); });
  };
  const auto end = [&, id = listed(owner).at(0).id](const std::string& account) {
    return store->write(
        [&](Transaction& t) { return disconnect(t, account, id, site, clock.now()); });
  };
  EXPECT_TRUE(listed(other).empty());
  EXPECT_THAT(refusal(end(other)), StartsWith("NOT_FOUND"));
  EXPECT_TRUE(works(tokens));
  must(end(owner));
  EXPECT_FALSE(works(tokens));
  EXPECT_THAT(trail({"event", "user"}), ElementsAre("consent ada", "disconnect ada"));
}

TEST_F(Refresh, AnAlteredOrBorrowedTokenIsRefusedAndEndsNothing) {
  const Reply tokens = connect();
  for (const Fields& changes : {Fields{{"refresh_token", tokens["refresh_token"] + "A"}},
                                Fields{{"refresh_token", tokens["access_token"]}},
                                Fields{{"client_id", enrol({})["client_id"]}}}) {
    EXPECT_EQ(refresh(tokens, changes).outcome(), "400 invalid_grant");
  }
  EXPECT_EQ(refresh(tokens).outcome(), "200");
}

TEST_F(Refresh, ReuseAfterTheWindowRevokesTheFamily) {
  const Reply first = connect();
  const Reply other_connection = connect();
  const Reply second = refresh(first);
  EXPECT_NE(second["refresh_token"], first["refresh_token"]);
  clock.advance(10min - 1ms);
  const Reply sibling = refresh(first);
  EXPECT_TRUE(works(second) && works(sibling));
  clock.advance(1ms);
  EXPECT_EQ(refresh(first).outcome(), "400 invalid_grant");
  EXPECT_FALSE(works(second) || works(sibling));
  EXPECT_EQ(refresh(second).outcome(), "400 invalid_grant");
  EXPECT_TRUE(works(other_connection));
  EXPECT_EQ(trail({"event", "code"}).back(), "refresh_reuse AUTH_INVALID");
}

TEST_F(Refresh, EveryRacerKeepsAWorkingTokenLongAfterTheWindow) {
  const Reply first = connect();
  for (const std::string& token : race([&] { return refresh(first)["refresh_token"]; })) {
    clock.advance(1h);
    EXPECT_TRUE(works(refresh(first, {{"refresh_token", token}})));
  }
}

TEST_F(Refresh, WithNoWindowOneRacerWinsAndTheFamilyEnds) {
  site.settings.auth.refresh_reuse_seconds = 0;
  const Reply first = connect();
  const Strings results = race([&] { return refresh(first).outcome(); });
  EXPECT_EQ(std::count(results.begin(), results.end(), "200"), 1);
  EXPECT_FALSE(works(first));
}

TEST_F(Refresh, EachTokenLastsSevenDays) {
  const Reply first = connect();
  const Reply idle = refresh(first);
  const Reply busy = refresh(first);
  clock.advance(7 * kDay - 1ms);
  const Reply renewed = refresh(busy);
  clock.advance(1ms);
  EXPECT_EQ(refresh(idle).outcome(), "400 invalid_grant");
  EXPECT_TRUE(works(renewed));
}

TEST_F(Refresh, NothingOutlastsThirtyDaysFromSignIn) {
  const Session session = signIn(ada_key);
  clock.advance(1h);
  Reply tokens = exchange(queryValue(must(decide(must(authorize()).handle, session)), "code"));
  for (const auto step : {143h, 144h, 144h, 144h, 143h}) {
    clock.advance(step);
    tokens = refresh(tokens);
  }
  clock.advance(1h - 1s);
  tokens = refresh(tokens);
  EXPECT_EQ(member(tokens.body, "expires_in"), 1);
  clock.advance(1s);
  EXPECT_FALSE(works(tokens));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  clock.advance(1min);
  must(authority->prune());
  EXPECT_EQ(count("grants") + count("refresh_tokens") + count("sessions") + count("spent_values"),
            0);
}

TEST_F(Refresh, StorageIsBoundedAndAForgottenTokenStillCountsAsReuse) {
  const Reply first = connect();
  Reply latest = first;
  for (int i = 0; i < 60; ++i) {
    refresh(latest);
    latest = refresh(latest);
  }
  EXPECT_EQ(count("refresh_tokens"), 100);
  EXPECT_TRUE(works(latest));
  EXPECT_EQ(refresh(first).outcome(), "400 invalid_grant");
  EXPECT_FALSE(works(latest));
}

TEST_F(Refresh, NarrowsOneAccessTokenOnRequest) {
  const Reply narrow = refresh(connect(), {{"scope", "data:read"}});
  EXPECT_EQ(callerWith(narrow).scope, "data:read");
  EXPECT_EQ(refresh(narrow)["scope"], "data:read data:write");
}

}  // namespace
}  // namespace postern
