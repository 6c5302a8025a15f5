#include "identity/oauth/redirects.h"
#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

using Registration = OAuth;
using Discovery = OAuth;

TEST_F(Registration, RefusesRedirectsThatCouldLeakACode) {
  for (const char* uri :
       {"javascript:alert(1)", "JavaScript://x/%0aalert(1)", "data:text/html,x", "file:///tmp/x",
        "http://app.example/cb", "http://localhost.app.example/cb", "https://app.example/cb#x",
        "https://claude.ai@app.example/cb", "https://app.example\\@claude.ai/", "/cb",
        "https:///cb", "https://claude.ai%2eapp.example/", " https://app.example/cb", ""}) {
    EXPECT_EQ(enrol({{"redirect_uris", Strings{kCallback, uri}}}).outcome(),
              "400 invalid_redirect_uri")
        << uri;
  }
}

TEST_F(Registration, RefusesMalformedAndOversizedMetadata) {
  for (const Json& uris : {Json(), Json(kCallback), Json::array(), Json::array({kCallback, 1})}) {
    EXPECT_EQ(enrol({{"redirect_uris", uris}}).outcome(), "400 invalid_redirect_uri") << uris;
  }
  for (const Json& patch : {Json{{"grant_types", Strings{"client_credentials"}}},
                            Json{{"token_endpoint_auth_method", "tls_client_auth"}},
                            Json{{"token_endpoint_auth_method", "private_key_jwt"}},
                            Json{{"redirect_uris", Strings(9, kCallback + std::string(900, 'x'))}},
                            Json{{"client_name", std::string(40'000, 'x')}}}) {
    EXPECT_EQ(enrol(patch).outcome(), "400 invalid_client_metadata");
  }
  EXPECT_EQ(send({.method = "POST", .path = "/oauth/register", .body = "[]"}).status, 400);
  EXPECT_EQ(count("clients"), 1);
}

TEST_F(Registration, AcceptsAMixOfSchemesAndDropsGrantsThatAreNotServed) {
  const Strings uris{"cursor://anysphere.cursor-mcp/oauth/callback",
                     "https://www.cursor.com/agents/mcp/oauth/callback",
                     "http://localhost:8787/callback"};
  const Reply reply =
      enrol({{"redirect_uris", uris},
             {"application_type", "web"},
             {"scope", ""},
             {"grant_types",
              Strings{"authorization_code", "urn:ietf:params:oauth:grant-type:device_code"}}});
  EXPECT_EQ(reply.status, 201);
  EXPECT_EQ(member(reply.body, "redirect_uris"), Json(uris));
  EXPECT_EQ(member(reply.body, "grant_types"), Json(Strings{"authorization_code"}));
  EXPECT_FALSE(reply.body.contains("client_secret"));
  client_id = reply["client_id"];
  const Fields cursor{{"redirect_uri", uris[0]}};
  EXPECT_EQ(callerWith(exchange(newCode(cursor), cursor)).host, "cursor");
}

TEST_F(Registration, AnUnusedClientExpiresAfterADayAndAnApprovedOneStays) {
  const Reply tokens = connect();
  const Fields unused{{"client_id", enrol({})["client_id"]}};
  clock.advance(24h - 1ms);
  const std::string handle = must(authorize(unused)).handle;
  clock.advance(1ms);
  EXPECT_THAT(refusal(authorize(unused)), HasSubstr("not registered"));
  EXPECT_THAT(refusal(decide(handle, signIn(ada_key))), HasSubstr("no longer registered"));
  clock.advance(1min);
  must(authority->prune());
  EXPECT_EQ(count("clients"), 1);
  EXPECT_EQ(refresh(tokens).outcome(), "200");
}

TEST_F(Registration, AFloodEvictsOnlyTheOldestUnusedClients) {
  const Reply tokens = connect();
  const int64_t revision = must(store->revision());
  Strings ids;
  for (int i = 0; i < 1'001; ++i) {
    clock.advance(1ms);
    ids.push_back(enrol({})["client_id"]);
  }
  EXPECT_EQ(count("clients WHERE approved = 0"), 1'000);
  EXPECT_FALSE(authorize({{"client_id", ids[0]}}));
  EXPECT_TRUE(authorize({{"client_id", ids[1]}}));
  EXPECT_EQ(refresh(tokens).outcome(), "200");
  EXPECT_EQ(must(store->revision()), revision);
  EXPECT_THAT(trail(), ElementsAre("consent"));
}

TEST(Redirects, OnlyALoopbackPortMayDiffer) {
  for (const std::string host : {"localhost", "127.0.0.1", "[::1]"}) {
    EXPECT_TRUE(redirectMatches("http://" + host + "/cb", "http://" + host + ":50123/cb"));
  }
  for (const char* asked :
       {"http://127.0.0.1:1/cb", "http://localhost:1/cb/", "https://localhost/cb",
        "http://localhost:1/cb?x", "http://localhost:1/cb#x", "http://localhost:1@app.example/cb",
        "http://me@localhost/cb"}) {
    EXPECT_FALSE(redirectMatches("http://localhost/cb", asked)) << asked;
  }
  EXPECT_FALSE(redirectMatches(kCallback, "https://app.example:8443/callback"));
}

TEST(Redirects, AHostLabelCannotBeBorrowed) {
  EXPECT_EQ(hostLabel("https://claude.ai.app.example/cb", "x"), "claude.ai.app.example");
  EXPECT_EQ(hostLabel("app://claude/cb", "x"), "app://claude");
  EXPECT_EQ(hostLabel("https://claude/cb", "x"), "https://claude");
  EXPECT_EQ(hostLabel("http://localhost:1/cb", "https://app.example/claude.ai/"), "localhost");
  EXPECT_EQ(hostLabel("https://claude.ai/api/mcp/auth_callback", "x"), "claude");
  EXPECT_EQ(hostLabel("http://127.0.0.1/", "https://vscode.dev/oauth/client.json"), "vscode");
}

TEST_F(Discovery, ResourceMetadataNamesTheWholeEndpoint) {
  site.settings.mcp_path = "/api/mcp";
  site.writable = false;
  const auto get = [&](const std::string& suffix) {
    return send({.method = "GET", .path = "/.well-known/oauth-protected-resource" + suffix});
  };
  EXPECT_EQ(get("/mcp").status, 404);
  EXPECT_EQ(get("")["resource"], "https://db.example/api/mcp");
  EXPECT_EQ(get("/api/mcp").body, get("").body);
  EXPECT_EQ(get("/sse")["resource"], "https://db.example/sse");
  EXPECT_EQ(member(get("").body, "scopes_supported"), Json(Strings{"data:read"}));
}

TEST_F(Discovery, ServerMetadataFollowsTheSettingsAndIssIsSentRegardless) {
  const Request request{.method = "GET", .path = "/.well-known/oauth-authorization-server"};
  EXPECT_EQ(send(request)["issuer"], site.origin);
  EXPECT_EQ(send(request).body["authorization_response_iss_parameter_supported"], true);
  site.settings.auth.advertise_iss = site.settings.auth.client_credentials = false;
  const std::string metadata = toJson(send(request).body);
  EXPECT_THAT(metadata, Not(HasSubstr("iss_parameter")));
  EXPECT_THAT(metadata, Not(HasSubstr("client_credentials")));
  EXPECT_EQ(queryValue(must(decide(must(authorize()).handle, signIn(ada_key))), "iss"),
            site.origin);
}

TEST_F(Discovery, TheKeySetVerifiesTokensAndHoldsNothingPrivate) {
  const Json keys = send({.method = "GET", .path = "/.well-known/jwks.json"}).body;
  EXPECT_TRUE(verifiedByKeySet(parseJwt(connect()["access_token"]).value_or(Jwt()), keys));
  Strings names;
  for (const auto& item : keys["keys"][0].items()) names.push_back(item.key());
  EXPECT_THAT(names, ElementsAre("alg", "e", "kid", "kty", "n", "use"));
}

TEST_F(Discovery, BrowserClientsPassPreflightAndCanReadRefusals) {
  const std::string asked = "mcp-protocol-version, mcp-method, mcp-name";
  for (const char* path : {"/.well-known/oauth-protected-resource/mcp", "/oauth/register",
                           "/oauth/token", "/oauth/revoke"}) {
    const Reply preflight = send({.method = "OPTIONS",
                                  .path = path,
                                  .headers = {{"Access-Control-Request-Headers", asked}}});
    EXPECT_EQ(preflight.status, 204);
    EXPECT_EQ(fieldValue(preflight.headers, "Access-Control-Allow-Headers"), asked);
    const Reply refused = send({.method = "PUT", .path = path});
    EXPECT_EQ(refused.status, 405);
    EXPECT_EQ(fieldValue(refused.headers, "Access-Control-Allow-Origin"), "*");
    EXPECT_EQ(fieldValue(refused.headers, "Access-Control-Allow-Credentials"), "");
  }
  EXPECT_FALSE(authority->handle({.method = "OPTIONS", .path = "/oauth/consent"}, site));
}

}  // namespace
}  // namespace postern
