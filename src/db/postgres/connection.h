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

/// Statements that are to be sent together. `add` returns the place of a statement's result in the
/// PgResults, so that the caller can keep it under a name.
struct PgPipeline {
  size_t add(PgStatement statement) {
    statements.push_back(std::move(statement));
    return statements.size() - 1;
  }

  std::vector<PgStatement> statements;
};

/// A connection for one user at a time. It sends statements together, so that any number take one
/// round trip, and it leaves no prepared statement on the server.
class PgConnection {
 public:
  /// Connects, after expanding ${NAME} in the URL. Blocks for a few seconds at most.
  static Result<std::unique_ptr<PgConnection>> open(const std::string& url);
  explicit PgConnection(pg_conn* handle) : handle_(handle) {}
  PgConnection(const PgConnection&) = delete;
  ~PgConnection();

  /// Statements that are sent before and after every transaction, in the round trips that it takes
  /// anyway. Their results are not returned. For this to work, BEGIN must be the first statement of
  /// its `run`, and COMMIT or ROLLBACK the last of its own.
  struct Bracket {
    std::vector<PgStatement> before;
    /// If one of these fails, or the last returns a row, the connection is not reused. That does
    /// not change the transaction's outcome.
    std::vector<PgStatement> after;
  };
  void setBracket(Bracket bracket) { bracket_ = std::move(bracket); }

  /// Returns a result for each statement, or else the first error, after which no statement ran.
  /// Past the deadline it fails as Timeout, and the connection is lost.
  Result<PgResults> run(std::span<const PgStatement> statements, Deadline deadline);
  Async<Result<PgResults>> runAsync(std::span<const PgStatement> statements, Deadline deadline);

  /// Runs one statement, and returns its rows as PgResult::texts does.
  Result<std::vector<Strings>> query(const PgStatement& statement, Deadline deadline);

  /// From now on, appends the details of the server's notices to `details` instead of dropping
  /// them.
  void collectNotices(std::string& details);

  /// Returns the server's own error from the latest run. It is empty if the server refused nothing.
  const PgFault& fault() const { return fault_; }

  /// Returns whether the connection works, is outside a transaction and has nothing under way.
  bool isIdle() const;

  /// Returns whether the connection is idle and may serve another user.
  bool isReusable() const { return isIdle() && !is_retired_; }

  /// Returns the name under which the server lists the connection.
  std::string applicationName() const;

  /// Returns whether the connection works, and needs a ROLLBACK or COMMIT to become idle.
  bool inTransaction() const;

  /// Returns whether the server has closed the idle connection, as far as its socket shows.
  bool wasClosed() const;

  /// Returns whether the connection goes straight to the server, and not to a pooler. Blocks.
  Result<bool> isDirect(Deadline deadline);

 private:
  class Exchange;

  pg_conn* const handle_;
  PgFault fault_;
  bool is_lost_ = false;
  bool is_retired_ = false;
  Bracket bracket_;
};

/// Returns a deadline for a statement that is not part of a call.
Deadline secondsFromNow(int seconds);

}  // namespace postern
