#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "query/policy/publication.h"
#include "state/store.h"

namespace postern {

/// Posts events in the background, signed as the Standard Webhooks specification says. They wait in
/// the state, so any server may send them, to the address that is published then. A failure of the
/// state is logged. Thread-safe; calls block.
class Webhook {
 public:
  Webhook(Store& store, const Clock& clock) : store_(store), clock_(clock) {}
  ~Webhook();  ///< Spends a few seconds on events that have had no attempt yet.

  /// For a server: sends what has been waiting at once, and from then on all that falls due.
  /// Without this, only first attempts are made.
  void resume();

  /// Tries until the event is taken, or `ends_at`. Does nothing if no webhook is configured.
  template <typename WebhookSettings>
  void announce(const WebhookSettings& settings, const std::string& id, const Json& event,
                Time ends_at) {
    if (!settings.webhook_url.empty()) enqueue(id, toJson(event), ends_at);
  }

  /// For a proposal that has ended: its event gets no attempt beyond the first.
  void giveUp(const ApprovalSettings& settings, const std::string& id);

 private:
  struct Delivery {
    std::string id;
    std::string body;
    int64_t attempts = 0;  // With this one.
  };

  void enqueue(const std::string& id, const std::string& body, Time ends_at);
  void wake();
  void run();
  Result<std::optional<Delivery>> claim(bool takes_retries);
  Status deliver(const Delivery& delivery);
  Status prune();

  Store& store_;
  const Clock& clock_;
  PublicationPtr live_;  // The sender's alone.
  std::mutex mutex_;
  std::condition_variable wake_;
  bool has_news_ = false;
  bool is_resumed_ = false;
  std::optional<Deadline> stop_by_;
  std::thread sender_;
};

}  // namespace postern
