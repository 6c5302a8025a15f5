#pragma once

#include <string>
#include <vector>

#include "audit/record.h"
#include "base/text.h"
#include "state/store.h"

// Turning things off and on, revoking tokens and rotating keys. Each change takes a writing
// transaction, adds its own record to the trail, and holds from the next request after it commits.
namespace postern {

/// Who makes a change, and why.
struct AdminAct {
  std::string by;  ///< "cli:LOGIN" in a terminal; "TENANT/ID" or "link:LOGIN" at /admin.
  std::string reason;
  Time now;
  std::string auth = "cli";
  bool by_tenant_admin = false;
  std::string own_cookie;  ///< The sign-in from which it is made, which a revocation spares.

  /// Adds the record to the trail as this act's. Refuses a reason that is not one short line.
  Status audit(Transaction& writing, AuditRecord record) const;
};

struct IncidentTarget {
  std::string kind;  ///< "everything", "tool", "client", "user", "tenant" or "connection".
  std::string id;    ///< A tool's name, a client's id or host, an account, or another id.
  std::string name;  ///< The same for people to read.
  std::string tenant;
  std::string user;

  static IncidentTarget everything() { return {"everything", "", "everything"}; }
  static IncidentTarget ofTenant(const std::string& id) { return {"tenant", id, id, id}; }
  /// Refuses a name that is not among `tools`.
  static Result<IncidentTarget> ofTool(const std::string& name, const Strings& tools);
  /// A client's or API key's id, or a host such as "claude". Refuses what nothing here goes by,
  /// since a mistyped one would stop nobody.
  static Result<IncidentTarget> ofClient(Transaction& reading, const std::string& id_or_host);

  /// Such as "tool query_invoice".
  std::string words() const { return kind == "everything" ? name : kind + " " + name; }
};

/// Something that is off.
struct SwitchRecord {
  IncidentTarget target;
  Time since;
  std::string reason;
  std::string by;
  bool by_tenant_admin = false;
};

/// Oldest first.
Result<std::vector<SwitchRecord>> listSwitches(Transaction& reading);

/// Tokens are refused while it is off, and not ended. A person's or tenant's page sessions end.
Status turnOff(Transaction& writing, const IncidentTarget& target, const AdminAct& act);
/// Says whether it was off.
Result<bool> turnOn(Transaction& writing, const IncidentTarget& target, const AdminAct& act);

/// The hosts, such as "claude", by which that client has been or can be known.
Result<Strings> hostsOfClient(Transaction& reading, const std::string& client);

struct Revoked {
  struct Outsider {
    std::string tenant;
    std::string user;
    std::string client;
  };

  int64_t connections = 0;
  /// Those whose tokens are an outside issuer's, and may also be good at the database's own API.
  std::vector<Outsider> outsiders;
};

/// Ends for good the target's codes, tokens and page sessions, whoever issued them. Access keys,
/// API keys and client secrets stay. It takes any target but a tool.
Result<Revoked> revokeTokens(Transaction& writing, const IncidentTarget& target,
                             const AdminAct& act);

/// Replaces every key that Postern signs with. What the old ones signed is refused from then on.
Status rotateSigningKeys(Transaction& writing, const AdminAct& act);

}  // namespace postern
