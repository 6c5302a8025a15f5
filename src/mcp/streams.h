#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "admission/admission.h"
#include "http/event_stream.h"
#include "http/message.h"

namespace postern {

/// Where a client of HTTP+SSE posts its messages. The replies come by its stream.
constexpr std::string_view kMessagesPath = "/messages";

/// An event stream that lasts as long as the credential that opened it. It grants nothing: it only
/// says where one caller's messages go.
class CallerStream final : public EventStream {
 public:
  CallerStream(Admission& admission, const Admitted& admitted, const Request& request);

  const std::string& id() const { return id_; }
  bool belongsTo(const Caller& caller) const {
    return caller.subject == subject_ && caller.client == client_;
  }

  /// Has `notification` sent whenever the surface changes. Call it before the stream is served.
  void announceChanges(std::string notification) { change_notice_ = std::move(notification); }

  Async<bool> review() override;

  /// A publish that ends the credential is still announced, as the stream's last message.
  std::string lastMessage() const override { return has_just_changed_ ? change_notice_ : ""; }

 private:
  Admission& admission_;
  const std::string id_;
  const std::string subject_;
  const std::string client_;
  const std::string bearer_;
  const std::string host_;
  int64_t edition_;
  bool has_just_changed_ = false;
  std::string change_notice_;
};

/// The open streams of this node. Thread-safe.
class Streams {
 public:
  static constexpr size_t kMostForOneCaller = 20;

  explicit Streams(Admission& admission) : admission_(admission) {}

  /// Returns a new stream, or null if the caller has too many already.
  std::shared_ptr<CallerStream> open(const Admitted& admitted, const Request& request);

  /// Returns the stream of that id, or null unless it is open and is this caller's.
  std::shared_ptr<CallerStream> find(const Caller& caller, std::string_view id);

 private:
  Admission& admission_;
  std::mutex mutex_;
  std::map<std::string, std::vector<std::weak_ptr<CallerStream>>> by_subject_;
};

/// Returns the refusal to send when Streams::open returns null.
Response tooManyStreams();

}  // namespace postern
