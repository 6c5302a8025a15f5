#pragma once

#include <memory>
#include <optional>

#include "admission/admitted.h"
#include "admission/alerts/anomaly_detector.h"
#include "admission/call_limiter.h"
#include "admission/credential_cache.h"
#include "admission/row_quota.h"
#include "audit/trail.h"
#include "identity/sessions/sessions.h"

namespace postern {

/// Why a request was not admitted. It is in the audit trail already.
struct Refusal {
  Error error;
  std::chrono::seconds retry_after{0};  ///< Zero unless the caller is over the rate limit.
};

/// The one place that answers "may this caller call now?", for every channel. These are its
/// checks, in order. Whatever cannot be checked or recorded is refused.
///
///   For each request, in admitBearer, admitSession or admitCommand:
///     1. The credential is valid, its account exists, and its tenant is on and admits its host.
///     2. The user and the client are on, and so is "everything".
///     3. The caller is within the rate limit. The operator's commands are not counted.
///   For each call of a tool, in checkCall:
///     4. The switches of step 2 are still on, and the tool is on.
///     5. No alert has paused the caller.
///     6. The person has not paused this connection.
///   For each answer, in chargeRows and countForAlerts:
///     7. Its rows fit in the day's quota.
///     8. Its rows, or its refusal, count towards alerts, which may pause the next call.
///
/// An agent outlasts its request, so `recheck` repeats steps 1 to 3 before each of its steps.
///
/// Three checks are made elsewhere, because they must be inside another transaction:
///   - A connection's mode (step 6, read-only and propose-only) is a row in the application's
///     database. Each driver tests it as part of a read, and writes/ as part of a write.
///   - The OAuth token endpoint calls checkSwitches in the transaction that issues a token.
///   - A governed publish reads the switches of its admins in the transaction that publishes.
///
/// What an admitted caller may see or change is the planner's question. Thread-safe.
class Admission {
 public:
  /// What a server has and a command lacks: credentials to verify, and an address.
  struct Server {
    Authority& authority;
    Address address;
  };

  /// `server` is null in a command, which can then admit by admitCommand alone.
  Admission(Store& store, const Clock& clock, Trail& trail, AlertListener on_alert,
            const Server* server);

  SnapshotCache& snapshots() { return snapshots_; }

  /// Admits an assistant. `bearer` is its token, or the reason why the transport found none.
  Async<tl::expected<Admitted, Refusal>> admitBearer(SnapshotPtr snapshot, std::string_view host,
                                                     Result<std::string_view> bearer);

  /// Returns the page session that a cookie belongs to, if it is still valid. Blocks.
  Result<std::optional<Session>> findSession(const Site& site, std::string_view cookie);

  /// Admits a session that findSession returned, with every scope. A page records a refusal by a
  /// switch under the tool's name, so step 2 is left to checkCall. Blocks.
  Result<Admitted> admitSession(SnapshotPtr snapshot, std::string_view host,
                                const Session& session);

  /// Admits the active person whom the operator has named, as admitSession does. Blocks.
  Result<Admitted> admitCommand(Caller person, std::string_view origin);

  /// Rechecks and counts `outer`, and admits one call by its agent under `excerpt`. Blocks.
  Result<Admitted> admitAgentCall(const Admitted& outer, std::string_view agent,
                                  PublicationPtr excerpt);

  /// Refuses unless the credential, the person's rights and the surface are as they were at
  /// admission, and the switches are on, including that of the agent's tool. Blocks.
  Status recheck(const Admitted& admitted, std::string_view agent);

  /// Whether an event stream that this token opened may stay open: steps 1 and 2, unrecorded.
  Async<bool> mayKeepStream(const Snapshot& snapshot, std::string_view host,
                            std::string_view bearer);

  /// Step 3, for further calls in a request that is admitted already, such as a batch.
  Async<std::optional<Refusal>> countCalls(const Admitted& admitted, int64_t calls);

  struct Clearance {
    /// The state's copy says that the person has paused this connection. The application's
    /// database has the last word, so the caller must ask it before reading.
    bool is_listed_as_paused = false;
  };

  /// Steps 4 to 6. `tool` is empty if the caller named no tool that they have.
  Async<Result<Clearance>> checkCall(const Admitted& admitted, std::string_view tool);

  /// Step 7. If the rows do not all fit, it counts none and refuses with OverLimit. Blocks.
  Status chargeRows(const Admitted& admitted, int64_t rows);

  /// Step 7 for an event loop. If it returns false, nothing was counted: call chargeRows.
  bool chargeRowsAtOnce(const Admitted& admitted, int64_t rows);

  /// Step 8. If the first fails, the rows must not be sent.
  Async<Status> countForAlerts(const Admitted& admitted, int64_t rows) {
    return detector_.countRows(*admitted.publication(), admitted.caller(), rows);
  }
  Async<void> countForAlerts(const Admitted& admitted, Code refusal) {
    return detector_.countRefusal(*admitted.publication(), admitted.caller(), refusal);
  }

  /// Step 2 for a person who acts for themselves, on a page or at the desk. Like checkAssistant,
  /// it goes by the newest snapshot, which the router has brought up to date for the request.
  Status checkPerson(const Caller& person);

  /// Steps 2 and 4 for an assistant that is not calling now: at consent, or in a preview.
  Status checkAssistant(const Caller& caller, std::string_view tool = {});

  /// Steps 2 and 4 for the approval of a proposal, whose client may go by several hosts. Blocks.
  Status checkProposer(Caller proposer, std::string_view tool);

  /// Step 3 for the desk, which has an allowance apart from the person's assistants. Blocks.
  Status countDeskRequest(Caller person);

 private:
  Async<Result<CallerPtr>> verifyBearer(const Snapshot& snapshot, const Site& site,
                                        std::string_view bearer);
  Result<Caller> verifyAgain(const Admitted& admitted, const Snapshot& snapshot);
  Async<Refusal> refuse(AuditRecord record, std::string origin, Refusal refusal);

  Store& store_;
  const Clock& clock_;
  Trail& trail_;
  Authority* const authority_;
  SnapshotCache snapshots_;
  std::unique_ptr<CredentialCache> credentials_;
  std::unique_ptr<CallLimiter> calls_;
  RowQuota rows_;
  AnomalyDetector detector_;
  // No query runs on these threads, so a slow one never delays admission. They are declared last,
  // so that their jobs finish before the other members are destroyed.
  WorkerPool workers_;
};

}  // namespace postern
