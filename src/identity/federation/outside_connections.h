#pragma once

#include <string>
#include <vector>

#include "identity/federation/provider_tokens.h"
#include "identity/sessions/sessions.h"

// An outside issuer goes on refreshing its tokens whatever Postern decides. So Postern keeps a
// connection for each person, client and session at the issuer, and accepts a token only while its
// connection is active.
namespace postern {

struct OutsideConnection {
  std::string id;
  std::string client;
  std::string session;
  std::string client_name;
  std::string redirect_uri;  ///< Empty unless Postern served the consent.
  bool writes = false;
  int64_t epoch = 0;  ///< The epoch for which it was allowed; 0 if it never was.
  Time created_at;
  bool disconnected = false;
  Time ended_at;  ///< When it was last disconnected, even if it was allowed again. Zero if never.
  bool withdrawn = false;  ///< Its grant at Supabase is deleted.

  /// Returns whether this row only records an approval on Postern's consent page. No token uses it.
  bool isConsent() const { return session.empty() && !redirect_uri.empty(); }
  bool isActive(const Site& site) const { return !disconnected && epoch == site.epoch; }
};

/// Returns the caller behind an outside issuer's token, whose first use opens the connection. It
/// fails as readAssistantToken does, or as AuthInvalid if the connection has ended.
Result<Caller> admitOutsideToken(AuthContext& context, std::string_view bearer, const Site& site,
                                 NetworkWait network_wait);

/// Returns the account's connections, active or not, newest first.
Result<std::vector<OutsideConnection>> listOutsideConnections(Transaction& reading,
                                                              const std::string& account);

/// Ends one of the person's own connections, and returns its client. Anyone else's is NotFound.
/// Supabase keeps one grant for each client, so with Supabase all of that client's connections end.
Result<std::string> disconnectOutside(Transaction& writing, const Session& session,
                                      const std::string& id, const Site& site, Time now);

/// Makes one of the person's own connections active for the live surface.
Status allowOutsideConnection(Transaction& writing, const Session& session, const std::string& id,
                              const Site& site, Time now);

/// Records a decision on Postern's consent page. An approval gives the client's later connections
/// their name, and decides whether they may write. Only `client`, `client_name`, `redirect_uri` and
/// `writes` of `asked` are used.
Status recordOutsideConsent(Transaction& writing, const Session& session, OutsideConnection asked,
                            bool approved, const Site& site, Time now);

/// Notes that the client's grant at Supabase is deleted, which ends its connections.
Status markWithdrawn(Transaction& writing, const std::string& account, const std::string& client,
                     Time now);

}  // namespace postern
