#include <cjose/cjose.h>

#include "http/fetch.h"
#include "unit/identity/document_host.h"
#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

// A pure function: nothing here is contacted.
TEST(Addresses, OnlyOrdinaryInternetAddressesArePublic) {
  for (const std::string& address :
       split("0.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.9.9.9 169.254.0.1 172.16.0.0 "
             "172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 "
             "::ffff:10.0.0.1 ::ffff:11.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2001::1 2001:db8::1 "
             "2002:a00:1:: fc00::1 fd00::1 fe80::1 fe80::1%lo fec0::1 ff02::1 name 0x7f.1",
             ' ')) {
    EXPECT_FALSE(isPublicAddress(address)) << address;
  }
  for (const std::string& address : split("11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 "
                                          "172.32.0.0 223.255.255.255 2001:200::1 2600::1",
                                          ' ')) {
    EXPECT_TRUE(isPublicAddress(address)) << address;
  }
}

TEST(CacheLifetime, FollowsTheHeaderWithinBounds) {
  EXPECT_EQ(cacheLifetime(""), 5min);
  EXPECT_EQ(cacheLifetime("public, Max-Age=600"), 10min);
  EXPECT_EQ(cacheLifetime("max-age=600, no-store"), 30s);
  EXPECT_EQ(cacheLifetime("max-age=-1"), 30s);
  EXPECT_EQ(cacheLifetime("max-age=9223372036854775807"), 24h);
}

// The client is the document at /client.json of a trusted loopback host.
class Documents : public OAuth {
 public:
  Documents() {
    site.settings.auth.trusted_document_hosts = {"localhost"};
    site.settings.auth.ca_file = host.caFile();
    client_id = host.url("/client.json");
    publish(Json::object());
  }

  void publish(const Json& patch, const std::string& head = "200 OK") {
    Json document{
        {"client_id", client_id}, {"client_name", "App"}, {"redirect_uris", Strings{kCallback}}};
    document.merge_patch(patch);
    host.serve("/client.json", toJson(document), head);
  }
  static Json keySet(size_t key) {
    return {{"keys", Json::array({must(JsonWebKey::fromPrivate(testKey(key))).publicJwk()})}};
  }
  Json claims(const Json& patch = Json::object()) {
    Json usual{{"iss", client_id},
               {"sub", client_id},
               {"aud", site.origin + "/oauth/token"},
               {"jti", randomToken()},
               {"exp", unixSeconds(clock.now()) + 60}};
    usual.merge_patch(patch);
    return usual;
  }
  static Fields presenting(const std::string& assertion) {
    return {{"client_id", ""},
            {"client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
            {"client_assertion", assertion}};
  }
  Fields signedBy(size_t key, const Json& patch = Json::object()) {
    return presenting(must(must(JsonWebKey::fromPrivate(testKey(key))).sign("JWT", claims(patch))));
  }

  DocumentHost host;
};

TEST_F(Documents, APrivateAddressIsRefusedBeforeAnyConnection) {
  site.settings.auth.trusted_document_hosts = {"localhost:1"};
  for (const char* name : {"localhost", "127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"}) {
    EXPECT_THAT(refusal(authorize({{"client_id", host.url("/client.json", name)}})),
                HasSubstr("public address"));
  }
  EXPECT_EQ(host.connections, 0);
}

TEST_F(Documents, AServerThatCannotFetchThemCanStopOfferingThem) {
  const auto offered = [&] {
    const Reply metadata =
        send({.method = "GET", .path = "/.well-known/oauth-authorization-server"});
    return member(metadata.body, "client_id_metadata_document_supported");
  };
  site.settings.auth.trusted_document_hosts = {};
  EXPECT_THAT(refusal(authorize()), HasSubstr(R"("client_documents": false)"));
  EXPECT_EQ(offered(), true);
  site.settings.auth.client_documents = false;
  EXPECT_THAT(refusal(authorize()), HasSubstr("so that the client registers"));
  EXPECT_EQ(offered(), false);
}

TEST_F(Documents, AKeySetsAddressPassesTheSameGuard) {
  publish({{"jwks_uri", host.url("/keys", "127.0.0.1")}});
  EXPECT_EQ(exchange(newCode(), signedBy(1)).status, 503);
  EXPECT_EQ(host.connections, 1);
}

TEST_F(Documents, AnIdWithoutAPlainPathIsNotFetched) {
  for (const char* path : {"", "/", "/a/../client.json", "/%2E%2e/client.json", "/client.json#x"}) {
    EXPECT_THAT(refusal(authorize({{"client_id", host.url(path)}})), HasSubstr("needs a path"));
  }
  EXPECT_EQ(host.connections, 0);
}

TEST_F(Documents, AnUnknownCertificateARedirectAndALongBodyAreRefused) {
  site.settings.auth.ca_file = "";
  EXPECT_THAT(refusal(authorize()), HasSubstr("no answer over HTTPS"));
  site.settings.auth.ca_file = host.caFile();
  publish(Json::object(), "302 Found\r\nLocation: " + client_id);
  EXPECT_THAT(refusal(authorize()), HasSubstr("answered 302"));
  publish({{"padding", std::string(40'000, 'x')}});
  EXPECT_THAT(refusal(authorize()), HasSubstr("longer than"));
  EXPECT_EQ(host.connections, 3);
}

TEST_F(Documents, AHostThatNeverAnswersTimesOut) {
  const auto fetched = fetch(parseUrl(host.url("/silent")).value_or(Url()),
                             {.timeout = 50ms, .allow_private = true, .ca_file = host.caFile()});
  ASSERT_FALSE(fetched);
  EXPECT_THAT(fetched.error().detail, HasSubstr("Timeout"));
}

TEST_F(Documents, AProxyInTheEnvironmentIsIgnored) {
  const DocumentHost proxy;
  ::setenv("https_proxy", proxy.url("").c_str(), 1);
  ::unsetenv("no_proxy");
  ::unsetenv("NO_PROXY");
  EXPECT_EQ(refusal(authorize()), "ok");
  ::unsetenv("https_proxy");
  EXPECT_EQ(proxy.connections, 0);
}

TEST_F(Documents, ADocumentMustNameItselfAndHoldNoSecret) {
  for (const Json& patch :
       {Json{{"client_id", host.url("/other.json")}}, Json{{"client_secret", "x"}},
        Json{{"token_endpoint_auth_method", "client_secret_basic"}},
        Json{{"redirect_uris", Strings{kCallback, "javascript:x"}}},
        Json{{"redirect_uris", Strings{"https://other.example/"}}}}) {
    publish(patch);
    EXPECT_FALSE(authorize()) << patch;
    clock.advance(5min);
  }
}

TEST_F(Documents, OneFetchServesTheFlowUntilItsHeaderSaysOtherwise) {
  publish({{"grant_types",
            Strings{"authorization_code", "urn:ietf:params:oauth:grant-type:jwt-bearer"}}},
          "200 OK\r\nCache-Control: max-age=120");
  const Reply tokens = connect();
  EXPECT_EQ(callerWith(tokens).client, client_id);
  clock.advance(120s - 1ms);
  const Reply renewed = refresh(tokens);
  EXPECT_EQ(host.connections, 1);
  clock.advance(1ms);
  EXPECT_THAT(race([&] { return refresh(renewed).outcome(); }), testing::Each("200"));
  EXPECT_EQ(host.connections, 2);
}

TEST_F(Documents, AnOutageAtTheHostEndsNoConnectionButAWithdrawalDoes) {
  Reply tokens = connect();
  clock.advance(1h);
  publish(Json::object(), "502 Bad Gateway");
  tokens = refresh(tokens);
  EXPECT_EQ(tokens.outcome(), "200");
  clock.advance(23h);
  EXPECT_EQ(refresh(tokens).outcome(), "503 temporarily_unavailable");
  publish(Json::object(), "404 Not Found");
  EXPECT_EQ(refresh(tokens).outcome(), "401 invalid_client");
}

TEST_F(Documents, StrangersGetFewFetchesAndCannotStopARefresh) {
  const Reply tokens = connect();
  clock.advance(25h);
  std::vector<std::jthread> strangers;
  for (const char* path : {"/a", "/b", "/c", "/d"}) {
    strangers.emplace_back([&, path] { EXPECT_FALSE(authorize({{"client_id", host.url(path)}})); });
  }
  host.awaitStalled(4);
  EXPECT_THAT(refusal(authorize({{"client_id", host.url("/e")}})), HasSubstr("just now"));
  EXPECT_EQ(refresh(tokens).outcome(), "200");
  host.release();
}

TEST_F(Documents, AnAssertionMustBeSignedAddressedHereCurrentAndNew) {
  publish({{"token_endpoint_auth_method", "private_key_jwt"}, {"jwks", keySet(1)}});
  const std::string code = newCode();
  const int64_t now = unixSeconds(clock.now());
  for (const Fields& proof :
       {Fields(), signedBy(2), signedBy(1, {{"aud", "https://other.example/oauth/token"}}),
        signedBy(1, {{"iss", "other"}}), signedBy(1, {{"exp", now}}),
        signedBy(1, {{"exp", nullptr}}), signedBy(1, {{"exp", now + 7'200}}),
        signedBy(1, {{"nbf", now + 600}}), signedBy(1, {{"jti", nullptr}}),
        presenting(base64Url(R"({"alg":"none"})") + "." + base64Url(toJson(claims())) + ".AA")}) {
    EXPECT_EQ(exchange(code, proof).outcome(), "401 invalid_client") << encodeForm(proof);
  }
  EXPECT_EQ(exchange("unknown", signedBy(1)).outcome(), "400 invalid_grant");
  EXPECT_EQ(count("spent_values"), 1);  // The consent handle: refusals store nothing.

  const Fields proof = signedBy(1, {{"aud", Strings{site.origin}}});
  const Reply tokens = exchange(code, proof);
  EXPECT_EQ(refresh(tokens, proof).outcome(), "401 invalid_client");
  EXPECT_EQ(refresh(tokens, signedBy(1)).outcome(), "200");
}

TEST_F(Documents, AClientThatListsBothMethodsMayUseEitherAndRotateItsKeys) {
  publish({{"token_endpoint_auth_method", "private_key_jwt"},
           {"token_endpoint_auth_methods_supported", Strings{"none", "private_key_jwt"}},
           {"jwks_uri", host.url("/keys")}});
  host.serve("/keys", toJson(keySet(1)));
  EXPECT_EQ(exchange(newCode(), signedBy(2)).outcome(), "401 invalid_client");
  EXPECT_EQ(connect().outcome(), "200");
  EXPECT_EQ(exchange(newCode(), signedBy(1)).outcome(), "200");
  host.serve("/keys", toJson(keySet(2)));
  clock.advance(30s);
  EXPECT_EQ(exchange(newCode(), signedBy(2)).outcome(), "200");
}

TEST_F(Documents, EveryAdvertisedAlgorithmVerifiesAndMalformedKeysDoNot) {
  for (const std::string& algorithm : signatureAlgorithms()) {
    cjose_jwk_t* key = algorithm == "ES256"
                           ? cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, nullptr)
                           : cjose_jwk_import(testKey(1).data(), testKey(1).size(), nullptr);
    cjose_header_t* header = cjose_header_new(nullptr);
    cjose_header_set(header, "alg", algorithm.c_str(), nullptr);
    cjose_jws_t* jws =
        cjose_jws_sign(key, header, reinterpret_cast<const uint8_t*>("{}"), 2, nullptr);
    const char* text = "";
    cjose_jws_export(jws, &text, nullptr);
    const Jwt jwt = parseJwt(text).value_or(Jwt());
    const std::unique_ptr<char, cjose_dealloc_fn_t> jwk(cjose_jwk_to_json(key, false, nullptr),
                                                        cjose_get_dealloc());
    cjose_jws_release(jws);
    cjose_header_release(header);
    cjose_jwk_release(key);

    EXPECT_TRUE(verifiedByKeySet(jwt, {{"keys", Json::array({must(parseJson(jwk.get()))})}}))
        << algorithm;
    const std::string zeros = base64Url(std::string(256, '\0'));
    const std::string off_curve = base64Url(std::string(32, '\1'));
    const Json malformed = Json::array(
        {1, Json{{"kty", "oct"}, {"k", "AA"}}, Json{{"kty", "RSA"}, {"n", "AQAB"}, {"e", "AQAB"}},
         Json{{"kty", "RSA"}, {"n", zeros}, {"e", "AA"}},
         Json{{"kty", "EC"}, {"crv", "P-256"}, {"x", off_curve}, {"y", off_curve}}});
    EXPECT_FALSE(verifiedByKeySet(jwt, {{"keys", malformed}})) << algorithm;
  }
}

}  // namespace
}  // namespace postern
