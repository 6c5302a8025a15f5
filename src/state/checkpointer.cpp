#include "state/checkpointer.h"

#include <utility>

#include <sqlite3.h>

namespace postern {
namespace {

constexpr int kPagesBetweenCheckpoints = 2000;

}  // namespace

Checkpointer::Checkpointer(SqliteConnection& writer, std::mutex& writer_mutex)
    : writer_(writer), writer_mutex_(writer_mutex) {
  const auto on_commit = [](void* self, sqlite3* /*handle*/, const char* /*schema*/, int pages) {
    static_cast<Checkpointer*>(self)->noteCommit(pages);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_.handle(), on_commit, this);
}

Checkpointer::~Checkpointer() { sqlite3_wal_hook(writer_.handle(), nullptr, nullptr); }

void Checkpointer::noteCommit(int log_pages) {
  if (log_pages < pages_when_last_due_) pages_when_last_due_ = 0;  // The log has started again.
  if (log_pages < pages_when_last_due_ + kPagesBetweenCheckpoints) return;
  pages_when_last_due_ = log_pages;
  if (!thread_.joinable())
    thread_ = std::jthread([this](const std::stop_token& stop) { checkpointWhenDue(stop); });
  const std::lock_guard lock(mutex_);
  is_due_ = true;
  wake_.notify_one();
}

// A checkpoint that fails loses nothing: the log grows, and another comes due.
void Checkpointer::checkpointWhenDue(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return std::exchange(is_due_, false); })) {
    lock.unlock();
    {
      const std::lock_guard writer_lock(writer_mutex_);
      (void)writer_.checkpoint();
    }
    lock.lock();
  }
}

}  // namespace postern
