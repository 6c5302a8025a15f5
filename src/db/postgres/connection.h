#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/async.h"
#include "base/clock.h"
#include "db/postgres/statement.h"

struct pg_conn;

namespace postern {

using PgResults = std::vector<PgResult>;

/// A connection for one user at a time. It sends statements together, so that any number take one
/// round trip, and it leaves no prepared statement on the server.
class PgConnection {
 public:
  /// Blocks, for a few seconds at most. Expands ${NAME}.
  static Result<std::unique_ptr<PgConnection>> open(const std::string& url);
  explicit PgConnection(pg_conn* handle) : handle_(handle) {}
  PgConnection(const PgConnection&) = delete;
  ~PgConnection();

  /// Statements that go with every transaction from now on, in the round trips that it takes
  /// anyway. Their results are not returned. A transaction's BEGIN must come first in its run, and
  /// its COMMIT or ROLLBACK last.
  struct Bracket {
    std::vector<PgStatement> before;
    /// If these do not all run, or the last gives a row, the connection is not reusable. The
    /// transaction's outcome stands all the same.
    std::vector<PgStatement> after;
  };
  void setBracket(Bracket bracket) { bracket_ = std::move(bracket); }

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

  /// Whether it is idle and may serve another user.
  bool isReusable() const { return isIdle() && !is_retired_; }

  /// The name under which the server lists it.
  std::string applicationName() const;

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
  bool is_retired_ = false;
  Bracket bracket_;
};

/// When to give up on a statement of set-up or upkeep.
Deadline secondsFromNow(int seconds);

}  // namespace postern
