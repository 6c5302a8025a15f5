#include "sources/sqlite/reading/idle_readers.h"

#include <algorithm>

#include "sources/sqlite/reading/reader.h"

namespace postern {
namespace {

constexpr size_t kMostIdleConnections = 48;

}  // namespace

IdleReaders::IdleReaders() = default;
IdleReaders::~IdleReaders() = default;

std::unique_ptr<SqliteReader> IdleReaders::take(const Path& file) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Idle& one) {
    return one.reader->file().native() == file.native();
  });
  if (found == idle_.end()) return nullptr;
  auto reader = std::move(found->reader);
  idle_.erase(found);
  return reader;
}

void IdleReaders::keep(std::unique_ptr<SqliteReader> reader) {
  std::list<Idle> closing;  // It is destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  if (!closer_.joinable())
    closer_ = std::jthread([this](const std::stop_token& stop) { closeWhenDue(stop); });
  idle_.push_front({std::move(reader), std::chrono::steady_clock::now() + kKeptFor});
  if (idle_.size() > kMostIdleConnections) closing.splice(closing.end(), idle_, --idle_.end());
  wake_.notify_one();
}

void IdleReaders::closeWhenDue(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !idle_.empty(); }) && !stop.stop_requested()) {
    const Deadline due = idle_.back().until;
    std::list<Idle> closing;
    if (due <= std::chrono::steady_clock::now())
      closing.splice(closing.end(), idle_, --idle_.end());
    lock.unlock();
    closing.clear();
    std::this_thread::sleep_until(due);
    lock.lock();
  }
}

}  // namespace postern
