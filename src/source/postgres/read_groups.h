#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/async.h"
#include "postgres/statement.h"
#include "source/sql/sql_writer.h"

namespace postern {

class PgPool;

/// Lets reads that arrive together share a round trip, and the checks of the catalog. Only those of
/// one tenant do, and only for one statement that was quick last time. Each has its own claims, and
/// all that it set is rolled back before the next. Thread-safe.
class ReadGroups {
 public:
  /// The statement's rows, if a group read them and all went well. Otherwise, whatever the reason,
  /// read alone: so no refusal is ever another caller's.
  Async<std::optional<PgResult>> read(const std::shared_ptr<PgPool>& pool, const Plan& plan,
                                      const SqlStatement& sql);

  /// Tells how long the statement took alone, on a connection that keeps plans.
  void noteAlone(const PgPool& pool, const SqlStatement& sql, Deadline started);

 private:
  struct Member;
  struct Group;
  using GroupPtr = std::shared_ptr<Group>;

  bool mayShare(size_t statement);
  void join(const std::shared_ptr<PgPool>& pool, Member member,
            const boost::asio::any_io_executor& loop);
  void close(const GroupPtr& group);
  Async<void> run(GroupPtr group);

  std::mutex mutex_;
  std::list<std::weak_ptr<Group>> open_;  // Their loops own them.
  // By a hash of pool and text: from when on a quick statement may be shared.
  std::unordered_map<size_t, Deadline> quick_;
};

}  // namespace postern
