#include "mcp/endpoint.h"

#include "support/sample_server.h"

namespace postern {
namespace {

Json rpcMessage(std::string_view method, Json params = nullptr, Json id = 1) {
  Json message{{"jsonrpc", "2.0"}, {"id", std::move(id)}, {"method", method}};
  if (!params.is_null()) message["params"] = std::move(params);
  return message;
}

Json modernMeta(std::string_view revision = kModernRevision) {
  return {{metaKey("protocolVersion"), revision}, {metaKey("clientCapabilities"), Json::object()}};
}

std::string headerOf(const Response& response, std::string_view name) {
  return std::string(Request{.headers = response.headers}.header(name));
}

// Returns the HTTP status, and the number of the JSON-RPC error if there is one.
std::string faultOf(const Response& response) {
  const Json code = member(member(parseJson(response.body).value_or(Json()), "error"), "code");
  return fmt::format("{}{}", response.status, code.is_null() ? "" : " " + toJson(code));
}

Json resultOf(const Response& response) { return Json::parse(response.body)["result"]; }

class Mcp : public testing::Test, public SampleServer {
 public:
  // A header in `headers` takes the place of the usual one of its name.
  Response send(const std::string& method, std::string body, Fields headers = {}) {
    Request request{.method = method, .path = "/mcp", .headers = std::move(headers)};
    request.body = std::move(body);
    if (request.header("Host").empty()) request.headers.emplace_back("Host", kHost);
    if (request.header("Authorization").empty() && !token.empty())
      request.headers.emplace_back("Authorization", "Bearer " + token);
    return blockOn(endpoint.handle(request, snapshot()));
  }
  Response post(const Json& message, Fields headers = {}) {
    return send("POST", toJson(message), std::move(headers));
  }
  Response postModern(const std::string& method, Json params = Json::object(),
                      Fields headers = {}) {
    params.emplace("_meta", modernMeta());
    headers.insert(headers.end(), {{"MCP-Protocol-Version", std::string(kModernRevision)},
                                   {"Mcp-Method", method},
                                   {"Mcp-Name", textMember(params, "name")}});
    return post(rpcMessage(method, std::move(params)), std::move(headers));
  }

  std::string token = join("ann").token;
  McpEndpoint endpoint{admission(), engine->trail(), engine->tools()};
  const Json ping = rpcMessage("ping");
};

TEST_F(Mcp, PointsToDiscoveryBeforeLookingAtTheMethod) {
  token.clear();
  for (const char* method : {"POST", "GET", "HEAD", "DELETE"}) {
    const Response response = send(method, "");
    EXPECT_EQ(response.status, 401);
    EXPECT_EQ(headerOf(response, "WWW-Authenticate"),
              R"(Bearer resource_metadata="http://127.0.0.1:8000/.well-known/)"
              R"(oauth-protected-resource/mcp", scope="data:read data:write")");
  }
}

TEST_F(Mcp, NamesTheErrorOfATokenThatIsNotValid) {
  token = "made-up";
  EXPECT_THAT(headerOf(post(ping), "WWW-Authenticate"),
              StartsWith(R"(Bearer error="invalid_token", )"));
}

TEST_F(Mcp, TakesTheSchemeInAnyCaseButOnlyOneHeader) {
  const std::pair<std::string, std::string> header{"authorization", "BEARER " + token};
  EXPECT_EQ(post(ping, {header}).status, 200);
  EXPECT_EQ(post(ping, {header, header}).status, 401);
}

TEST_F(Mcp, ChecksTheOriginBeforeTheCredential) {
  token.clear();
  EXPECT_EQ(post(ping, {{"Origin", "https://other.example"}}).status, 403);
  EXPECT_EQ(newRecords({"auth", "code"}), Strings{"AUTH_MISSING BAD_ORIGIN"});
}

TEST_F(Mcp, RefusesAHostThatIsNotItsOwn) {
  EXPECT_EQ(post(ping, {{"Host", "other.example"}}).status, 403);
}

TEST_F(Mcp, SaysWhenToRetryPastTheRateLimit) {
  publish(ownNotesWith(R"("limits": {"calls_per_minute": 1})"));
  EXPECT_EQ(post(ping).status, 200);
  const Response over = post(ping);
  const int64_t wait = parseInteger(headerOf(over, "Retry-After")).value_or(0);
  EXPECT_EQ(over.status, 429);
  EXPECT_TRUE(wait > 0 && wait <= 60) << wait;
}

TEST_F(Mcp, CountsEachMessageOfABatchAgainstTheRateLimit) {
  publish(ownNotesWith(R"("limits": {"calls_per_minute": 3})"));
  EXPECT_EQ(post(Json::array({ping, ping, ping, ping})).status, 429);
}

TEST_F(Mcp, AsksForTheWriteScopeWhereTheClientCanSeeTheStatus) {
  token = join("bo", "data:read").token;
  const Json create = rpcMessage("tools/call", {{"name", "create_note"}});
  const Response alone = post(create);
  EXPECT_EQ(alone.status, 403);
  EXPECT_THAT(headerOf(alone, "WWW-Authenticate"), HasSubstr("insufficient_scope"));
  EXPECT_EQ(Json::parse(post(Json::array({create})).body)[0]["result"]["isError"], true);
}

TEST_F(Mcp, InitializeGivesTheRevisionAskedForOrElseTheNewestThatHasIt) {
  const auto offered = [&](const char* asked) {
    return resultOf(
        post(rpcMessage("initialize", {{"protocolVersion", asked}})))["protocolVersion"];
  };
  EXPECT_EQ(offered("2024-11-05"), "2024-11-05");
  EXPECT_EQ(offered("2030-01-01"), "2025-11-25");
  EXPECT_EQ(offered("2026-07-28"), "2025-11-25");
}

TEST_F(Mcp, InstructionsStartWithTheOwnersDescription) {
  publish(R"("description": "Notes of a tea shop.", "default_operations": ["read"])");
  token = join("bo", "data:read").token;
  EXPECT_THAT(textMember(resultOf(post(rpcMessage("initialize"))), "instructions"),
              StartsWith("Notes of a tea shop.\n\nRead-only access"));
}

TEST_F(Mcp, OwesNoReplyToANotificationOrAResponse) {
  EXPECT_EQ(post({{"jsonrpc", "2.0"}, {"method", "notifications/initialized"}}).status, 202);
  EXPECT_EQ(post({{"jsonrpc", "2.0"}, {"id", 1}, {"result", Json::object()}}).status, 202);
}

TEST_F(Mcp, AnUnknownMethodIsAnErrorAndStaysOutOfTheTrail) {
  EXPECT_EQ(faultOf(post(rpcMessage("tools/dance"))), "200 -32601");
  EXPECT_EQ(newRecords({"method", "code"}), Strings{"- BAD_REQUEST"});
}

TEST_F(Mcp, AnUnknownToolIsAnErrorOfTheProtocol) {
  EXPECT_EQ(faultOf(post(rpcMessage("tools/call", {{"name", "drop"}}))), "200 -32602");
}

TEST_F(Mcp, AnAnswerComesBothAsTextAndStructured) {
  const Json result = resultOf(post(rpcMessage(
      "tools/call", {{"name", "query_note"}, {"arguments", {{"id", 1}, {"fields", "title"}}}})));
  EXPECT_EQ(result["content"][0]["text"], R"({"rows":[{"title":"Tea"}]})");
  EXPECT_EQ(toJson(result["structuredContent"]), R"({"rows":[{"title":"Tea"}]})");
}

TEST_F(Mcp, AToolsRefusalHasNoStructuredContent) {
  const Json result = resultOf(
      post(rpcMessage("tools/call", {{"name", "query_note"}, {"arguments", {{"id", 4}}}})));
  EXPECT_EQ(result["isError"], true);
  EXPECT_FALSE(result.contains("structuredContent"));
}

TEST_F(Mcp, EveryListHasOnePage) {
  for (const char* list :
       {"tools/list", "resources/list", "resources/templates/list", "prompts/list"}) {
    EXPECT_EQ(faultOf(post(rpcMessage(list))), "200");
    EXPECT_EQ(faultOf(post(rpcMessage(list, {{"cursor", "2"}}))), "200 -32602");
  }
}

TEST_F(Mcp, RefusesAnUnknownRevision) {
  EXPECT_EQ(faultOf(post(ping, {{"MCP-Protocol-Version", "1999-01-01"}})), "400 -32022");
}

TEST_F(Mcp, RecordsAProbeForAStreamOrASessionAsNoError) {
  for (const char* method : {"GET", "DELETE", "PUT"}) EXPECT_EQ(send(method, "").status, 405);
  EXPECT_EQ(newRecords({"method", "code"}), (Strings{"GET -", "DELETE -", "- BAD_REQUEST"}));
}

TEST_F(Mcp, AnswersABatchInOrder) {
  EXPECT_EQ(post(Json::array({ping, rpcMessage("ping", nullptr, "b")})).body,
            R"([{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","id":"b","result":{}}])");
}

TEST_F(Mcp, TakesBatchesOfUpToTwentyOnlyInTheRevisionsThatHaveThem) {
  EXPECT_EQ(post(Json(20, ping), {{"MCP-Protocol-Version", "2025-03-26"}}).status, 200);
  EXPECT_EQ(faultOf(post(Json(21, ping))), "400 -32600");
  EXPECT_EQ(faultOf(post(Json(1, ping), {{"MCP-Protocol-Version", "2025-06-18"}})), "400 -32600");
  EXPECT_EQ(faultOf(post(Json(1, rpcMessage("initialize")))), "400 -32600");
}

TEST_F(Mcp, AnUnreadableIdIsLeftOutOrNullAsTheRevisionRequires) {
  const auto id_in_reply = [&](const std::string& body, const char* revision) {
    const Json reply = Json::parse(send("POST", body, {{"MCP-Protocol-Version", revision}}).body);
    return reply.contains("id") ? toJson(reply["id"]) : "absent";
  };
  for (const std::string& body :
       Strings{"{", "[]", "7", toJson(rpcMessage("ping", nullptr, nullptr)),
               toJson(rpcMessage("ping", nullptr, Json::object()))}) {
    EXPECT_EQ(id_in_reply(body, "2026-07-28"), "absent") << body;
    EXPECT_EQ(id_in_reply(body, "2025-11-25"), "absent") << body;
    EXPECT_EQ(id_in_reply(body, "2025-06-18"), "null") << body;
    EXPECT_EQ(id_in_reply(body, ""), "null") << body;
  }
  EXPECT_EQ(id_in_reply(R"({"id": "x"})", "2026-07-28"), R"("x")");
}

TEST_F(Mcp, DiscoveryListsEveryRevisionAndMayNotBeShared) {
  const Json result = resultOf(postModern("server/discover"));
  EXPECT_EQ(result["supportedVersions"].size(), 5U);
  EXPECT_EQ(result["resultType"], "complete");
  EXPECT_EQ(result["cacheScope"], "private");
}

TEST_F(Mcp, EachRevisionLacksTheOthersMethods) {
  EXPECT_EQ(faultOf(postModern("ping")), "404 -32601");
  EXPECT_EQ(faultOf(postModern("initialize")), "404 -32601");
  EXPECT_EQ(faultOf(post(rpcMessage("server/discover"))), "200 -32601");
  EXPECT_EQ(faultOf(post(rpcMessage("subscriptions/listen"))), "200 -32601");
}

TEST_F(Mcp, TheNewestRevisionNeedsItsMeta) {
  EXPECT_EQ(faultOf(postModern("tools/list", {{"_meta", Json::object()}})), "400 -32602");
  EXPECT_EQ(faultOf(postModern("tools/list", {{"_meta", modernMeta("2030-01-01")}},
                               {{"MCP-Protocol-Version", "2030-01-01"}})),
            "400 -32022");
}

TEST_F(Mcp, TheNameHeaderMustMatchTheBodyPlainlyOrInBase64) {
  const auto with = [&](const char* name) {
    return faultOf(postModern("tools/call", {{"name", "describe"}}, {{"Mcp-Name", name}}));
  };
  EXPECT_EQ(with("aggregate"), "400 -32020");
  EXPECT_EQ(with("=?base64?ZGVzY3JpYmU=?="), "200");
}

}  // namespace
}  // namespace postern
