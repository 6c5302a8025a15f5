#pragma once

#include <optional>
#include <string>

#include "audit/record.h"
#include "identity/accounts/admins.h"
#include "identity/accounts/incidents.h"
#include "state/store.h"

namespace postern {

/// Who performs an operation, how far their rights reach, and why they act. Every operation that
/// changes something takes an Actor, checks its reach, and names it in the audit trail.
struct Actor {
  enum class Kind {
    Terminal,  ///< Whoever runs a command. A shell on the server reaches every tenant.
    Link,      ///< Whoever opened a one-time link to /admin.
    Person,    ///< Someone who signed in to the pages with their own account.
  };

  /// Returns the actor of a command. `by` is the name given with --by, or empty for the login.
  static Result<Actor> atTerminal(std::string_view by, std::string_view reason, Time now);

  Kind kind = Kind::Terminal;
  std::string by;  ///< The name in the trail: "cli:NAME", "link:NAME" or "TENANT/ID".
  std::string reason;
  Time now;
  AdminReach reach;
  /// The system login that ran the command or printed the link, whatever --by says.
  std::string login;
  std::optional<User> user;  ///< Set for a Person.
  std::string account;       ///< Set for a Person.
  std::string cookie;        ///< The browser's sign-in, which the actor's own revocations spare.

  /// Refuses the admin of a single tenant.
  Status requireAllTenants() const;

  /// Appends `record` to the trail with this actor's name, reason and time. It refuses a reason
  /// that is not one short line, which undoes the change in the same transaction.
  Status audit(Transaction& writing, AuditRecord record) const;

  /// Goes when the last function that takes an AdminAct has moved to the operations.
  operator AdminAct() const {
    return {by, reason, now, kind == Kind::Terminal ? "cli" : "page", !reach.isWhole(), cookie};
  }
};

}  // namespace postern
