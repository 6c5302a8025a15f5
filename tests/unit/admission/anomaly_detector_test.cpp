#include "admission/alerts/anomaly_detector.h"

#include "config/history.h"
#include "support/state.h"

namespace postern {
namespace {

// Counts the writes of the store behind it, and can refuse them.
class CountingStore final : public Store {
 public:
  explicit CountingStore(std::unique_ptr<Store> inner) : inner_(std::move(inner)) {}

  Status transact(Access access, const std::function<Status(Transaction&)>& work) override {
    if (is_down) return fail(Code::Unavailable, "Down.");
    if (access != Access::Read) ++writes;
    return inner_->transact(access, work);
  }
  Result<int64_t> revision() override { return inner_->revision(); }
  std::optional<Result<int64_t>> revisionIfCached() override { return inner_->revisionIfCached(); }
  bool isShared() const override { return inner_->isShared(); }
  Status flush() override { return inner_->flush(); }

  std::atomic<int> writes = 0;
  std::atomic<bool> is_down = false;

 private:
  std::unique_ptr<Store> inner_;
};

class Detecting : public testing::Test {
 public:
  Detecting() { publish({.rows_floor = 100, .rows_when_new = 1000, .pause = true}); }

  void publish(const AlertSettings& alerts) {
    Draft draft;
    draft.settings.alerts = alerts;
    live = must(store.write(
        [&](Transaction& writing) { return publishDraft(writing, draft, clock.now()); }));
    store.writes = 0;
  }
  static Caller person(const std::string& name, const std::string& client = "desk") {
    return {.tenant = {"default"},
            .user = User{.id = name},
            .subject = "user:" + name,
            .client = client};
  }
  std::string read(AnomalyDetector& node, const Caller& caller, int64_t rows) {
    const auto paused = store.read(pausedSubjects);
    if (paused && paused->contains(caller.subject)) return "PAUSED";
    const Status outcome = blockOn(node.countRows(*live, caller, rows));
    return outcome ? "ok" : std::string(outcome.error().label());
  }
  std::vector<Alert> alerts() { return must(store.read(listAlerts)); }

  TempFolder folder;
  SteppedClock clock;
  CountingStore store{emptyStore(folder)};
  PublicationPtr live;
  WorkerPool workers{4, 4};
  const AlertListener ignore = [](const Alert& /*alert*/, const AlertSettings& /*settings*/) {};
  AnomalyDetector detector{store, clock, workers, ignore};
  const Caller ann = person("ann");
};

TEST_F(Detecting, TheCrossingCallIsTheLastThoughFewCallsWrite) {
  for (int call = 0; call < 1001; ++call) ASSERT_EQ(read(detector, ann, 1), "ok");
  EXPECT_LT(store.writes, 30);
  EXPECT_EQ(read(detector, ann, 1), "PAUSED");
  EXPECT_EQ(read(detector, person("ann", "another"), 1), "PAUSED");
  EXPECT_EQ(read(detector, person("bo"), 1), "ok");
  ASSERT_EQ(alerts().size(), 1U);
  EXPECT_EQ(alerts()[0].count, 1001);
}

TEST_F(Detecting, ManySubjectsAreFlushedInOneWrite) {
  publish({});
  for (int call = 0; call < 500; ++call) read(detector, person(std::to_string(call % 50)), 10);
  must(detector.flushAll());
  EXPECT_LT(store.writes, 4);  // The timer may add one of its own.
  EXPECT_EQ(must(store.read([](Transaction& reading) {
              return reading.query("SELECT 1 FROM habits", {});
            })).size(),
            50U);
}

TEST_F(Detecting, NodesAddUpAndRaiseOneAlert) {
  publish({.rows_when_new = 1000});
  {
    AnomalyDetector other(store, clock, workers, ignore);
    for (AnomalyDetector* node : {&detector, &other, &detector, &other, &detector})
      read(*node, ann, 300);
  }
  must(detector.flushAll());
  ASSERT_EQ(alerts().size(), 1U);
  EXPECT_EQ(alerts()[0].count, 1500);
  EXPECT_EQ(read(detector, ann, 1), "ok");
}

TEST_F(Detecting, ALowerThresholdHoldsFromItsPublish) {
  EXPECT_EQ(read(detector, ann, 10), "ok");
  publish({.rows_when_new = 10, .pause = true});
  EXPECT_EQ(read(detector, ann, 1), "ok");
  EXPECT_EQ(read(detector, ann, 1), "PAUSED");
}

TEST_F(Detecting, APauseOutlastsTimeAndSettingsUntilTheOwnerAccepts) {
  read(detector, ann, 3000);
  clock.advance(24h * 400);
  must(pruneAlerts(store, clock.now()));
  publish({.enabled = false});
  EXPECT_EQ(read(detector, ann, 1), "PAUSED");

  publish({.pause = true});
  const Alert alert = alerts().at(0);
  must(store.write([&](Transaction& writing) { return acceptAlert(writing, alert, clock.now()); }));
  must(pruneAlerts(store, clock.now()));
  EXPECT_EQ(read(detector, ann, 15'000), "ok");
  EXPECT_TRUE(alerts().empty());
  read(detector, ann, 1);
  EXPECT_EQ(alerts().at(0).norm, 3000);
}

TEST_F(Detecting, AlertsAndIdleBaselinesAreKeptForNinetyDays) {
  publish({.rows_when_new = 10});
  read(detector, ann, 11);
  const auto kept_after = [&](std::chrono::milliseconds time) {
    must(pruneAlerts(store, clock.now() + time));
    const auto baseline = must(
        store.read([](Transaction& reading) { return reading.query("SELECT 1 FROM habits", {}); }));
    return alerts().size() + baseline.size();
  };
  EXPECT_EQ(kept_after(24h * 90), 2U);
  EXPECT_EQ(kept_after(24h * 90 + 1ms), 0U);
}

TEST_F(Detecting, FailsClosedAndLosesNoCountWhileTheStateIsDown) {
  EXPECT_EQ(read(detector, ann, 1), "ok");
  store.is_down = true;
  EXPECT_EQ(read(detector, ann, 1000), "UNAVAILABLE");
  store.is_down = false;
  must(detector.flushAll());
  EXPECT_EQ(read(detector, ann, 1), "PAUSED");
}

TEST_F(Detecting, OnlyTheCallersOwnRefusalsCount) {
  publish({.refusals_per_hour = 2});
  for (const Code code :
       {Code::Unavailable, Code::Timeout, Code::Paused, Code::NotFound, Code::RateLimited})
    runToEnd(detector.countRefusal(*live, ann, code));
  must(detector.flushAll());
  EXPECT_TRUE(alerts().empty());
  runToEnd(detector.countRefusal(*live, ann, Code::UnknownField));
  EXPECT_EQ(alerts().at(0).kind, AlertKind::Refusals);
}

}  // namespace
}  // namespace postern
