#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/caller.h"
#include "identity/oauth/site.h"
#include "state/store.h"

namespace postern {

/// A person's approval of one client. The page /connect calls it a connection.
struct Grant {
  std::string id;
  std::string account;
  std::string client;
  std::string client_name;
  std::string host;
  std::string redirect_uri;
  std::string scope;
  std::string audience;
  int64_t epoch = 0;
  std::string code_challenge;
  Time created_at;
  std::optional<Time> renewed_at;  ///< Absent until its code is exchanged.
  Time expires_at;
  Time ends_at;
  bool write_withheld = false;  ///< The client asked to write, and the person refused.

  /// Returns whether the grant was given for the live surface, at this address.
  bool fits(const Site& site) const;
};

/// Stores a grant. A person who has too many loses those that were renewed longest ago.
Status addGrant(Transaction& writing, const Grant& grant, std::string_view code);

Result<std::optional<Grant>> findGrant(Transaction& reading, const std::string& id);
Result<std::optional<Grant>> findGrantByCode(Transaction& reading, std::string_view code);

/// Returns the caller who acts under the grant, unless it has expired or its surface, user or
/// tenant has gone. It fails with `refusal` if the tenant does not admit the assistant.
Result<std::optional<Caller>> activeGrant(Transaction& reading, const Grant& grant,
                                          const Site& site, Time now, Code refusal);

/// Writes `event` to the audit trail, with the grant's person and client.
Status auditGrant(Transaction& writing, std::string event, const Grant& grant, const Site& site,
                  Time now, std::optional<Code> refusal = {});

/// Ends the grant with all its tokens, and audits that as `event`.
Status endGrant(Transaction& writing, std::string event, const Grant& grant, const Site& site,
                Time now, std::optional<Code> refusal = {});

/// Returns the account's unexpired grants, newest first, including those for an earlier surface.
Result<std::vector<Grant>> listConnections(Transaction& reading, const std::string& account,
                                           Time now);

/// Ends one of the account's own connections. Anyone else's is NotFound.
Status disconnect(Transaction& writing, const std::string& account, const std::string& grant_id,
                  const Site& site, Time now);

}  // namespace postern
