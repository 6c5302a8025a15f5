#pragma once

#include "writes/effect.h"

// Proposals and direct writes, as the books hold them.
namespace postern {

/// How long a proposal is kept after its expiry, and a direct write after it was made.
constexpr std::chrono::days kHistoryLength{90};

/// Whose something is: one person's, through one client.
struct Party {
  std::string tenant;
  std::string user;
  std::string client;

  static Party of(const Caller& caller) {
    return {caller.tenant.id, caller.user.value().id, caller.assistant()};
  }
};

/// What Postern itself worked out from a request.
struct WriteDetails {
  std::string user_name;
  std::string client_name;
  std::string basis;
  std::string diff;
  std::string lasting;
  Time purge_at;
  bool has_effects = true;  ///< The first release kept none for a proposal.

  static WriteDetails of(const Caller& caller, const Outcome& outcome, bool is_trial,
                         Time purge_at);
};

/// The status of what is being sent to a handler, or was sent and got no verdict.
constexpr const char* kUnconfirmed = "unconfirmed";

struct WriteRecord {
  std::string id;  ///< Starts "p_" for a proposal and "w_" for a direct write.
  Party party;
  std::string request;
  std::string reason;
  std::string status;
  Time created_at;
  Time expires_at;
  std::optional<Time> decided_at;
  std::string decided_by;
  /// Absent once purged, and for a request that was put or altered straight in the database.
  std::optional<WriteDetails> details;

  bool isDirect() const { return id.starts_with("w_"); }
  Result<WriteRequest> decodedRequest() const;

  /// What approval binds to: the request, and the diff that was derived from it.
  std::string hash() const;
};

/// Which records to list, newest first. Empty members, other than the tenant, do not narrow it.
struct RecordQuery {
  enum class Stage { Any, Waiting, Past };

  Party party;
  std::string id;
  std::string idempotency_key;
  Stage stage = Stage::Any;
  bool proposals_only = false;
  int64_t skip = 0;
  int64_t most = 1;
};

/// One that is past its time reads as "expired".
Result<std::vector<WriteRecord>> listRecords(Transaction& tables, const RecordQuery& query,
                                             Time now);

Status addRecord(Transaction& tables, const WriteRecord& record);

/// Stores the record's details, in place of any. `effects` are its trial's until it is applied.
Status saveDetails(Transaction& tables, const WriteRecord& record,
                   const std::string& idempotency_key, const std::vector<Effect>& effects);

/// None if they are no longer kept, or if the first release made the proposal and it was not
/// applied.
Result<std::vector<Effect>> loadEffects(Transaction& tables, const std::string& id);

/// Moves it on from the status that it was read with. Conflict if someone else has done so first.
Status decideRecord(Transaction& tables, WriteRecord& record, const std::string& status,
                    const std::string& by, Time now);

/// Moves it on from kUnconfirmed, to "applied", "failed" or back to "pending". A direct write that
/// failed gives up its idempotency key, as one that is refused never takes it.
Status settleRecord(Transaction& tables, WriteRecord& record, const std::string& status);

/// A function's result, which lasts as long as the details. Null if there is none.
Status saveResult(Transaction& tables, const std::string& id, const Json& result);
Result<Json> loadResult(Transaction& tables, const std::string& id);

/// Expires proposals, and deletes what is too old, a little at a time. `now` must be trusted.
Status tidyProposalTables(Transaction& tables, Time now);

}  // namespace postern
