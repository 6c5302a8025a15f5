#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "db/postgres/connection.h"

namespace postern {

/// A bounded number of places for connections to one database, given out in turn. One holder gets
/// only most of them, so that its slow work leaves room for others. Thread-safe.
class PgPool : public std::enable_shared_from_this<PgPool> {
 public:
  /// A place in the pool. Its connection is kept for the next lease only if it is reusable.
  class Lease {
   public:
    Lease(std::shared_ptr<PgPool> pool, std::string holder);
    Lease(const Lease&) = delete;
    ~Lease();

    /// Null if none was at hand: open one.
    std::unique_ptr<PgConnection> connection;

   private:
    const std::shared_ptr<PgPool> pool_;
    const std::string holder_;
  };
  using LeasePtr = std::unique_ptr<Lease>;

  explicit PgPool(size_t size) : size_(size) {}

  /// Each waits for its turn. Holders have deadlines, so that comes. The first is for reads, which
  /// can be repeated, so it does not look whether the server has closed the connection.
  Async<LeasePtr> lease(std::string holder);
  LeasePtr leaseBlocking(const std::string& holder);

  void resize(size_t size);

  /// For its owner's end. Coroutines that still wait hold the pool, and neither would be freed.
  void dropWaiters();

  /// Closes the connections that have not been used since then.
  void closeIdle(Deadline since);

 private:
  struct Waiter {
    std::string holder;
    std::function<void()> wake;
  };
  struct Spare {
    std::unique_ptr<PgConnection> connection;
    Deadline since;
  };

  bool admit(const std::string& holder);  // Needs the lock.
  bool tryAdmit(const std::string& holder);
  void await(Waiter waiter);
  std::unique_ptr<PgConnection> takeSpare();
  void release(const std::string& holder, std::unique_ptr<PgConnection> connection);

  std::mutex mutex_;
  size_t size_;
  size_t leased_ = 0;
  std::map<std::string, size_t> by_holder_;
  std::list<Waiter> waiters_;
  std::deque<Spare> spares_;  // The latest used comes last.
};

}  // namespace postern
