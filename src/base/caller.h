#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/clock.h"

namespace postern {

constexpr std::string_view kDefaultTenant = "default";

struct Tenant {
  std::string id;
  std::string source;          ///< A source URL; empty for the config's own.
  bool shares_source = false;  ///< Another tenant, enabled or not, has rows in the same source.
  bool enabled = true;
};

/// A person, with all that row rules can know of them. An empty e-mail address is a missing one.
struct User {
  std::string id;
  std::string name;
  std::string tenant;
  std::string role;
  std::string email;
  std::map<std::string, std::string> data;
};

/// Who is asking. Only the credential decides this, never anything else in the request.
struct Caller {
  Tenant tenant;
  std::optional<User> user;  ///< Absent for API keys and client credentials.
  /// The user, key or client that limits count against and cursors are bound to.
  std::string subject;
  std::string auth;         ///< "oauth", "api-key", "page" or "cli".
  std::string client;       ///< The client's id, or the API key's public id.
  std::string client_name;  ///< The client's name as the consent page showed it.
  std::string host;         ///< The assistant product, such as "claude", if it is known.
  std::string scope;
  std::string audience;
  Time expires_at = Time::max();
  /// The user's claims as an outside issuer signed them, as a JSON object, or empty. The source's
  /// own policies may read them. The source sets role, tenant, sub and client_id itself.
  std::string claims;
  bool write_withheld = false;  ///< At consent, the person refused the write scope.

  /// Returns the id of the calling assistant. A call from a page or a terminal counts as one too.
  std::string assistant() const { return client.empty() ? "postern-" + auth : client; }
};

}  // namespace postern
