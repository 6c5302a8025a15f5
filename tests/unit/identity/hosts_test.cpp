#include "identity/accounts/tenant_hosts.h"
#include "unit/identity/oauth_fixture.h"

namespace postern {
namespace {

// Pure functions: nothing here is contacted.
bool admitsClient(const std::string& entries, const std::string& redirect,
                  const std::string& client = "client_1") {
  return hostsAdmit(must(readHostEntries({entries})), {client, redirect});
}

TEST(TenantHosts, AreReadAsPeopleTypeThem) {
  EXPECT_THAT(must(readHostEntries({"Claude,", "https://Example.com/,example.com:443",
                                    "a.example:8443", "Document:Codex", "client:Desk", "KEYS"})),
              ElementsAre("claude", "example.com", "a.example:8443", "document:codex",
                          "client:Desk", "keys"));
  EXPECT_TRUE(must(readHostEntries({"Any"})).empty());
  for (const char* bad :
       {"", ",", "clade", "*.example.com", ".example.com", "example.com.", "example.com/cb",
        "a@example.com", "http://example.com", "localhost", "127.0.0.1:80", "cursor://x",
        "bücher.example", "codex", "client:", "document:", "any claude"})
    EXPECT_THAT(refusal(readHostEntries({bad})), StartsWith("INVALID_ARGUMENT")) << bad;
}

TEST(TenantHosts, MatchTheWholeHostOfTheRedirect) {
  for (const char* good : {"https://claude.ai/api/mcp/auth_callback", "https://claude.com/cb",
                           "https://example.com/cb", "https://EXAMPLE.com:443/cb"})
    EXPECT_TRUE(admitsClient("claude example.com keys", good)) << good;
  for (const char* bad :
       {"", "https://claude.ai.other.example/cb", "https://notclaude.ai/cb",
        "https://x.claude.ai/cb", "https://claude/cb", "https://keys/cb",
        "https://claude.ai:8443/cb", "https://other.example/https://claude.ai/",
        "https://sub.example.com/cb", "https://example.com:8443/cb", "https://chatgpt.com/cb",
        "http://localhost/cb", "claude://claude.ai/cb", "app://example.com/cb"})
    EXPECT_FALSE(admitsClient("claude example.com keys", bad)) << bad;
  EXPECT_FALSE(admitsClient("cursor", "cursor://anysphere.cursor-mcp/oauth/callback"));
  EXPECT_FALSE(admitsClient("client:1", "https://client:1/cb"));
}

TEST(TenantHosts, NeedBothTheDocumentAndTheRedirect) {
  const std::string claudes = "https://claude.ai/oauth/metadata";
  const std::string others = "https://other.example/client.json";
  EXPECT_TRUE(admitsClient("claude", "https://claude.com/cb", claudes));
  EXPECT_FALSE(admitsClient("claude", "https://claude.ai/cb", others));
  EXPECT_FALSE(admitsClient("claude", "https://other.example/cb", claudes));
  EXPECT_TRUE(admitsClient("claude other.example", "https://claude.ai/cb", others));
}

TEST(TenantHosts, AdmitAProgramOnTheDeviceOnlyByItsDocumentOrId) {
  const std::string here = "http://localhost:1234/callback";
  EXPECT_FALSE(admitsClient("claude", here, "https://claude.ai/oauth/metadata"));
  EXPECT_TRUE(admitsClient("document:claude", here, "https://claude.ai/oauth/metadata"));
  EXPECT_FALSE(admitsClient("document:claude", here));
  EXPECT_FALSE(admitsClient("document:claude", "https://claude.ai/cb"));
  EXPECT_FALSE(
      admitsClient("document:chatgpt", here, "https://chatgpt.com/oauth/codex/client.json"));
  EXPECT_TRUE(admitsClient("client:client_1", here));
}

TEST_F(OAuth, ARestrictionStopsAConsentAndACodeThatAreUnderWay) {
  const std::string handle = must(authorize()).handle;
  const std::string code = newCode();
  write([](Transaction& writing) { return setTenantHosts(writing, "default", {"claude"}); });
  EXPECT_THAT(refusal(decide(handle, signIn(ada_key))), HasSubstr("returns to app.example"));
  EXPECT_EQ(exchange(code).outcome(), "400 invalid_grant");
  site.settings.approvals.first_party_clients = {client_id};
  EXPECT_TRUE(works(connect()));
}

}  // namespace
}  // namespace postern
