#pragma once

#include "postgres/connection.h"

namespace postern {

/// Whether the plans of a connection may serve the next caller too. A plan can hold what was true
/// when it was made: the value of an IMMUTABLE function that reads the claims, whether the role met
/// a policy, or the time. So a read starts by discarding all plans, PL/pgSQL's own too, unless the
/// last transaction showed them sound; and it checks at its end that they still are.
class KeptPlans {
 public:
  /// Has a new connection name its statements, if plans could be kept on it. Blocks.
  static Status offer(PgConnection& connection, bool is_known_direct, Deadline deadline);

  /// For one transaction. Unless it sees others' commits, it neither uses plans nor leaves any.
  KeptPlans(PgConnection& connection, bool sees_commits);

  /// The steps that come right after BEGIN, and those that come after the last query.
  void addOpening(std::vector<PgStatement>& steps);
  void addClosing(std::vector<PgStatement>& steps);

  /// Whether the transaction makes all its own plans. Then one caller can rely on them anyway.
  bool areFresh() const { return is_fresh_; }

  /// Whether nothing that they depend on is unsafe or has changed. If so, and only if every other
  /// check has passed, call `keep`.
  bool areSound(const PgResults& results);
  void keep() { connection_.trusted_plans = std::move(trust_); }

  /// It lasts as the plans do. Use it only until `keep`.
  PgConnection::Stillness& stillnessOf(int64_t publication, const Strings& tables) {
    return trust_.stillness[{publication, tables}];
  }

 private:
  PgConnection& connection_;
  const bool can_keep_;
  bool is_fresh_ = true;
  PgConnection::TrustedPlans trust_;
  size_t opening_step_ = 0;
  size_t closing_step_ = 0;
};

}  // namespace postern
