#pragma once

#include <optional>
#include <string>
#include <vector>

#include "identity/accounts/admins.h"
#include "identity/accounts/switches.h"
#include "identity/oauth/site.h"

// Lists people and their connections for admins, whether an account is Postern's own or an outside
// issuer's. An empty `tenant` means every tenant.
namespace postern {

struct ListedUser {
  std::string account;
  User user;
  Json claims;                        ///< Null unless the account is an outside issuer's.
  std::optional<Time> invited_until;  ///< Set while their invitation is unused.
  std::optional<AdminReach> grant;    ///< Set for an admin by name.
  std::optional<SwitchRecord> suspension;

  bool isOutsider() const { return !claims.is_null(); }
  IncidentTarget target() const {
    return {TargetKind::User, account, user.name, user.tenant, user.id};
  }
  std::optional<AdminReach> reach(const Settings& settings) const;
};

/// Returns people ordered by tenant and name. Given an `account`, it returns only that person.
Result<std::vector<ListedUser>> listAllUsers(Transaction& reading, const Settings& settings,
                                             const std::string& tenant,
                                             const std::string& account = {});

/// Finds a person by name, or else by id or account. An outside issuer's person is preferred,
/// because while there is an issuer only they can sign in. Several matches are a Conflict.
Result<ListedUser> findListedUser(Transaction& reading, const Settings& settings,
                                  const std::string& name, const std::string& tenant);

struct ConnectionEntry {
  std::string id;
  std::string account;
  std::string tenant;
  std::string user;
  std::string user_name;
  std::string client;
  std::string client_name;
  std::string host;
  bool writes = false;
  Time created_at;

  IncidentTarget target() const { return {TargetKind::Connection, id, client, tenant, user}; }
};

/// Returns the connections that are valid for the live surface, newest first.
Result<std::vector<ConnectionEntry>> listActiveConnections(Transaction& reading, const Site& site,
                                                           const std::string& tenant, Time now);

}  // namespace postern
