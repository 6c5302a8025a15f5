#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/async.h"
#include "postgres/statement.h"
#include "source/sql/sql_writer.h"

namespace postern {

class PgPool;

/// Lets reads that arrive together share a round trip, and the checks of the catalog. Only those of
/// one tenant do, and only for one statement that was quick last time. Each has its own claims, and
/// all that it set is rolled back before the next. A group smaller than the last ones lingers a
/// moment for the rest, since groups that once fall apart stay so. Thread-safe.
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
  struct Crowd {
    std::vector<std::weak_ptr<Group>> groups;  // Open or under way. Their loops own them.
    size_t size = 0;                           // How many reads they held when the last closed.
  };

  bool mayShare(size_t statement);
  void join(const std::shared_ptr<PgPool>& pool, size_t statement, Member member,
            const boost::asio::any_io_executor& loop);
  void closeOrLinger(const GroupPtr& group);
  void close(const GroupPtr& group);
  Async<void> run(GroupPtr group);

  std::mutex mutex_;
  std::unordered_map<size_t, Crowd> crowds_;  // By a hash of pool, text, tenant and thread.
  // By a hash of pool and text: from when on a quick statement may be shared.
  std::unordered_map<size_t, Deadline> quick_;
};

}  // namespace postern
