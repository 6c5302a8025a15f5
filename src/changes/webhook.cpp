#include "changes/webhook.h"

#include "base/crypto.h"
#include "base/log.h"
#include "http/fetch.h"

namespace postern {
namespace {

constexpr size_t kMostDeliveries = 1000;
constexpr std::array kRetryDelays{std::chrono::seconds(1), std::chrono::seconds(30)};
constexpr std::chrono::seconds kTimeToFinish{3};

}  // namespace

Webhook::~Webhook() {
  {
    const std::lock_guard lock(mutex_);
    stop_by_ = std::chrono::steady_clock::now() + kTimeToFinish;
  }
  wake_.notify_one();
  if (sender_.joinable()) sender_.join();
}

void Webhook::enqueue(Delivery delivery) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() >= kMostDeliveries)
    return logWarning("The webhook is too far behind, so an event was dropped.");
  waiting_.emplace(std::chrono::steady_clock::now(), std::move(delivery));
  if (!sender_.joinable()) sender_ = std::thread([this] { run(); });
  wake_.notify_one();
}

Status Webhook::post(const Delivery& delivery) {
  constexpr std::string_view kEncodedKey = "whsec_";
  ASSIGN_OR_RETURN(std::string key, expandEnvironment(delivery.secret));
  if (key.starts_with(kEncodedKey)) key = decodeBase64(key.substr(kEncodedKey.size())).value_or("");
  if (key.empty())
    return fail(Code::InvalidConfig, "Its secret is empty, or is not base64 after whsec_.");
  const std::string second = std::to_string(unixSeconds(systemClock().now()));
  const std::string signature =
      base64(hmacSha256(key, delivery.id + "." + second + "." + delivery.body));
  const auto url = parseUrl(delivery.url);
  if (!url) return fail(Code::InvalidConfig, "Its URL is malformed.");
  // The owner chose the address, so it may be a private one.
  const FetchOptions options{.allow_private = true,
                             .allow_http = true,
                             .method = "POST",
                             .headers = {{"Content-Type", "application/json"},
                                         {"webhook-id", delivery.id},
                                         {"webhook-timestamp", second},
                                         {"webhook-signature", "v1," + signature}},
                             .body = delivery.body};
  ASSIGN_OR_RETURN(const Fetched reply, fetch(*url, options));
  if (reply.status / 100 == 2) return {};
  return fail(Code::Unavailable, "It answered {}.", reply.status);
}

void Webhook::run() {
  std::unique_lock lock(mutex_);
  while (!stop_by_ || (!waiting_.empty() && std::chrono::steady_clock::now() < *stop_by_)) {
    if (waiting_.empty()) {
      wake_.wait(lock);
    } else if (const Deadline due = waiting_.begin()->first;
               !stop_by_ && due > std::chrono::steady_clock::now()) {
      wake_.wait_until(lock, due);
    } else {
      Delivery delivery = std::move(waiting_.extract(waiting_.begin()).mapped());
      lock.unlock();
      const Status posted = post(delivery);
      if (!posted) logFault("calling the webhook", posted.error());
      lock.lock();
      if (posted || stop_by_ || delivery.attempts == kRetryDelays.size()) continue;
      const Deadline again =
          std::chrono::steady_clock::now() + kRetryDelays.at(delivery.attempts++);
      waiting_.emplace(again, std::move(delivery));
    }
  }
}

}  // namespace postern
