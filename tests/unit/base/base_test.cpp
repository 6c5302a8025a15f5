#include <future>

#include "base/crypto.h"
#include "base/json.h"
#include "base/text.h"
#include "base/worker_pool.h"
#include "support/basics.h"

namespace postern {
namespace {

TEST(Json, AcceptsDepth64AndRefuses65) {
  const auto nested = [](size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(refusal(parseJson(nested(64))), "ok");
  EXPECT_THAT(refusal(parseJson(nested(65))), StartsWith("OVER_LIMIT"));
  EXPECT_THAT(refusal(parseJson(std::string(1 << 20, '['))), StartsWith("OVER_LIMIT"));
}

TEST(Json, KeepsEveryDigit) {
  EXPECT_EQ(toJson(must(parseJson("[9007199254740993,2328.6,12345678901234567890.12,0.1e1]"))),
            R"([9007199254740993,2328.6,"12345678901234567890.12",1.0])");
}

TEST(Json, RefusesWhatTwoReadersCouldReadDifferently) {
  EXPECT_THAT(refusal(parseJson(R"({"a":1,"a":2})")), HasSubstr("appears twice"));
  EXPECT_THAT(refusal(parseJson("\"\xFF\"")), HasSubstr("UTF-8"));
  EXPECT_THAT(refusal(parseJson(R"("\udc00")")), StartsWith("BAD_REQUEST"));
  EXPECT_THAT(refusal(parseJson(std::string("{}\0{}", 5))), StartsWith("BAD_REQUEST"));
}

TEST(JsonFile, ReadsFilesAsEditorsSaveThem) {
  const auto file = must(parseJsonFile(
      "f", "\uFEFF{ // note\r\n  \"é\": 1, \"a/b\": [\"x\", /* c */ \"y\",],\r\n} // end"));
  EXPECT_EQ(toJson(file.root), R"({"a/b":["x","y"],"é":1})");
  EXPECT_EQ(file.position("/a~1b"), "f:2:11");
  EXPECT_EQ(file.position("/a~1b/1/missing"), "f:2:32");
}

TEST(JsonFile, NamesPositionAndFix) {
  const auto problem = [](std::string text) {
    return refusal(parseJsonFile("f", std::move(text)));
  };
  EXPECT_THAT(problem("{\n  “a”: 1}"), testing::AllOf(HasSubstr("f:2:3"), HasSubstr("straight")));
  EXPECT_THAT(problem("{\"a\": 1\n \"b\": 2}"),
              testing::AllOf(HasSubstr("f:2:2"), HasSubstr("comma")));
  EXPECT_THAT(problem(std::string("\xFF\xFE{\0}\0", 6)), HasSubstr("UTF-8"));
}

TEST(Crypto, SealedTextOpensOnlyWholeAndInItsContext) {
  const std::string key = sha256("key");
  std::string sealed = seal(key, "plain text", "mine");
  EXPECT_THAT(sealed, Not(HasSubstr("plain")));
  EXPECT_EQ(unseal(key, sealed, "mine"), "plain text");
  EXPECT_FALSE(unseal(key, sealed, "yours"));
  sealed.back() ^= 1;
  EXPECT_FALSE(unseal(key, sealed, "mine"));
}

TEST(Crypto, Base64HasOneSpellingForEachValue) {
  for (size_t size = 0; size < 8; ++size) {
    const std::string bytes(size, '\xFB');
    EXPECT_EQ(decodeBase64(base64Url(bytes)), bytes);
    EXPECT_EQ(decodeBase64(base64(bytes)), bytes);
  }
  EXPECT_FALSE(decodeBase64("QR"));
  EXPECT_FALSE(decodeBase64("Q"));
  EXPECT_FALSE(decodeBase64("QQ Q"));
}

TEST(Text, SnakeCaseIsAscii) {
  EXPECT_EQ(snakeCase("InvoiceLine"), "invoice_line");
  EXPECT_EQ(snakeCase("HTTPRequests2024"), "http_requests2024");
  EXPECT_EQ(snakeCase(" Café  orders!"), "cafe_orders");
  EXPECT_EQ(snakeCase("顧客"), "");
}

TEST(Text, IntegersHaveOneSpelling) {
  EXPECT_EQ(parseInteger("-9223372036854775808"), INT64_MIN);
  for (const char* text : {"03", "+3", "3 ", "3.0", "", "-0", "9223372036854775808"}) {
    EXPECT_FALSE(parseInteger(text)) << text;
  }
}

TEST(Clock, FormatsTimesWithinOneSecondAndAcrossTwo) {
  EXPECT_EQ(formatTime(fromUnixMillis(86'399'007)), "1970-01-01T23:59:59.007Z");
  EXPECT_EQ(formatTime(fromUnixMillis(86'399'999)), "1970-01-01T23:59:59.999Z");
  EXPECT_EQ(formatTime(fromUnixMillis(86'400'000)), "1970-01-02T00:00:00.000Z");
  EXPECT_EQ(formatTime(fromUnixMillis(-1)), "1969-12-31T23:59:59.999Z");
}

TEST(WorkerPool, AFullLaneLeavesThreadsForOthers) {
  WorkerPool pool(2, 1);
  std::promise<void> release;
  const auto released = release.get_future().share();
  std::atomic<int> started = 0;
  const auto slow = [&] {
    runToEnd(pool.run("slow", [&] {
      ++started;
      released.wait();
    }));
  };
  std::thread first(slow);
  std::thread second(slow);
  while (started == 0) std::this_thread::yield();
  const auto count = [&] { return started.load(); };
  EXPECT_EQ(blockOn(offload(pool, "other", count)), 1);
  release.set_value();
  first.join();
  second.join();
  EXPECT_EQ(started, 2);
}

TEST(WorkerPool, AFullGroupLeavesThreadsForOthers) {
  WorkerPool pool(3, 1, 2);
  std::promise<void> release;
  const auto released = release.get_future().share();
  std::atomic<int> started = 0;
  const std::function<void()> slow = [&] {
    ++started;
    released.wait();
  };
  std::vector<std::jthread> callers;
  for (const char* lane : {"a", "a", "b", "c", "d"})
    callers.emplace_back([&, lane] { runToEnd(pool.run(lane, slow, "busy")); });
  while (started < 2) std::this_thread::yield();
  const auto count = [&] { return started.load(); };
  EXPECT_EQ(blockOn(offload(pool, "other", count)), 2);
  release.set_value();
  callers.clear();
  EXPECT_EQ(started, 5);
}

TEST(Json, StringsOfAnyLengthReadBackAsTheyWere) {
  std::string text;
  for (int length = 0; length < 1600; ++length) {
    std::string written;
    appendJsonString(written, text);
    ASSERT_EQ(Json::parse(written), text);
    text += char(length < 520 ? 1 : length % 128);
  }
}

TEST(Json, WritesAnyByteAtAnyPlaceInPlainText) {
  for (size_t length = 1; length <= 17; ++length) {
    for (size_t at = 0; at < length; ++at) {
      for (int byte = 0; byte < 256; ++byte) {
        const std::string text = std::string(length, 'a').replace(at, 1, 1, char(byte));
        std::string written;
        appendRepairedJsonString(written, text);
        ASSERT_EQ(Json::parse(written), repairUtf8(text)) << length << " " << at << " " << byte;
      }
    }
  }
}

TEST(Text, FindsAMalformedByteAnywhere) {
  for (size_t at = 0; at < 20; ++at)
    EXPECT_FALSE(isUtf8(std::string(20, 'a').replace(at, 1, "\xFF")));
}

// RFC 4231, case 2; then the empty key, which must not stand for the last one.
TEST(Crypto, EachHmacHasItsOwnKey) {
  EXPECT_EQ(hex(hmacSha256("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_EQ(hex(hmacSha256("", "")),
            "b613679a0814d9ec772f95d778c35fc5ff1697c493715653c6c712144292c5ad");
}

}  // namespace
}  // namespace postern
