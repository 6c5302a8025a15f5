#pragma once

#include "writes/effect.h"

// The records of proposals and direct writes, which are kept in the proposal tables.
namespace postern {

/// How long a proposal is kept after its expiry, and a direct write after it was made.
constexpr std::chrono::days kHistoryLength{90};

/// Names a connection: one person, through one client. Without `client` it names the person.
struct ConnectionKey {
  std::string tenant;
  std::string user;
  std::string client;

  static ConnectionKey of(const Caller& caller) {
    return {caller.tenant.id, caller.user.value().id, caller.assistant()};
  }
};

/// What Postern worked out from a request. Unlike the request, no token can write it.
struct WriteDetails {
  std::string user_name;
  std::string client_name;
  std::string basis;
  std::string diff;
  std::string cannot_undo;
  Time purge_at;
  bool has_effects = true;  ///< It is false for the first release's proposals.

  static WriteDetails of(const Caller& caller, const Outcome& outcome, bool is_trial,
                         Time purge_at);
};

enum class RecordStatus {
  Pending,
  Applied,
  Rejected,
  Withdrawn,
  Expired,
  Stale,
  Undone,
  Unconfirmed,  ///< It is being sent to a handler, or was sent and got no answer.
  Failed,
};

/// Returns the name that is stored and shown, such as "pending".
std::string_view recordStatusName(RecordStatus status);

/// A proposal or a direct write.
struct WriteRecord {
  std::string id;  ///< Starts "p_" for a proposal and "w_" for a direct write.
  ConnectionKey connection;
  std::string request;
  std::string reason;
  RecordStatus status = RecordStatus::Pending;
  Time created_at;
  Time expires_at;
  std::optional<Time> decided_at;
  std::string decided_by;
  /// The details are absent once purged, and if the request was inserted or altered straight in the
  /// database.
  std::optional<WriteDetails> details;

  bool isDirect() const { return id.starts_with("w_"); }
  Result<WriteRequest> decodedRequest() const;

  /// Returns the hash that an approval names. It covers the request and its diff.
  std::string hash() const;
};

/// Selects the records to list. An empty member matches anything, except for the tenant.
struct RecordQuery {
  enum class Stage { Any, Waiting, Past };

  ConnectionKey connection;
  std::string id;
  std::string idempotency_key;
  Stage stage = Stage::Any;
  bool proposals_only = false;
  int64_t skip = 0;
  int64_t most = 1;
};

/// Lists records, newest first. A pending one that is past its time is returned as Expired.
Result<std::vector<WriteRecord>> listRecords(Transaction& tables, const RecordQuery& query,
                                             Time now);

Status addRecord(Transaction& tables, const WriteRecord& record);

/// Stores or replaces the record's details. Until it is applied, `effects` are those of its trial.
Status saveDetails(Transaction& tables, const WriteRecord& record,
                   const std::string& idempotency_key, const std::vector<Effect>& effects);

/// Returns the stored effects. There are none after a purge, or for a proposal of the first release
/// that was not applied.
Result<std::vector<Effect>> loadEffects(Transaction& tables, const std::string& id);

/// Changes the record's status. Refuses with Conflict if someone else has changed it since it was
/// read.
Status decideRecord(Transaction& tables, WriteRecord& record, RecordStatus status,
                    const std::string& by, Time now);

/// Changes an Unconfirmed record to Applied, Failed or Pending. A direct write that failed frees
/// its idempotency key, just as a refused one never takes it.
Status resolveUnconfirmed(Transaction& tables, WriteRecord& record, RecordStatus status);

/// These store and load a function's result, which is purged with the details. It is null if there
/// is none.
Status saveResult(Transaction& tables, const std::string& id, const Json& result);
Result<Json> loadResult(Transaction& tables, const std::string& id);

/// Expires proposals and deletes old rows, a few at a time. `now` must come from trustedTime.
Status tidyProposalTables(Transaction& tables, Time now);

}  // namespace postern
