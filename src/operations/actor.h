#pragma once

#include <optional>
#include <string>

#include "audit/record.h"
#include "identity/accounts/admins.h"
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
  static Result<Actor> atTerminal(std::string_view by, std::string_view reason, const Clock& clock);

  /// Returns a signed-in person, who is an admin of `reach`, as an actor.
  static Actor ofPerson(const Caller& person, AdminReach reach, const Clock& clock);

  Kind kind = Kind::Terminal;
  std::string by;  ///< The name in the trail: "cli:NAME", "link:NAME" or "TENANT/ID".
  std::string reason;
  const Clock* clock = &systemClock();
  AdminReach reach;
  /// The system login that ran the command or printed the link, whatever --by says.
  std::string login;
  std::optional<User> user;  ///< Set for a Person.
  std::string account;       ///< Set for a Person.
  std::string cookie;        ///< The browser's sign-in, which the actor's own revocations spare.

  /// Reads the clock. Call it inside the transaction that uses the time, since an operation may
  /// wait for a lock, and a revocation must cover the tokens that were issued meanwhile.
  Time now() const { return clock->now(); }

  bool isAtTerminal() const { return kind == Kind::Terminal; }

  /// Returns the name that was given with --by. It is empty if `by` only repeats the login.
  std::string givenName() const;

  /// Refuses the admin of a single tenant.
  Status requireAllTenants() const;

  /// Refuses the admin of another tenant.
  Status requireTenant(std::string_view tenant) const;

  /// Refuses an admin on the pages, for what needs the rights of a shell on the server.
  Status requireTerminal() const;

  /// Appends `record` to the trail with this actor's name, reason and time. It refuses a reason
  /// that is not one short line, which undoes the change in the same transaction.
  Status audit(Transaction& writing, AuditRecord record) const;
};

}  // namespace postern
