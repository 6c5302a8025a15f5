#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

using CodeFlow = OAuth;

TEST_F(CodeFlow, NeverRedirectsForAnUnknownClientOrRedirect) {
  for (const Fields& changes :
       {Fields{{"client_id", "nobody"}}, Fields{{"client_id", ""}},
        Fields{{"redirect_uri", "https://other.example/callback"}, {"code_challenge", ""}},
        Fields{{"redirect_uri", kCallback + "/more"}},
        Fields{{"redirect_uri", kCallback}, {"redirect_uri", "https://other.example/"}},
        Fields{{"state", "\xFF"}}}) {
    EXPECT_FALSE(authorize(changes)) << encodeForm(changes);
  }
}

TEST_F(CodeFlow, SendsNoRefusalToASiteThatNobodyHasApproved) {
  EXPECT_THAT(refusal(authorize({{"code_challenge", ""}})), HasSubstr("PKCE"));
}

TEST_F(CodeFlow, SendsOtherRefusalsToTheClientWithStateAndIssuer) {
  connect();
  const std::pair<Fields, const char*> cases[] = {
      {{{"code_challenge", ""}}, "invalid_request"},
      {{{"code_challenge", "short"}}, "invalid_request"},
      {{{"code_challenge_method", "plain"}}, "invalid_request"},
      {{{"code_challenge_method", ""}}, "invalid_request"},
      {{{"scope", "a"}, {"scope", "b"}}, "invalid_request"},
      {{{"response_type", "token"}}, "unsupported_response_type"},
      {{{"resource", "https://other.example/mcp"}}, "invalid_target"},
      {{{"resource", "https://db.example/other"}}, "invalid_target"},
      {{{"resource", "https://db.example/mcp"}, {"resource", "https://db.example:8/mcp"}},
       "invalid_target"}};
  for (const auto& [changes, error] : cases) {
    const AuthorizationStart start = must(authorize(changes));
    EXPECT_EQ(start.handle, "");
    EXPECT_THAT(start.error_redirect, StartsWith(kCallback + "?"));
    EXPECT_EQ(queryValue(start.error_redirect, "error"), error) << encodeForm(changes);
    EXPECT_EQ(queryValue(start.error_redirect, "state"), "a b&c");
    EXPECT_EQ(queryValue(start.error_redirect, "iss"), site.origin);
  }
}

TEST_F(CodeFlow, AHandleDiesWhenAlteredExpiredOrOfAnEarlierSurface) {
  const std::string handle = must(authorize()).handle;
  const Session session = signIn(ada_key);
  EXPECT_THAT(refusal(decide(handle + "A", session)), HasSubstr("not a request"));
  ++site.epoch;
  EXPECT_THAT(refusal(decide(handle, session)), HasSubstr("have changed"));
  --site.epoch;
  clock.advance(15min - 1ms);
  EXPECT_TRUE(openConsent(authority->context(), handle, site));
  clock.advance(1ms);
  EXPECT_THAT(refusal(decide(handle, session)), HasSubstr("expired"));
  EXPECT_EQ(count("grants") + count("spent_values") + count("audit"), 0);
}

TEST_F(CodeFlow, ADenialUsesUpTheHandle) {
  const std::string handle = must(authorize()).handle;
  const Session session = signIn(ada_key);
  EXPECT_EQ(queryValue(must(decide(handle, session, Decision::Deny)), "error"), "access_denied");
  EXPECT_THAT(refusal(decide(handle, session)), HasSubstr("answered already"));
  EXPECT_FALSE(openConsent(authority->context(), handle, site));
  EXPECT_THAT(trail({"event", "user"}), ElementsAre("denial ada"));
  EXPECT_EQ(count("grants"), 0);
}

TEST_F(CodeFlow, ARacedHandleIsDecidedOnce) {
  const std::string handle = must(authorize()).handle;
  const Session session = signIn(ada_key);
  const Strings results = race([&] { return refusal(decide(handle, session)); });
  EXPECT_EQ(std::count(results.begin(), results.end(), "ok"), 1);
  EXPECT_EQ(count("grants"), 1);
}

TEST_F(CodeFlow, AnApprovalThatCannotBeAuditedDoesNotHappen) {
  connect();
  write([](Transaction& t) { return t.execute("DELETE FROM audit_checkpoints", {}); });
  EXPECT_FALSE(decide(must(authorize()).handle, signIn(ada_key)));
  EXPECT_EQ(count("grants"), 1);
}

TEST_F(CodeFlow, APreRegisteredClientServesOnlyItsOwnTenant) {
  addSharedTenant("north");
  const std::string handle =
      must(authorize({{"client_id", addOwnClient("north").client_id}})).handle;
  EXPECT_THAT(refusal(decide(handle, signIn(ada_key))), StartsWith("NOT_ALLOWED"));
  EXPECT_TRUE(decide(handle, signIn(addPerson({.name = "bob", .tenant = "north"}))));
}

TEST_F(CodeFlow, ACodeNeedsItsOwnClientRedirectAndVerifier) {
  const std::string code = newCode();
  const std::pair<Fields, const char*> cases[] = {
      {{{"code", code + "0"}}, "400 invalid_grant"},
      {{{"client_id", enrol({})["client_id"]}}, "400 invalid_grant"},
      {{{"client_id", ""}}, "401 invalid_client"},
      {{{"redirect_uri", kCallback + "/"}}, "400 invalid_grant"},
      {{{"code_verifier", std::string(43, 'w')}}, "400 invalid_grant"},
      {{{"code_verifier", base64Url(sha256(kVerifier))}}, "400 invalid_grant"},
      {{{"code_verifier", ""}}, "400 invalid_request"},
      {{{"code", code}, {"code", code}}, "400 invalid_request"},
      {{{"resource", "https://other.example"}}, "400 invalid_target"},
      {{{"grant_type", "password"}}, "400 unsupported_grant_type"}};
  for (const auto& [changes, outcome] : cases) {
    EXPECT_EQ(exchange(code, changes).outcome(), outcome) << encodeForm(changes);
  }
  EXPECT_EQ(exchange(code).outcome(), "200");
}

TEST_F(CodeFlow, ACodeEndsAfterFiveMinutesOrWithItsSurface) {
  const Strings codes{newCode(), newCode()};
  clock.advance(5min - 1ms);
  ++site.epoch;
  EXPECT_EQ(exchange(codes[0]).outcome(), "400 invalid_grant");
  --site.epoch;
  EXPECT_EQ(exchange(codes[0]).outcome(), "200");
  clock.advance(1ms);
  EXPECT_EQ(exchange(codes[1]).outcome(), "400 invalid_grant");
}

TEST_F(CodeFlow, ReusingACodeRevokesWhatItIssuedButSeeingOneDoesNot) {
  const std::string code = newCode();
  const Reply tokens = exchange(code);
  EXPECT_EQ(exchange(code, {{"code_verifier", std::string(43, 'w')}}).status, 400);
  EXPECT_TRUE(works(tokens));
  EXPECT_EQ(exchange(code).outcome(), "400 invalid_grant");
  EXPECT_FALSE(works(tokens));
  EXPECT_EQ(refresh(tokens).outcome(), "400 invalid_grant");
  EXPECT_THAT(trail(), ElementsAre("consent", "code_reuse"));
}

TEST_F(CodeFlow, ARacedCodeIsExchangedOnce) {
  const std::string code = newCode();
  const Strings results = race([&] { return exchange(code).outcome(); });
  EXPECT_EQ(results[0], "200");
  EXPECT_EQ(std::count(results.begin(), results.end(), "400 invalid_grant"), 7);
}

TEST_F(CodeFlow, ALoopbackPortMayVaryAtAuthorizationButNotAtTheExchange) {
  client_id = enrol({{"redirect_uris", Strings{"http://localhost/callback"}}})["client_id"];
  const Fields used{{"redirect_uri", "http://localhost:50123/callback"}};
  const std::string code = newCode(used);
  EXPECT_EQ(exchange(code, {{"redirect_uri", "http://localhost/callback"}}).status, 400);
  EXPECT_EQ(exchange(code, used).status, 200);
}

TEST_F(CodeFlow, AConfidentialClientSendsItsSecretInTheBodyOrInBasic) {
  const Reply client = enrol({{"token_endpoint_auth_method", nullptr}});
  client_id = client["client_id"];
  const auto basic = [&](const std::string& secret) {
    return Fields{{"Authorization", "Basic " + base64(client_id + ":" + secret)}};
  };
  const std::string code = newCode();
  EXPECT_EQ(exchange(code).outcome(), "401 invalid_client");
  EXPECT_EQ(exchange(code, {{"client_secret", "wrong"}}).outcome(), "401 invalid_client");
  EXPECT_THAT(fieldValue(exchange(code, {}, basic("wrong")).headers, "WWW-Authenticate"),
              StartsWith("Basic"));
  EXPECT_EQ(exchange(code, {{"client_secret", client["client_secret"]}}).status, 200);
  EXPECT_EQ(exchange(newCode(), {{"client_id", ""}}, basic(client["client_secret"])).status, 200);
}

TEST_F(CodeFlow, EverySpellingOfThisServerMapsToOneAudience) {
  for (const std::string path : {"", "/", "/mcp", "/mcp/", "/sse"}) {
    const Fields twice{{"resource", site.origin + path},
                       {"resource", "https://DB.example:443/mcp"}};
    EXPECT_EQ(callerWith(exchange(newCode(twice), twice)).audience, "https://db.example/mcp");
  }
}

TEST_F(CodeFlow, UnknownScopesAreDroppedAndThePersonCanWithholdWriting) {
  const auto granted = [&](const std::string& scope, Decision decision = Decision::AllowWriting) {
    const Reply tokens = exchange(newCode({{"scope", scope}}, decision));
    EXPECT_EQ(callerWith(tokens).scope, tokens["scope"]);
    EXPECT_EQ(refresh(tokens, {{"scope", "data:write"}})["scope"], tokens["scope"]);
    return tokens["scope"];
  };
  EXPECT_EQ(granted("data:read offline_access"), "data:read");
  EXPECT_EQ(granted("data:read data:write", Decision::AllowReading), "data:read");
  EXPECT_EQ(granted(""), "data:read data:write");
  EXPECT_EQ(granted("openid email profile"), "data:read data:write");
  site.writable = false;
  EXPECT_EQ(granted("data:write"), "data:read");
}

TEST_F(CodeFlow, GivesThePersonsOwnCallerAndAuditsTheConsent) {
  client_id = enrol({{"client_name", "Claude"}})["client_id"];
  const Reply tokens = connect();
  EXPECT_EQ(fieldValue(tokens.headers, "Cache-Control"), "no-store");
  EXPECT_EQ(member(tokens.body, "expires_in"), 1'800);
  const Caller caller = callerWith(tokens);
  EXPECT_EQ(caller.user.value_or(User()).name, "ada");
  EXPECT_EQ(caller.subject, signIn(ada_key).caller.subject);
  EXPECT_EQ(caller.expires_at, clock.now() + 30min);
  EXPECT_THAT(trail({"event", "tenant", "user", "auth", "client", "host", "scope", "audience"}),
              ElementsAre("consent default ada oauth " + client_id +
                          " app.example data:read data:write https://db.example/mcp"));
}

}  // namespace
}  // namespace postern
