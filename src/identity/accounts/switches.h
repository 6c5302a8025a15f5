#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/caller.h"
#include "base/text.h"
#include "state/store.h"

namespace postern {

// What an admin can turn off or revoke during an incident, and the list of what is off now. The
// functions that make those changes are in operations/incidents.

enum class TargetKind { Everything, Tool, Client, User, Tenant, Connection };

/// Returns the kind as it is stored, shown and typed, such as "tool".
std::string_view nameOf(TargetKind kind);
std::optional<TargetKind> targetKindNamed(std::string_view name);

/// One thing that can be turned off, or whose tokens can be revoked.
struct IncidentTarget {
  TargetKind kind = TargetKind::Everything;
  /// A tool's name, a client's id or host, a person's account, or a tenant's or connection's id.
  std::string id;
  std::string name;    ///< What people call it. A connection goes by its client.
  std::string tenant;  ///< Set for a tenant, a person and a connection.
  std::string user;    ///< The user's id, for a person and a connection.

  static IncidentTarget everything() { return {TargetKind::Everything, "", "everything"}; }
  static IncidentTarget ofTenant(const std::string& id) { return {TargetKind::Tenant, id, id, id}; }

  /// Finds a client or an API key by its id, or a host such as "claude". An unknown name is
  /// refused, because turning off a mistyped one would stop nobody.
  static Result<IncidentTarget> ofClient(Transaction& reading, const std::string& id_or_host);

  /// Returns words for a sentence, such as "tool query_invoice".
  std::string words() const;
};

/// A target that is turned off, with who did that, when and why.
struct SwitchRecord {
  IncidentTarget target;
  Time since;
  std::string reason;
  std::string by;
  bool by_tenant_admin = false;
};

/// Returns everything that is off, oldest first.
Result<std::vector<SwitchRecord>> listSwitches(Transaction& reading);

/// Returns the hosts, such as "claude", by which a client has been or could be known.
Result<Strings> hostsOfClient(Transaction& reading, const std::string& client);

/// The tools, clients and users that an admin has turned off. Every refusal is Disabled. Tenants
/// are not listed here, because the credentials of a disabled tenant do not verify. Immutable.
class Switches {
 public:
  static Result<Switches> read(Transaction& reading);

  /// Refuses a person who acts for themselves if they, or the client that they use, are off.
  Status checkPerson(const Caller& caller) const;

  /// Refuses an assistant as checkPerson does, and also if everything or `tool` is off.
  Status checkAssistant(const Caller& caller, std::string_view tool = {}) const;

 private:
  bool everything_ = false;
  std::set<std::string, std::less<>> tools_;
  std::set<std::string, std::less<>> clients_;  // Holds both client ids and hosts.
  std::set<std::string, std::less<>> accounts_;
};

/// Reads the switches in this transaction, and refuses an assistant that is off.
Status checkSwitches(Transaction& reading, const Caller& caller);

}  // namespace postern
