#include "state/store.h"
#include "support/state.h"

namespace postern {
namespace {

struct TrustedTime : testing::Test {
  Time after(std::chrono::milliseconds step) {
    clock.advance(step);
    return must(trustedTime(*store, clock));
  }

  const TempFolder folder;
  SteppedClock clock;
  const std::unique_ptr<Store> store = emptyStore(folder);
  const Time start = after(0s);
};

TEST_F(TrustedTime, IsTheClocksWhileThatRunsOn) {
  for (int step = 1; step <= 30; ++step) EXPECT_EQ(after(1h), start + step * 1h);
}

TEST_F(TrustedTime, IgnoresAJumpThatIsTakenBack) {
  EXPECT_EQ(after(10'000h), start);
  EXPECT_EQ(after(23h), start);
  EXPECT_EQ(after(-10'000h), start);
  EXPECT_EQ(after(-23h + 5min), start + 5min);
}

TEST_F(TrustedTime, BelievesAJumpThatHasStoodForADay) {
  EXPECT_EQ(after(10'000h), start);
  for (int step = 1; step < 24; ++step) EXPECT_EQ(after(1h), start);
  EXPECT_EQ(after(1h), start + 10'024h);
}

TEST_F(TrustedTime, FollowsOneReadingBehindWhereThoseAreRare) {
  EXPECT_EQ(after(48h), start);
  EXPECT_EQ(after(48h), start + 48h);
  EXPECT_EQ(after(10'000h), start + 96h);
}

TEST_F(TrustedTime, GoesBackWithTheClock) { EXPECT_EQ(after(-5h), start - 5h); }

TEST(TrustedTimeOfANewState, StartsFromTheLastPublish) {
  const TempFolder folder;
  SteppedClock clock;
  const auto store = emptyStore(folder);
  const Time published = clock.now();
  must(store->write([&](Transaction& writing) {
    return writing.enqueue(
        "INSERT INTO publications (number, epoch, published_at, settings, surface) "
        "VALUES (1, 1, $1, '', '')",
        {published});
  }));
  clock.advance(10'000h);
  EXPECT_EQ(must(trustedTime(*store, clock)), published);
}

}  // namespace
}  // namespace postern
