#include "identity/federation/claims.h"
#include "identity/federation/redirect_sign_in.h"
#include "identity/sessions/sessions.h"
#include "unit/identity/document_host.h"
#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

Result<User> mapped(const char* claims, ClaimNames names = {}) {
  return userFromClaims(must(parseJson(claims)), {.claims = std::move(names)});
}

TEST(Claims, GiveNoTenantRoleOrDataUnlessTheConfigNamesThem) {
  const User user = must(mapped(R"({"sub": "a", "tenant": "acme", "role": "admin", "rep": 3})"));
  EXPECT_THAT((Strings{user.id, user.tenant, user.role}), ElementsAre("a", "default", "user"));
  EXPECT_TRUE(user.data.empty());
}

TEST(Claims, GiveAnAddressOnlyIfItIsVouchedFor) {
  EXPECT_EQ(must(mapped(R"({"sub": "a", "email": "a@x"})")).email, "");
  EXPECT_EQ(must(mapped(R"({"sub": "a", "email": "a@x", "email_verified": true})")).email, "a@x");
  EXPECT_EQ(must(mapped(R"({"sub": "a", "upn": "a@x"})", {.email = "upn"})).email, "a@x");
  EXPECT_EQ(
      must(mapped(R"({"sub": "a", "upn": "a@x", "email_verified": "false"})", {.email = "upn"}))
          .email,
      "");
}

TEST(Claims, LeaveOutDataThatARuleCouldMisread) {
  const User user = must(mapped(
      R"({"sub": "a", "x.y": {"list": [1, "b"]}, "comma": ["1,2"], "object": {}, "real": 1.5})",
      {.data = {{"list", "x.y.list"},
                {"comma", "comma"},
                {"object", "object"},
                {"real", "real"},
                {"absent", "x.z"}}}));
  EXPECT_EQ(toJson(user.data), R"({"list":"1,b"})");
}

TEST(Claims, ChooseAmongRolesOnlyByTheConfiguredOrder) {
  const char* claims =
      R"({"sub": "a", "one": ["clerk"], "two": ["clerk", "boss"], "odd": {"a": 1}})";
  EXPECT_EQ(must(mapped(claims, {.role = "one"})).role, "clerk");
  EXPECT_EQ(must(mapped(claims, {.role = "two", .role_order = {"boss", "clerk"}})).role, "boss");
  EXPECT_EQ(must(mapped(claims, {.role = "two", .role_order = {"owner"}})).role, "user");
  EXPECT_THAT(refusal(mapped(claims, {.role = "two"})), StartsWith("AUTH_INVALID"));
  EXPECT_THAT(refusal(mapped(claims, {.role = "odd"})), StartsWith("AUTH_INVALID"));
}

/// The server of `OAuth`, behind an issuer on HTTPS that publishes test key 1.
class OutsideIssuer : public OAuth {
 public:
  OutsideIssuer() {
    site.settings.auth.provider = {
        .kind = IdentityProvider::Kind::Issuer, .issuer = host.url(""), .ca_file = host.caFile()};
    host.serve("/.well-known/openid-configuration",
               toJson({{"issuer", host.url("")}, {"jwks_uri", host.url("/keys")}}));
    publishKey(1);
  }

  static JsonWebKey key(size_t number) { return must(JsonWebKey::fromPrivate(testKey(number))); }
  void publishKey(size_t number) {
    host.serve("/keys", toJson({{"keys", Json::array({key(number).publicJwk()})}}));
  }
  void breakDown() { host.serve("/keys", "", "503 Unavailable"); }

  std::string token(size_t number = 1, const Json& patch = Json::object()) {
    Json claims{{"iss", host.url("")},  {"aud", site.audience()},
                {"sub", "ann"},         {"client_id", "https://claude.ai/client.json"},
                {"scope", "data:read"}, {"exp", unixSeconds(clock.now() + 600s)}};
    claims.merge_patch(patch);
    return must(key(number).sign("at+jwt", claims));
  }
  std::string verdict(const std::string& bearer, NetworkWait patience = NetworkWait::Wait) {
    const auto caller = authority->verify(bearer, site, patience);
    return caller ? "ok" : std::string(codeName(caller.error().code));
  }

  DocumentHost host;
};

TEST_F(OutsideIssuer, PassesOnTheVerifiedClaims) {
  const Caller caller = must(authority->verify(token(1, {{"aal", "aal2"}}), site));
  const Json claims = must(parseJson(caller.claims));
  EXPECT_EQ(textMember(claims, "aal"), "aal2");
  EXPECT_EQ(textMember(claims, "sub"), "ann");
  EXPECT_EQ(caller.host, "claude");
  EXPECT_EQ(caller.scope, "data:read");
  EXPECT_EQ(caller.expires_at, clock.now() + 1min);
  EXPECT_EQ(must(authority->verify(token(1, {{"scope", "data:read data:write"}}), site)).scope,
            "data:read data:write");
  EXPECT_EQ(count("outside_connections WHERE writes = 1"), 1);
}

TEST_F(OutsideIssuer, IsTrustedOnlyWithItsCertificate) {
  site.settings.auth.provider.ca_file.clear();
  EXPECT_EQ(verdict(token()), "UNAVAILABLE");
}

TEST_F(OutsideIssuer, TokensEndAtTheirExpiryAndMayStartAMinuteEarly) {
  const std::string bearer = token(1, {{"nbf", unixSeconds(clock.now() + 61s)}});
  EXPECT_EQ(verdict(bearer), "AUTH_INVALID");
  clock.advance(1s);
  EXPECT_EQ(verdict(bearer), "ok");
  clock.advance(599s - 1ms);
  EXPECT_EQ(verdict(bearer), "ok");
  clock.advance(1ms);
  EXPECT_EQ(verdict(bearer), "AUTH_INVALID");
}

TEST_F(OutsideIssuer, IsAskedOnceByManyWhoOpenOneConnection) {
  const std::string bearer = token();
  EXPECT_EQ(verdict(bearer, NetworkWait::None), "RATE_LIMITED");
  EXPECT_EQ(race([&] { return verdict(bearer); }), Strings(8, "ok"));
  EXPECT_EQ(host.connections, 2);
  EXPECT_THAT(trail(), ElementsAre("connect"));
}

TEST_F(OutsideIssuer, IsAskedAboutUnknownKeysOnceInAPause) {
  EXPECT_EQ(verdict(token()), "ok");
  EXPECT_EQ(verdict(token(2)), "AUTH_INVALID");
  publishKey(2);
  clock.advance(ProviderCache::kPause - 1ms);
  EXPECT_EQ(verdict(token(2)), "AUTH_INVALID");
  EXPECT_EQ(host.connections, 4);
  clock.advance(1ms);
  EXPECT_EQ(verdict(token(2)), "ok");
  EXPECT_EQ(verdict(token(1)), "AUTH_INVALID");
}

TEST_F(OutsideIssuer, WithdrawnKeysStopOnceTheCopyIsRenewed) {
  EXPECT_EQ(verdict(token()), "ok");
  publishKey(2);
  clock.advance(ProviderCache::kLongestFresh);
  EXPECT_EQ(verdict(token(), NetworkWait::None), "ok");
  while (verdict(token(), NetworkWait::None) == "ok") std::this_thread::sleep_for(5ms);
  EXPECT_EQ(verdict(token()), "AUTH_INVALID");
}

TEST_F(OutsideIssuer, CanBeDownForAnHourAndIsThenTriedAgain) {
  EXPECT_EQ(verdict(token()), "ok");
  breakDown();
  clock.advance(ProviderCache::kLongestUse - 1ms);
  EXPECT_EQ(verdict(token()), "ok");
  clock.advance(1ms);
  EXPECT_EQ(verdict(token()), "UNAVAILABLE");
  publishKey(1);
  EXPECT_EQ(verdict(token(), NetworkWait::None), "UNAVAILABLE");
  clock.advance(ProviderCache::kPause);
  EXPECT_EQ(verdict(token()), "ok");
}

TEST_F(OutsideIssuer, APageSessionEndsWithItsTokenOrItsIssuer) {
  AuthContext& context = authority->context();
  const std::string text = token();
  const std::string cookie = must(startOutsideSession(
      context, text, must(readAssistantToken(context, text, site, NetworkWait::Wait)), site));
  Site elsewhere = site;
  elsewhere.settings.auth.provider.issuer += "/other";
  EXPECT_FALSE(must(findOutsideSession(context, cookie, elsewhere)));
  clock.advance(600s - 1ms);
  EXPECT_TRUE(must(findOutsideSession(context, cookie, site)));
  clock.advance(1ms);
  EXPECT_FALSE(must(findOutsideSession(context, cookie, site)));
  clock.advance(1min);
  must(authority->prune());
  EXPECT_EQ(count("outside_sessions"), 0);
}

TEST_F(OutsideIssuer, AHandOverIsGoodOnAnyNodeForAQuarterOfAnHour) {
  const std::string sealed = RedirectSignIn::begin("/connect").seal(authority->context(), site);
  const auto other_node = must(Authority::open(*store, clock));
  clock.advance(kRedirectSignInLifetime - 1ms);
  EXPECT_EQ(RedirectSignIn::unseal(other_node->context(), sealed, site)
                .value_or(RedirectSignIn())
                .return_to,
            "/connect");
  clock.advance(1ms);
  EXPECT_FALSE(RedirectSignIn::unseal(other_node->context(), sealed, site));
}

}  // namespace
}  // namespace postern
