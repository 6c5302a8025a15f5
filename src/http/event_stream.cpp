#include "http/event_stream.h"

namespace postern {

bool EventStream::push(std::string_view event, std::string_view data) {
  constexpr size_t kLargestBacklog = 4 << 20;
  const std::lock_guard lock(mutex_);
  if (queued_.size() > kLargestBacklog) return false;
  queued_.append("event: ").append(event).append("\ndata: ").append(data).append("\n\n");
  if (notify_) notify_();
  return true;
}

std::string EventStream::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(queued_, {});
}

void EventStream::onPush(std::function<void()> notify) {
  const std::lock_guard lock(mutex_);
  notify_ = std::move(notify);
}

}  // namespace postern
