#include "admission/alerts/usage_baseline.h"

#include <algorithm>

#include "base/crypto.h"

namespace postern {

// NOLINTBEGIN(readability-identifier-naming): the library's names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(UsageBaseline::Episode, alert, last, paused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(UsageBaseline::Meter, rows, episode)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(UsageBaseline::Connection, meter, days, cap, seen)
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr std::chrono::minutes kRefusalSlot{10};
constexpr int64_t kSlotsInAnHour = std::chrono::hours(1) / kRefusalSlot;

int64_t medianOf(std::vector<int64_t> days) {
  std::ranges::sort(days);
  return days.at(days.size() / 2);
}

std::optional<int64_t> normOf(const UsageBaseline::Connection& connection) {
  if (connection.cap == 0) return std::nullopt;
  return std::min(medianOf(connection.days), connection.cap);
}

int64_t thresholdOf(std::optional<int64_t> norm, const AlertSettings& settings) {
  return norm ? std::max(*norm * settings.times_norm, settings.rows_floor) : settings.rows_when_new;
}

void learnDay(UsageBaseline::Connection& connection) {
  std::vector<int64_t>& days = connection.days;
  days.push_back(connection.meter.rows);
  if (days.size() > UsageBaseline::kDaysKept) days.erase(days.begin());
  if (connection.cap == 0 && days.size() >= UsageBaseline::kDaysToLearn)
    connection.cap = medianOf(days);
}

// An episode that began while pausing was off does not go on once it is on. A new one starts, so
// that the caller is paused.
bool continues(const UsageBaseline::Episode& episode, const AlertSettings& settings) {
  return !episode.alert.empty() && (episode.paused || !settings.pause);
}

std::optional<Excess> judgeCount(Excess excess, UsageBaseline::Episode& episode, int64_t period,
                                 const AlertSettings& settings) {
  if (excess.count <= excess.threshold) return std::nullopt;
  excess.is_new = !continues(episode, settings);
  if (excess.is_new) episode = {.alert = "a_" + hex(randomBytes(6)), .paused = settings.pause};
  episode.last = period;
  excess.alert = episode.alert;
  return excess;
}

// An open episode raises no second alert, so its room is unlimited. That does not hold if alerts
// pause, since the owner may end the episode at any moment.
int64_t roomBelow(int64_t threshold, int64_t count, const UsageBaseline::Episode& episode,
                  const AlertSettings& settings) {
  if (!episode.alert.empty() && !settings.pause) return INT64_MAX / 2;
  return std::max<int64_t>(threshold - count, 0);
}

}  // namespace

UsageBaseline UsageBaseline::decode(const std::string& text, Time now, const TimeZone& zone) {
  UsageBaseline baseline;
  if (const Json json = Json::parse(text, nullptr, false); json.is_object()) {
    const auto take = [&](const char* name, auto& target) { target = json.value(name, target); };
    take("day", baseline.day_);
    take("slot", baseline.slot_);
    take("connections", baseline.connections_);
    take("newcomers", baseline.newcomers_);
    take("refusals", baseline.refusals_);
    take("refusing", baseline.refusing_);
  }
  baseline.advanceTo(now, zone.dayOf(now));
  return baseline;
}

std::string UsageBaseline::encode() const {
  return toJson({{"day", day_},
                 {"slot", slot_},
                 {"connections", connections_},
                 {"newcomers", newcomers_},
                 {"refusals", refusals_},
                 {"refusing", refusing_}});
}

// Time never moves backwards here, although one node's clock may be behind another's.
void UsageBaseline::advanceTo(Time now, int64_t today) {
  slot_ = std::max<int64_t>(slot_, now.time_since_epoch() / kRefusalSlot);
  std::erase_if(refusals_, [&](const auto& slot) { return slot.first <= slot_ - kSlotsInAnHour; });
  if (refusing_.last < slot_ - kSlotsInAnHour) refusing_.alert.clear();

  if (today <= day_) return;
  const auto start_day = [&](Meter& meter) {
    meter.rows = 0;
    if (meter.episode.last < today - 1) meter.episode.alert.clear();
  };
  for (auto& [client, connection] : connections_) {
    const Meter& judged = connection.cap == 0 ? newcomers_ : connection.meter;
    if (connection.meter.rows > 0 && judged.episode.last != day_) learnDay(connection);
    start_day(connection.meter);
  }
  start_day(newcomers_);
  day_ = today;
}

UsageBaseline::Connection& UsageBaseline::connectionOf(const std::string& client) {
  if (!connections_.contains(client) && connections_.size() >= kMostConnections) {
    const auto worth = [](const auto& entry) {
      return std::pair(entry.second.cap != 0, entry.second.seen);
    };
    connections_.erase(std::ranges::min_element(connections_, {}, worth));
  }
  Connection& connection = connections_[client];
  connection.seen = day_;
  return connection;
}

int64_t UsageBaseline::refusalsInTheHour() const {
  int64_t total = 0;
  for (const auto& [slot, count] : refusals_) total += count;
  return total;
}

std::optional<Excess> UsageBaseline::addRows(const std::string& client, int64_t rows,
                                             const AlertSettings& settings) {
  if (rows == 0) return std::nullopt;
  Connection& connection = connectionOf(client);
  const std::optional<int64_t> norm = normOf(connection);
  connection.meter.rows += rows;
  if (!norm) newcomers_.rows += rows;
  Meter& meter = norm ? connection.meter : newcomers_;
  return judgeCount({.kind = AlertKind::Rows,
                     .count = meter.rows,
                     .threshold = thresholdOf(norm, settings),
                     .norm = norm},
                    meter.episode, day_, settings);
}

std::optional<Excess> UsageBaseline::addRefusals(int64_t count, const AlertSettings& settings) {
  if (count == 0) return std::nullopt;
  refusals_[slot_] += count;
  return judgeCount({.kind = AlertKind::Refusals,
                     .count = refusalsInTheHour(),
                     .threshold = settings.refusals_per_hour},
                    refusing_, slot_, settings);
}

int64_t UsageBaseline::roomForRows(const std::string& client, const AlertSettings& settings) const {
  const auto found = connections_.find(client);
  const auto norm = found == connections_.end() ? std::nullopt : normOf(found->second);
  const Meter& meter = norm ? found->second.meter : newcomers_;
  return roomBelow(thresholdOf(norm, settings), meter.rows, meter.episode, settings);
}

int64_t UsageBaseline::roomForRefusals(const AlertSettings& settings) const {
  return roomBelow(settings.refusals_per_hour, refusalsInTheHour(), refusing_, settings);
}

// An ended episode keeps its last day, so that the norm is still not learned from that day.
void UsageBaseline::endEpisodes() {
  const auto end = [](Episode& episode) { return !std::exchange(episode.alert, {}).empty(); };
  for (auto& [client, connection] : connections_) {
    if (end(connection.meter.episode)) connection.meter.rows = 0;
  }
  if (end(newcomers_.episode)) newcomers_.rows = 0;
  if (end(refusing_)) refusals_.clear();
}

void UsageBaseline::setNorm(const std::string& client, int64_t rows) {
  Connection& connection = connectionOf(client);
  connection.days.assign(kDaysToLearn, rows);
  connection.cap = rows;
}

}  // namespace postern
