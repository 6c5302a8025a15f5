#pragma once

#include <string>
#include <vector>

#include "identity/federation/provider_tokens.h"
#include "identity/sessions/sessions.h"

// An outside issuer goes on refreshing its tokens whatever happens here. So a token counts only
// while its connection stands: that of its person, client and session at the issuer.
namespace postern {

struct OutsideConnection {
  std::string id;
  std::string client;
  std::string session;
  std::string client_name;
  std::string redirect_uri;  ///< Empty unless Postern served the consent.
  bool writes = false;
  int64_t epoch = 0;  ///< 0 if it has never stood.
  Time created_at;
  bool disconnected = false;
  Time ended_at;  ///< When it was last disconnected, even if it was allowed again. Zero if never.
  bool withdrawn = false;  ///< Its grant at Supabase is deleted.

  /// A decision on Postern's consent page, which no token uses.
  bool isConsent() const { return session.empty() && !redirect_uri.empty(); }
  bool stands(const Site& site) const { return !disconnected && epoch == site.epoch; }
};

/// Who acts with the token. Its first use opens the connection. Fails as readAssistantToken does.
Result<Caller> admitOutsideToken(AuthContext& context, std::string_view bearer, const Site& site,
                                 Patience patience);

/// The account's connections, standing or not, newest first.
Result<std::vector<OutsideConnection>> listOutsideConnections(Transaction& reading,
                                                              const std::string& account);

/// Ends one of the person's own connections, and gives its client. Anyone else's is NotFound.
/// Supabase keeps one grant for each client, so there all of that client's end.
Result<std::string> disconnectOutside(Transaction& writing, const Session& session,
                                      const std::string& id, const Site& site, Time now);

/// Lets one of the person's own connections stand, for the surface that is live.
Status allowOutsideConnection(Transaction& writing, const Session& session, const std::string& id,
                              const Site& site, Time now);

/// Audits a decision on Postern's consent page. An approval names the client's later connections,
/// and says whether they write. Of `asked`, the client, its name, redirect and `writes` count.
Status recordOutsideConsent(Transaction& writing, const Session& session, OutsideConnection asked,
                            bool approved, const Site& site, Time now);

/// Notes that the client's grant at Supabase is deleted, which ends its connections.
Status markWithdrawn(Transaction& writing, const std::string& account, const std::string& client,
                     Time now);

}  // namespace postern
