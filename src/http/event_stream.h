#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "base/async.h"

namespace postern {

/// A response of server-sent events, which lasts until `review` or the client ends it.
class EventStream {
 public:
  virtual ~EventStream() = default;

  /// Returns whether the stream may go on. It is called each second, and before anything is sent.
  virtual Async<bool> review() = 0;

  /// Returns the message, if any, that is sent in place of the queue once `review` ends the stream.
  virtual std::string lastMessage() const { return {}; }

  /// Queues an event whose data is one line. Returns false if the client has fallen too far behind.
  /// This function and all below are thread-safe.
  bool push(std::string_view event, std::string_view data);

  /// The server calls `take` for the queued bytes, and `onPush` to be told when there are more.
  std::string take();
  void onPush(std::function<void()> notify);

  /// After the stream has ended, nothing that is pushed reaches the client.
  void markEnded() { has_ended_ = true; }
  bool hasEnded() const { return has_ended_; }

 private:
  std::atomic<bool> has_ended_ = false;
  std::mutex mutex_;
  std::string queued_;
  std::function<void()> notify_;
};

}  // namespace postern
