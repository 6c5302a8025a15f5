#include "limits/call_limiter.h"
#include "limits/rate_limiter.h"
#include "limits/row_quota.h"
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

TEST(RowQuota, ChargesWholeAnswersAndResetsAtMidnight) {
  const TempFolder folder;
  SteppedClock clock;
  const auto store = emptyStore(folder);
  const auto charge = [&](const char* who, int rows) {
    return refusal(chargeRows(*store, who, rows, 10, clock.now()));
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

}  // namespace
}  // namespace postern
