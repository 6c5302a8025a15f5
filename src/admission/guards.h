#pragma once

#include <optional>
#include <variant>

#include "admission/alerts/anomaly_detector.h"
#include "admission/call_limiter.h"
#include "admission/credential_cache.h"
#include "audit/trail.h"
#include "http/message.h"

namespace postern {

/// A request that has passed the guards.
struct Admitted {
  SnapshotPtr snapshot;
  CallerPtr caller;
  std::string_view bearer;  ///< Points into the request.
  Deadline started;
  std::string_view origin;              ///< This server's. Points into the snapshot.
  std::string_view host;                ///< Points into the request.
  const EventStream* stream = nullptr;  ///< On the old transport, where the replies go.

  const PublicationPtr& publication() const { return snapshot->publication(); }
};

/// Origin, credential, switches and rate limit, in that order. Each refusal is in the trail before
/// it is given back, and whatever cannot be checked or recorded is refused.
class Guards {
 public:
  Guards(CredentialCache& credentials, LiveSite& live, CallLimiter& calls, Trail& trail,
         AnomalyDetector& detector)
      : credentials_(credentials), live_(live), calls_(calls), trail_(trail), detector_(detector) {}

  /// `resource_path` is the path whose metadata a challenge points to.
  Async<std::variant<Admitted, Response>> admit(const Request& request, SnapshotPtr snapshot,
                                                std::string_view resource_path);

  /// Counts further calls, as of a batch. Gives the refusal if they are over the limit.
  Async<std::optional<Response>> charge(const Admitted& visit, int64_t calls);

  /// For a call that takes long: whether the credential, the person's rights and the surface are
  /// still what they were, and so many further calls are within the limit. Blocks.
  Status recheck(const Admitted& visit, int64_t calls);

  /// Records a request that no tool answered, and then gives `response`. `method` is one that
  /// Postern serves, or empty.
  Async<Response> record(const Admitted& visit, std::string_view method,
                         std::optional<Code> refusal, Response response);

 private:
  Async<Response> refuse(AuditRecord record, std::string origin, Response response);

  CredentialCache& credentials_;
  LiveSite& live_;
  CallLimiter& calls_;
  Trail& trail_;
  AnomalyDetector& detector_;
};

/// The 403 that tells a client to ask for the write scope. Nothing, if asking cannot get it or the
/// person has refused it.
std::optional<Response> writeScopeChallenge(const Admitted& visit);

/// The 503 for a fault of the server's own. Logs its detail.
Response unavailableResponse(const Error& error);

}  // namespace postern
