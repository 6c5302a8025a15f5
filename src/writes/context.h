#pragma once

#include <stop_token>

#include "admission/switch_board.h"
#include "audit/trail.h"
#include "identity/accounts/signing_key.h"
#include "sources/source.h"
#include "writes/webhook.h"

namespace postern {

/// What writes and the desk work with. Thread-safe; calls block.
struct WriteContext {
  Store& store;
  const Clock& clock;
  Trail& trail;
  Source& source;
  Webhook webhook{store, clock};
  SwitchBoard switches;
  RotatingKey signing_key{store, kHandlerKeyName};
  std::stop_source stopping;  ///< Gives up requests to handlers and models.

  /// One transaction on the caller's source, with its books there and tidy. `work` may be
  /// run again from its start: see Editor::isolate.
  Status withProposalTables(const Publication& publication, const Caller& caller,
                            const EditWork& work);

  /// Runs something that may write, between a record of its intent and one of its outcome, both on
  /// disk. Once `work` has succeeded, so does this. It may add to the second record.
  Result<Json> recorded(const Publication& publication, AuditRecord record,
                        const std::function<Result<Json>(AuditRecord&)>& work);
};

/// Where a person decides that proposal. `origin` is this server's.
std::string reviewUrl(const Settings& settings, std::string_view origin, const std::string& id);

}  // namespace postern
