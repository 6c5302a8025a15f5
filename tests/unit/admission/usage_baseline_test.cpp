#include "admission/alerts/usage_baseline.h"

#include "support/basics.h"

namespace postern {
namespace {

// Each step goes through the stored form.
class BaselineOfOne : public testing::Test {
 public:
  template <typename Step>
  std::optional<Excess> step(const Step& change) {
    UsageBaseline baseline = UsageBaseline::decode(stored, clock.now(), zone);
    std::optional<Excess> excess = change(baseline);
    stored = baseline.encode();
    return excess;
  }
  static std::string verdict(const std::optional<Excess>& excess) {
    if (!excess) return "calm";
    return excess->is_new ? fmt::format("{} > {}", excess->count, excess->threshold) : "goes on";
  }
  std::string read(int64_t rows, const std::string& client = "desk") {
    return verdict(
        step([&](UsageBaseline& baseline) { return baseline.addRows(client, rows, settings); }));
  }
  std::string refuse(int64_t count) {
    return verdict(
        step([&](UsageBaseline& baseline) { return baseline.addRefusals(count, settings); }));
  }
  void endEpisodes() {
    step([](UsageBaseline& baseline) {
      baseline.endEpisodes();
      return std::optional<Excess>();
    });
  }
  void liveDays(const std::vector<int64_t>& days, const std::string& client = "desk") {
    for (const int64_t rows : days) {
      EXPECT_EQ(read(rows, client), "calm");
      clock.advance(24h);
    }
  }

  SteppedClock clock;
  TimeZone zone;
  AlertSettings settings{.rows_floor = 100, .rows_when_new = 1000, .refusals_per_hour = 10};
  std::string stored;
};

TEST_F(BaselineOfOne, ADayEndsAtMidnightInTheTimeZone) {
  zone = must(TimeZone::named("America/New_York"));
  EXPECT_EQ(read(600, "desk"), "calm");
  clock.advance(13h);  // 20:00 there.
  EXPECT_EQ(read(401, "desk"), "1001 > 1000");
  clock.advance(4h);
  EXPECT_EQ(read(600, "desk"), "calm");
}

TEST_F(BaselineOfOne, TheNormIsTheMedianOfItsOwnDays) {
  liveDays({40, 900, 50, 1, 60});
  liveDays({400, 400, 400, 400, 400}, "report");
  EXPECT_EQ(read(250), "calm");
  EXPECT_EQ(read(2000, "report"), "calm");
  EXPECT_EQ(read(1), "251 > 250");
  EXPECT_EQ(read(1, "report"), "2001 > 2000");
}

TEST_F(BaselineOfOne, FourDaysMakeNoNorm) {
  liveDays({1, 1, 1, 1});
  EXPECT_EQ(read(1001), "1001 > 1000");
}

TEST_F(BaselineOfOne, OnlyTheLastFifteenDaysCount) {
  for (const auto& [low_days, verdict] : {std::pair(7, "501 > 500"), {8, "501 > 200"}}) {
    stored.clear();
    liveDays(std::vector<int64_t>(30, 100));
    liveDays(std::vector<int64_t>(low_days, 40));
    EXPECT_EQ(read(501), verdict);
  }
}

TEST_F(BaselineOfOne, ASmallNormGivesWayToTheFloor) {
  liveDays({1, 1, 1, 1, 1});
  EXPECT_EQ(read(100), "calm");
  EXPECT_EQ(read(1), "101 > 100");
}

TEST_F(BaselineOfOne, ConnectionsWithoutANormShareOneAllowanceInBoundedSpace) {
  liveDays({1, 1, 1, 1, 1});
  for (int i = 0; i < 100; ++i) EXPECT_EQ(read(10, fmt::format("new {}", i)), "calm");
  EXPECT_EQ(read(1, "another"), "1001 > 1000");
  EXPECT_EQ(read(1, "yet another"), "goes on");
  EXPECT_EQ(Json::parse(stored)["connections"].size(), UsageBaseline::kMostConnections);
  EXPECT_EQ(read(101), "101 > 100");
}

TEST_F(BaselineOfOne, NoRampRaisesTheNorm) {
  liveDays({100, 100, 100, 100, 100});
  for (int64_t rows = 101; rows <= 500; ++rows) liveDays({rows});
  EXPECT_EQ(read(501), "501 > 500");
}

TEST_F(BaselineOfOne, TheNormFallsWithUse) {
  liveDays({900, 900, 900, 900, 900});
  liveDays(std::vector<int64_t>(8, 30));
  EXPECT_EQ(read(151), "151 > 150");
}

TEST_F(BaselineOfOne, DaysWithAnAlertTeachNothingEvenIfResumed) {
  for (int day = 0; day < 10; ++day) {
    EXPECT_EQ(read(1001), "1001 > 1000");
    endEpisodes();
    liveDays({1000});
  }
}

TEST_F(BaselineOfOne, AnEpisodeEndsAfterAWholeCalmDay) {
  EXPECT_EQ(read(1001), "1001 > 1000");
  EXPECT_EQ(read(5000), "goes on");
  clock.advance(12h - 1ms);
  EXPECT_EQ(read(1), "goes on");
  clock.advance(1ms);
  EXPECT_EQ(read(1000), "calm");
  EXPECT_EQ(read(1), "goes on");
  clock.advance(48h);
  EXPECT_EQ(read(1001), "1001 > 1000");
}

TEST_F(BaselineOfOne, TurningPausesOnStartsAnEpisodeAgain) {
  EXPECT_EQ(read(1001), "1001 > 1000");
  settings.pause = true;
  EXPECT_EQ(read(1), "1002 > 1000");
  EXPECT_EQ(read(1), "goes on");
}

TEST_F(BaselineOfOne, AClockThatIsBehindResetsNothing) {
  EXPECT_EQ(read(1000), "calm");
  clock.advance(-24h);
  EXPECT_EQ(read(1), "1001 > 1000");
}

TEST_F(BaselineOfOne, RefusalsAreCountedOverTheLastHour) {
  EXPECT_EQ(refuse(10), "calm");
  clock.advance(60min);
  EXPECT_EQ(refuse(10), "calm");
  clock.advance(59min);
  EXPECT_EQ(refuse(1), "11 > 10");
  clock.advance(60min);
  EXPECT_EQ(refuse(11), "goes on");
  clock.advance(70min);
  EXPECT_EQ(refuse(11), "11 > 10");
  endEpisodes();
  EXPECT_EQ(refuse(10), "calm");
}

}  // namespace
}  // namespace postern
