#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>

#include "base/async.h"
#include "base/clock.h"
#include "postgres/statement.h"

struct pg_conn;

namespace postern {

using PgResults = std::vector<PgResult>;

/// A connection for one user at a time. It sends statements together, so that any number take one
/// round trip, and it leaves nothing on the server between transactions unless it names statements.
class PgConnection {
 public:
  /// Blocks, for a few seconds at most. Expands ${NAME}.
  static Result<std::unique_ptr<PgConnection>> open(const std::string& url);
  explicit PgConnection(pg_conn* handle) : handle_(handle) {}
  PgConnection(const PgConnection&) = delete;
  ~PgConnection();

  /// Has the server keep statements and their plans. Only for a connection that no pooler shares.
  void nameStatements(bool names) {
    names_statements_ = names;
    names_.clear();
  }
  bool namesStatements() const { return names_statements_; }

  /// How the server stood when some checks last passed, and how often it has been found so since.
  struct Stillness {
    Strings witness;
    Deadline since;
    int repeats = 0;
  };

  /// A user's word that the server's plans on this connection are sound. Any run takes it back.
  struct TrustedPlans {
    Strings roles;  ///< As they stood when the plans were made.
    Deadline until;
    std::map<std::pair<int64_t, Strings>, Stillness> stillness;  ///< By publication and tables.
  };
  std::optional<TrustedPlans> trusted_plans;

  /// A result for each statement, or the first error, after which none ran. Past the deadline it
  /// gives Timeout and the connection is lost.
  Result<PgResults> run(std::span<const PgStatement> statements, Deadline deadline);
  Async<Result<PgResults>> runAsync(std::span<const PgStatement> statements, Deadline deadline);

  /// From now on appends the details of the server's notices, which are otherwise dropped.
  void collectNotices(std::string& details);

  /// Of the latest run; empty if the server refused nothing.
  const PgFault& fault() const { return fault_; }

  /// Whether it is sound, outside a transaction and with nothing under way.
  bool isIdle() const;

  /// Whether it is sound and needs a ROLLBACK or COMMIT to become idle.
  bool inTransaction() const;

  /// Whether the server has closed it while it was idle, as far as can be seen without asking.
  bool wasClosed() const;

  /// Whether it reaches a process of the server's that is its own, and not a pooler. Blocks.
  Result<bool> isDirect(Deadline deadline);

 private:
  class Exchange;

  pg_conn* const handle_;
  PgFault fault_;
  bool is_lost_ = false;
  bool names_statements_ = false;
  std::unordered_map<std::string, std::string> names_;  // By text and parameter types.
};

/// When to give up on a statement of set-up or upkeep.
Deadline secondsFromNow(int seconds);

}  // namespace postern
