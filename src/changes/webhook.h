#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "surface/settings.h"

namespace postern {

/// Posts events in the background, signed as the Standard Webhooks specification says. It tries
/// three times, and keeps nothing across a restart. Thread-safe.
class Webhook {
 public:
  ~Webhook();  ///< Tries once more with what is waiting, for a few seconds.

  /// Does nothing if no webhook is configured.
  template <typename WebhookSettings>
  void announce(const WebhookSettings& settings, const std::string& id, const Json& event) {
    if (settings.webhook_url.empty()) return;
    enqueue({settings.webhook_url, settings.webhook_secret, id, toJson(event)});
  }

 private:
  struct Delivery {
    std::string url;
    std::string secret;
    std::string id;
    std::string body;
    size_t attempts = 0;
  };

  void enqueue(Delivery delivery);
  static Status post(const Delivery& delivery);
  void run();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::multimap<Deadline, Delivery> waiting_;  // By when each is due.
  std::optional<Deadline> stop_by_;
  std::thread sender_;
};

}  // namespace postern
