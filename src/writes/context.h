#pragma once

#include <stop_token>

#include "audit/trail.h"
#include "identity/accounts/keys.h"
#include "sources/source.h"
#include "writes/webhook.h"

namespace postern {

/// The services that writes and the desk use. It is thread-safe, and its calls block.
struct WriteContext {
  Store& store;
  const Clock& clock;
  Trail& trail;
  Source& source;
  Webhook webhook{store, clock};
  RotatingKey signing_key{store, kHandlerKeyName};
  std::stop_source stopping;  ///< Cancels requests to handlers and models.

  /// Runs `work` in one transaction on the caller's source. It first creates the proposal tables if
  /// necessary, and afterwards purges their old rows. `work` may be run again: see Editor::isolate.
  Status withProposalTables(const Publication& publication, const Caller& caller,
                            const EditWork& work);

  /// Runs `work` between two audit records, of its intent and of its outcome, which `work` may add
  /// to. Without the first record nothing is run. If `work` succeeds, this succeeds even without
  /// the second.
  Result<Json> recorded(const Publication& publication, AuditRecord record,
                        const std::function<Result<Json>(AuditRecord&)>& work);
};

/// Returns the address at which a person decides a proposal. `origin` is this server's own.
std::string reviewUrl(const Settings& settings, std::string_view origin, const std::string& id);

}  // namespace postern
