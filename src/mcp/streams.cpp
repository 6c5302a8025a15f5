#include "mcp/streams.h"

#include "base/crypto.h"

namespace postern {

CallerStream::CallerStream(LiveSite& live, CredentialCache& credentials, const Admitted& visit,
                           std::string_view host)
    : live_(live),
      credentials_(credentials),
      id_(randomToken()),
      caller_(visit.caller),
      bearer_(visit.bearer),
      host_(host),
      edition_(visit.publication()->edition()) {}

Async<bool> CallerStream::review() {
  const Result<SnapshotPtr> snapshot = co_await live_.current();
  if (!snapshot) co_return false;
  const Result<CallerPtr> caller =
      co_await credentials_.callerFor(bearer_, **snapshot, (*snapshot)->siteFor(host_));
  const int64_t edition = (*snapshot)->publication()->edition();
  const bool stands = caller.has_value() && live_.switches().checkAssistant(**caller).has_value();
  has_just_changed_ = std::exchange(edition_, edition) != edition;
  if (stands && has_just_changed_ && !change_notice_.empty()) push("message", change_notice_);
  co_return stands;
}

std::shared_ptr<CallerStream> Streams::open(const Admitted& visit, const Request& request) {
  const std::lock_guard lock(mutex_);
  auto& streams = by_subject_[visit.caller->subject];
  std::erase_if(streams, [](const auto& stream) { return stream.expired(); });
  if (streams.size() >= kMostForOneCaller) return nullptr;
  auto stream = std::make_shared<CallerStream>(live_, credentials_, visit, request.header("Host"));
  streams.push_back(stream);
  return stream;
}

std::shared_ptr<CallerStream> Streams::find(const Caller& caller, std::string_view id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_subject_.find(caller.subject);
  if (found == by_subject_.end()) return nullptr;
  for (const auto& weak : found->second) {
    auto stream = weak.lock();
    if (stream && constantTimeEquals(stream->id(), id) && stream->belongsTo(caller)) return stream;
  }
  return nullptr;
}

Response tooManyStreams() {
  Response response = errorResponse(
      429, "rate_limited",
      fmt::format("You have {} streams open. Close one first.", Streams::kMostForOneCaller));
  response.add("Retry-After", "2");
  return response;
}

}  // namespace postern
