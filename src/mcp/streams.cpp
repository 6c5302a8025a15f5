#include "mcp/streams.h"

#include "base/crypto.h"
#include "mcp/refusals.h"

namespace postern {

CallerStream::CallerStream(Admission& admission, const Admitted& admitted, const Request& request)
    : admission_(admission),
      id_(randomToken()),
      subject_(admitted.caller().subject),
      client_(admitted.caller().client),
      bearer_(bearerTokenOf(request).value_or("")),
      host_(request.header("Host")),
      edition_(admitted.publication()->edition()) {}

Async<bool> CallerStream::review() {
  const Result<SnapshotPtr> snapshot = co_await admission_.snapshots().current();
  if (!snapshot) co_return false;
  const bool stays_open = co_await admission_.mayKeepStream(**snapshot, host_, bearer_);
  const int64_t edition = (*snapshot)->publication()->edition();
  has_just_changed_ = std::exchange(edition_, edition) != edition;
  if (stays_open && has_just_changed_ && !change_notice_.empty()) push("message", change_notice_);
  co_return stays_open;
}

std::shared_ptr<CallerStream> Streams::open(const Admitted& admitted, const Request& request) {
  const std::lock_guard lock(mutex_);
  auto& streams = by_subject_[admitted.caller().subject];
  std::erase_if(streams, [](const auto& stream) { return stream.expired(); });
  if (streams.size() >= kMostForOneCaller) return nullptr;
  auto stream = std::make_shared<CallerStream>(admission_, admitted, request);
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
  const std::string message =
      fmt::format("You have {} streams open. Close one first.", Streams::kMostForOneCaller);
  return errorResponse(429, "rate_limited", message).add("Retry-After", "2");
}

}  // namespace postern
