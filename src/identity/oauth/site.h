#pragma once

#include <string>

#include "identity/accounts/role_names.h"
#include "query/policy/settings.h"

namespace postern {

/// The facts that authorization needs about the live publication and the address of a request.
struct Site {
  std::string origin;     ///< The issuer, such as "https://shop.example".
  Strings other_origins;  ///< Other loopback spellings of the same server.
  Settings settings;
  int64_t surface = 0;  ///< The live publication's number.
  int64_t epoch = 0;    ///< Changes with the surface. Grants, codes and consents are bound to it.
  std::string scope_prefix = "data";
  bool writable = false;  ///< Whether a write scope exists.
  RoleNames roles;

  std::string audience() const { return origin + settings.mcp_path; }
  std::string readScope() const { return scope_prefix + ":read"; }
  std::string writeScope() const { return scope_prefix + ":write"; }
  bool hasWriteScope(std::string_view scope) const {
    return contains(split(scope, ' '), writeScope());
  }
  std::string allScopes() const {
    return writable ? readScope() + " " + writeScope() : readScope();
  }

  const IdentityProvider& provider() const { return settings.auth.provider; }
  /// Returns the scopes that clients are told to ask for.
  std::string advertisedScopes() const {
    return provider().scopes.empty() ? allScopes() : join(provider().scopes, " ");
  }
};

}  // namespace postern
