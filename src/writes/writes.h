#pragma once

#include "admission/admitted.h"
#include "writes/connections.h"
#include "writes/context.h"

// The entry points by which an assistant writes, and follows its proposals. Each call blocks, and
// is refused if the person has paused the connection.
namespace postern {

/// The arguments of a tool that changes something.
struct WriteCall {
  WriteRequest request;
  std::string reason;
  std::string idempotency_key;
};

/// Applies the change or proposes it, and returns the tool's answer. If a record is made, `change`
/// is set to its id, even if a handler then fails. The caller must have the write scope.
Result<Json> writeOrPropose(WriteContext& context, const Admitted& admitted, const WriteCall& call,
                            std::string& change);

/// Returns the mode that the person has set for this connection.
Result<ConnectionMode> connectionMode(WriteContext& context, const Admitted& admitted);

/// Returns this connection's latest proposals, or only the one with `id`. The answer holds no rows.
/// For a single proposal to call a function, it holds the result.
Result<Json> ownProposals(WriteContext& context, const Admitted& admitted, const std::string& id);

Result<Json> withdrawProposal(WriteContext& context, const Admitted& admitted,
                              const std::string& id);

}  // namespace postern
