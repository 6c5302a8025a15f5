#pragma once

#include "writes/context.h"

// What an assistant can do. The caller must have the write scope.
namespace postern {

struct WriteCall {
  WriteRequest request;
  std::string reason;
  std::string idempotency_key;
};

/// Applies the change, or proposes it, and gives the tool's answer. `origin` is this server's.
/// `change` becomes the id of its record, if there is one, even if a handler then fails.
Result<Json> writeOrPropose(WriteContext& context, const Publication& publication,
                            const Caller& caller, const WriteCall& call, std::string_view origin,
                            std::string& change);

/// "full", "propose_only" or "read_only", as the person has set it. Refuses if it is paused.
Result<std::string> connectionMode(WriteContext& context, const Publication& publication,
                                   const Caller& caller);

/// This connection's latest proposals, or the one of that id. They hold no record data, but
/// the one has its function's result.
Result<Json> ownProposals(WriteContext& context, const Publication& publication,
                          const Caller& caller, const std::string& id, std::string_view origin);

Result<Json> withdrawProposal(WriteContext& context, const Publication& publication,
                              const Caller& caller, const std::string& id);

}  // namespace postern
