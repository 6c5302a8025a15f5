#include "writes/webhook.h"

#include "base/crypto.h"
#include "base/log.h"
#include "config/history.h"
#include "http/fetch.h"
#include "state/store.h"

namespace postern {
namespace {

using std::chrono::seconds;

// The waits between attempts. The last one is repeated.
constexpr std::array kRetryDelays{seconds(1), seconds(30), seconds(30), seconds(60), seconds(300)};
constexpr seconds kTimeOfAnAttempt{15};  // No other sender takes an event for this long.
constexpr seconds kLookEvery{1};
constexpr seconds kIdleLookEvery{10};  // Another process may have left events.
constexpr seconds kTimeToFinish{3};

Status postSigned(const std::string& address, const std::string& secret, const std::string& id,
                  const std::string& body) {
  constexpr std::string_view kEncodedKey = "whsec_";
  ASSIGN_OR_RETURN(std::string key, expandEnvironment(secret));
  if (key.starts_with(kEncodedKey)) key = decodeBase64(key.substr(kEncodedKey.size())).value_or("");
  if (key.empty())
    return fail(Code::InvalidConfig, "Its secret is empty, or is not base64 after whsec_.");
  const std::string second = std::to_string(unixSeconds(systemClock().now()));
  const std::string signature = base64(hmacSha256(key, id + "." + second + "." + body));
  const auto url = parseUrl(address);
  if (!url) return fail(Code::InvalidConfig, "Its URL is malformed.");
  // The owner chose the address, so it may be a private one.
  const FetchOptions options{.allow_private = true,
                             .allow_http = true,
                             .method = "POST",
                             .headers = {{"Content-Type", "application/json"},
                                         {"webhook-id", id},
                                         {"webhook-timestamp", second},
                                         {"webhook-signature", "v1," + signature}},
                             .body = body};
  ASSIGN_OR_RETURN(const Fetched reply, fetch(*url, options));
  if (reply.status / 100 == 2) return {};
  return fail(Code::Unavailable, "It answered {}.", reply.status);
}

}  // namespace

Webhook::~Webhook() {
  {
    const std::lock_guard lock(mutex_);
    stop_by_ = std::chrono::steady_clock::now() + kTimeToFinish;
  }
  wake_.notify_one();
  if (sender_.joinable()) sender_.join();
}

void Webhook::resume() {
  const Status hastened = store_.writeOne("UPDATE webhook_events SET due_at = $1", {clock_.now()});
  if (!hastened) logFault("resuming the webhook", hastened.error());
  {
    const std::lock_guard lock(mutex_);
    is_resumed_ = true;
  }
  wake();
}

void Webhook::enqueue(const std::string& id, const std::string& body, Time ends_at) {
  const Status kept = store_.writeOne(
      "INSERT INTO webhook_events VALUES ($1, $2, 0, $3, $4) ON CONFLICT DO NOTHING",
      {id, body, clock_.now(), ends_at});
  if (!kept) return logFault("keeping an event for the webhook", kept.error());
  wake();
}

void Webhook::giveUp(const ApprovalSettings& settings, const std::string& id) {
  if (settings.webhook_url.empty()) return;
  const Status ended = store_.writeOne("UPDATE webhook_events SET ends_at = 0 WHERE id = $1", {id});
  if (!ended) logFault("ending an event for the webhook", ended.error());
}

void Webhook::wake() {
  const std::lock_guard lock(mutex_);
  has_news_ = true;
  if (!sender_.joinable()) sender_ = std::thread([this] { run(); });
  wake_.notify_one();
}

// Takes the next event that is due. New events go first, so that a backlog does not delay them. One
// that is due later than any delay allows counts as due, because the clock must have been set back.
Result<std::optional<Webhook::Delivery>> Webhook::claim(bool takes_retries) {
  const Time now = clock_.now();
  const auto next = [&](Transaction& state) {
    return state.queryOne(
        "SELECT id, body, attempts FROM webhook_events WHERE (due_at <= $1 OR due_at > $2) AND "
        "(attempts = 0 OR ends_at > $3) ORDER BY attempts, due_at LIMIT 1",
        {now, Time(now + 2 * kRetryDelays.back()), takes_retries ? now : Time::max()});
  };
  ASSIGN_OR_RETURN(const auto seen, store_.read(next));
  if (!seen) return std::optional<Delivery>();
  return store_.write([&](Transaction& writing) -> Result<std::optional<Delivery>> {
    ASSIGN_OR_RETURN(const auto row, next(writing));
    if (!row) return std::optional<Delivery>();
    Delivery delivery{row->text(0), row->text(1), row->integer(2) + 1};
    RETURN_IF_ERROR(
        writing.enqueue("UPDATE webhook_events SET attempts = $2, due_at = $3 WHERE id = $1",
                        {delivery.id, delivery.attempts, Time(now + kTimeOfAnAttempt)}));
    return std::optional(std::move(delivery));
  });
}

Status Webhook::deliver(const Delivery& delivery) {
  ASSIGN_OR_RETURN(live_, requirePublication(store_, live_));
  const auto post = [&](const auto& settings) {
    if (settings.webhook_url.empty()) return Status();
    return postSigned(settings.webhook_url, settings.webhook_secret, delivery.id, delivery.body);
  };
  const bool is_alert =
      textMember(parseJson(delivery.body).value_or(Json()), "type").starts_with("alert.");
  const Status posted =
      is_alert ? post(live_->settings().alerts) : post(live_->settings().approvals);
  if (!posted) logFault("calling the webhook", posted.error());
  const seconds delay =
      kRetryDelays.at(std::min(size_t(delivery.attempts), kRetryDelays.size()) - 1);
  if (posted) return store_.writeOne("DELETE FROM webhook_events WHERE id = $1", {delivery.id});
  return store_.writeOne("UPDATE webhook_events SET due_at = $2 WHERE id = $1",
                         {delivery.id, Time(clock_.now() + delay)});
}

Status Webhook::prune() {
  ASSIGN_OR_RETURN(const Time trusted, trustedTime(store_, clock_));
  return store_.writeOne("DELETE FROM webhook_events WHERE attempts > 0 AND ends_at <= $1",
                         {trusted});
}

void Webhook::run() {
  bool was_busy = false;
  std::unique_lock lock(mutex_);
  while (!stop_by_ || std::chrono::steady_clock::now() < *stop_by_) {
    const bool is_stopping = stop_by_.has_value();
    const bool takes_retries = is_resumed_ && !is_stopping;
    has_news_ = false;
    lock.unlock();
    const auto delivery = claim(takes_retries);
    const bool is_claimed = delivery && delivery->has_value();
    Status done = !delivery ? fail(delivery.error()) : Status();
    if (is_claimed) done = deliver(**delivery);
    if (delivery && !is_claimed && was_busy && !is_stopping) done = prune();
    if (!done) logFault("sending the webhook's events", done.error());
    lock.lock();
    const seconds pause = std::exchange(was_busy, is_claimed) ? kLookEvery : kIdleLookEvery;
    if (is_claimed) continue;
    if (is_stopping) return;
    wake_.wait_for(lock, pause, [&] { return has_news_ || stop_by_; });
  }
}

}  // namespace postern
