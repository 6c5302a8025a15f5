#include "admission/call_limiter.h"
#include "admission/row_quota.h"
#include "base/rate_limiter.h"
#include "support/state.h"

namespace postern {
namespace {

TEST(RateLimiter, NeverAdmitsMoreThanTheLimitInAnyWindow) {
  SteppedClock clock;
  RateLimiter limiter(clock, 60s);
  EXPECT_EQ(limiter.admit("a", 3), 0s);
  clock.advance(30s);
  EXPECT_EQ(limiter.admit("a", 3, 2), 0s);
  EXPECT_EQ(limiter.admit("a", 3), 30s);
  EXPECT_EQ(limiter.admit("b", 3), 0s);
  clock.advance(29'999ms);
  EXPECT_EQ(limiter.admit("a", 3), 1s);
  clock.advance(1ms);
  EXPECT_EQ(limiter.admit("a", 3), 0s);
  EXPECT_EQ(limiter.admit("a", 3), 30s);
}

TEST(RateLimiter, FailsClosedWhenFullAndRecovers) {
  SteppedClock clock;
  RateLimiter limiter(clock, 60s, 1);
  EXPECT_EQ(limiter.admit("a", 5), 0s);
  EXPECT_EQ(limiter.admit("b", 5), 60s);
  clock.advance(60s);
  EXPECT_EQ(limiter.admit("b", 5), 0s);
}

TEST(CallLimiter, SlidesItsWindowWhereverItCounts) {
  const TempFolder folder;
  SteppedClock clock;
  const auto store = emptyStore(folder);
  CallLimiter limiter(*store, clock);
  const auto admit = [&](int64_t cost) { return must(blockOn(limiter.admit("a", 3, cost))); };
  EXPECT_EQ(admit(1), 0s);
  clock.advance(30s);
  EXPECT_EQ(admit(2), 0s);
  clock.advance(29s);
  must(pruneCallUsage(*store, clock.now()));
  EXPECT_EQ(admit(1), 1s);
  clock.advance(1s);
  EXPECT_EQ(admit(2), 30s);
  EXPECT_EQ(admit(1), 0s);
}

TEST(RateLimiter, TakesNoNoticeOfTheWallClock) {
  struct TwoClocks final : Clock {
    Time now() const override { return wall.now(); }
    Time steady() const override { return elapsed.now(); }
    SteppedClock wall;
    SteppedClock elapsed;
  } clock;
  RateLimiter limiter(clock, 60s);
  EXPECT_EQ(limiter.admit("a", 1), 0s);
  clock.wall.advance(1h);
  EXPECT_EQ(limiter.admit("a", 1), 60s);
  clock.wall.advance(-2h);
  clock.elapsed.advance(60s);
  EXPECT_EQ(limiter.admit("a", 1), 0s);
}

TEST(SlidingWindow, EmptiesInItsLengthAfterTheClockIsSetBack) {
  const Time start = SteppedClock().now();
  SlidingWindow window(60s);
  EXPECT_EQ(window.admit(start, 1, 1), 0s);
  EXPECT_EQ(window.admit(start - 1h, 1, 1), 60s);
  EXPECT_EQ(window.admit(start - 1h + 60s, 1, 1), 0s);
}

TEST(RowQuota, ResetsAtMidnightInTheTimeZone) {
  const TempFolder folder;
  SteppedClock clock;
  const auto store = emptyStore(folder);
  RowQuota quota(*store, clock);
  const TimeZone zone = must(TimeZone::named("America/New_York"));
  const auto charge = [&] { return refusal(quota.charge("a", 10, 10, zone)); };
  EXPECT_EQ(charge(), "ok");
  clock.advance(16h);
  must(pruneRowUsage(*store, clock.now()));
  EXPECT_THAT(charge(), HasSubstr("It resets at 2026-03-02T05:00:00.000Z"));
  clock.advance(1h);
  EXPECT_EQ(charge(), "ok");
}

TEST(RowQuota, ChargesWholeAnswersAndResetsAtMidnight) {
  const TempFolder folder;
  SteppedClock clock;
  const auto store = emptyStore(folder);
  RowQuota quota(*store, clock);
  const auto charge = [&](const char* who, int rows) {
    return refusal(quota.charge(who, rows, 10));
  };
  EXPECT_EQ(charge("a", 7), "ok");
  EXPECT_THAT(charge("a", 4), HasSubstr("with 3 left. It resets at 2026-03-02T00:00:00.000Z"));
  EXPECT_EQ(charge("a", 3), "ok");
  EXPECT_THAT(charge("a", 0), StartsWith("OVER_LIMIT"));
  EXPECT_EQ(charge("b", 10), "ok");
  clock.advance(12h);
  EXPECT_EQ(charge("a", 10), "ok");
  must(pruneRowUsage(*store, clock.now()));
  EXPECT_THAT(charge("a", 1), StartsWith("OVER_LIMIT"));
}

struct Reserves : testing::Test {
  std::string charge(RowQuota& node, int64_t rows, int64_t per_day = 10'000) {
    if (node.payFromReserve("a", rows, per_day)) return "reserve";
    return node.chargeAtOnce("a", rows, per_day) ? "ok" : refusal(node.charge("a", rows, per_day));
  }

  const TempFolder folder;
  SteppedClock clock;
  const std::unique_ptr<Store> store = emptyStore(folder);
  RowQuota one{*store, clock};
  RowQuota other{*store, clock};
};

TEST_F(Reserves, AreForTheBusyAndComeBack) {
  EXPECT_EQ(charge(one, 50), "ok");
  clock.advance(1s);
  EXPECT_EQ(charge(one, 50), "ok");
  EXPECT_THAT(charge(other, 10'000), HasSubstr("with 9900 left"));
  EXPECT_EQ(charge(one, 100), "ok");
  EXPECT_EQ(charge(one, 8), "reserve");
  EXPECT_THAT(charge(other, 10'000), HasSubstr("with 9702 left"));
  EXPECT_THAT(charge(one, 10'000), HasSubstr("with 9792 left"));
  one.giveBack(Time::max());
  EXPECT_THAT(charge(other, 10'000), HasSubstr("with 9792 left"));
}

TEST_F(Reserves, OutliveNeitherTheLimitNorTheDay) {
  EXPECT_EQ(charge(one, 50), "ok");
  EXPECT_EQ(charge(one, 50), "ok");
  EXPECT_THAT(charge(one, 1, 100), HasSubstr("with 0 left"));
  EXPECT_EQ(charge(one, 1), "reserve");
  clock.advance(24h);
  EXPECT_EQ(charge(one, 1), "ok");
  one.giveBack(Time::max());
  EXPECT_THAT(charge(other, 10'000), HasSubstr("with 9999 left"));
}

TEST_F(Reserves, StayWholeWhenAnotherProcessIsWriting) {
  const auto open = [&] { return must(openSqliteStore(folder.path() / "local.db")); };
  const std::unique_ptr<Store> local = open();
  RowQuota node{*local, clock};
  EXPECT_TRUE(node.chargeAtOnce("a", 50, 10'000));
  EXPECT_TRUE(node.chargeAtOnce("a", 50, 10'000));
  must(open()->write([&](Transaction& /*writing*/) {
    EXPECT_FALSE(node.chargeAtOnce("a", 500, 10'000));
    return Status();
  }));
  EXPECT_EQ(charge(node, 99), "reserve");
  EXPECT_THAT(charge(node, 10'000), HasSubstr("with 9801 left"));
}

TEST_F(Reserves, LetTwoNodesShowExactlyTheLimit) {
  int64_t shown = 0;
  for (int64_t turn = 0; turn < 3000; ++turn) {
    const int64_t rows = turn < 1500 ? turn * 7 % 23 : 1;
    if (!charge(turn % 3 == 0 ? other : one, rows).starts_with("OVER_LIMIT")) shown += rows;
  }
  EXPECT_EQ(shown, 10'000);
}

}  // namespace
}  // namespace postern
