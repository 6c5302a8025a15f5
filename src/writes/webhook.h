#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "query/policy/publication.h"
#include "state/store.h"

namespace postern {

/// Posts events in the background, signed as the Standard Webhooks specification says. Events wait
/// in the state, so any server may send them, to whichever address is published by then. A failure
/// of the state is only logged. It is thread-safe, and its calls block.
class Webhook {
 public:
  Webhook(Store& store, const Clock& clock) : store_(store), clock_(clock) {}
  ~Webhook();  ///< Waits a few seconds for events that have had no attempt yet.

  /// Sends all waiting events at once, and from then on retries each when it is due. Only a server
  /// calls this. Other processes make first attempts only.
  void resume();

  /// Queues an event, which is tried until it is accepted or until `ends_at`. Does nothing if no
  /// webhook is configured.
  template <typename WebhookSettings>
  void announce(const WebhookSettings& settings, const std::string& id, const Json& event,
                Time ends_at) {
    if (!settings.webhook_url.empty()) enqueue(id, toJson(event), ends_at);
  }

  /// Stops the retries of an ended proposal's event. It still gets its first attempt.
  void giveUp(const ApprovalSettings& settings, const std::string& id);

 private:
  struct Delivery {
    std::string id;
    std::string body;
    int64_t attempts = 0;  // This attempt is included.
  };

  void enqueue(const std::string& id, const std::string& body, Time ends_at);
  void wake();
  void run();
  Result<std::optional<Delivery>> claim(bool takes_retries);
  Status deliver(const Delivery& delivery);
  Status prune();

  Store& store_;
  const Clock& clock_;
  PublicationPtr live_;  // Only the sending thread uses it.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool has_news_ = false;
  bool is_resumed_ = false;
  std::optional<Deadline> stop_by_;
  std::thread sender_;
};

}  // namespace postern
