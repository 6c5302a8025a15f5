#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "db/postgres/connection.h"

namespace postern {

/// Limits the connections to one database, and hands them out in order of arrival. One holder gets
/// at most three quarters of them, so that its slow work leaves room for others. Thread-safe.
class PgPool : public std::enable_shared_from_this<PgPool> {
 public:
  /// The right to one connection. The connection is kept for the next lease if it is reusable.
  class Lease {
   public:
    Lease(std::shared_ptr<PgPool> pool, std::string holder);
    Lease(const Lease&) = delete;
    ~Lease();

    /// Null if the pool had no spare connection. The holder then opens one.
    std::unique_ptr<PgConnection> connection;

   private:
    const std::shared_ptr<PgPool> pool_;
    const std::string holder_;
  };
  using LeasePtr = std::unique_ptr<Lease>;

  explicit PgPool(size_t size) : size_(size) {}

  /// Both wait until a lease is free, which happens because holders have deadlines. `lease` is for
  /// reads, which can be repeated, so it does not check whether the server has closed the
  /// connection.
  Async<LeasePtr> lease(std::string holder);
  LeasePtr leaseBlocking(const std::string& holder);

  void resize(size_t size);

  /// Call it before the pool's owner is destroyed. A waiting coroutine and the pool hold each
  /// other, so neither would be freed.
  void dropWaiters();

  /// Closes the connections that have not been used since that time.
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

  bool admit(const std::string& holder);  // Call it with the lock held.
  bool tryAdmit(const std::string& holder);
  void await(Waiter waiter);
  std::unique_ptr<PgConnection> takeSpare();
  void release(const std::string& holder, std::unique_ptr<PgConnection> connection);

  std::mutex mutex_;
  size_t size_;
  size_t leased_ = 0;
  std::map<std::string, size_t> by_holder_;
  std::list<Waiter> waiters_;
  std::deque<Spare> spares_;  // The most recently used comes last.
};

}  // namespace postern
