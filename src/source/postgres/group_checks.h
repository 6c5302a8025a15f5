#pragma once

#include "source/postgres/kept_plans.h"
#include "source/sql/sql_writer.h"

namespace postern {

/// What ends a group's transaction: the checks of its tables' safeguards and of kept plans. Both
/// read the catalog, which only a commit can change. So while commits are rare, a group that finds
/// there has been none in the whole server since they passed on its connection does without them.
class GroupChecks {
 public:
  enum class Verdict {
    Passed,
    Failed,
    RunAgain,  ///< Something was committed. Use no row, and run at once with new GroupChecks.
  };

  /// For one transaction, which locks `tables` before it reads them with `reading`.
  GroupChecks(PgConnection& connection, const Publication& publication, const SqlStatement& reading,
              const Strings& tables);

  /// The steps that come right after BEGIN, and those that come after the last query.
  void addOpening(std::vector<PgStatement>& steps) { plans_.addOpening(steps); }
  void addClosing(std::vector<PgStatement>& steps);

  Verdict judge(const PgResults& results);

 private:
  const SqlStatement& reading_;
  const Strings& tables_;
  KeptPlans plans_;
  PgConnection::Stillness& stillness_;
  const bool reads_catalog_;
  size_t witness_step_ = 0;
};

}  // namespace postern
