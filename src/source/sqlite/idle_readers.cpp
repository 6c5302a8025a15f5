#include "source/sqlite/idle_readers.h"

#include <set>

#include "base/periodic.h"
#include "source/sqlite/reader.h"

namespace postern {
namespace {

constexpr size_t kMostIdleConnections = 48;
constexpr std::chrono::seconds kTrimInterval{3};

}  // namespace

IdleReaders::IdleReaders() : timer_(runPeriodically(kTrimInterval, [this] { trim(); })) {}

IdleReaders::~IdleReaders() = default;

std::unique_ptr<SqliteReader> IdleReaders::take(const Path& file,
                                                std::chrono::milliseconds leeway) {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Idle& one) {
      return one.reader->file().native() == file.native();
    });
    if (found == idle_.end()) return nullptr;
    auto reader = std::move(found->reader);
    idle_.erase(found);
    lock.unlock();
    if (reader->isReusable(leeway)) return reader;
  }
}

void IdleReaders::keep(std::unique_ptr<SqliteReader> reader) {
  std::list<Idle> closing;  // Once the lock is released.
  const std::lock_guard lock(mutex_);
  idle_.push_front({std::move(reader)});
  if (idle_.size() > kMostIdleConnections) closing.splice(closing.end(), idle_, --idle_.end());
}

void IdleReaders::closeReplaced() {
  const std::lock_guard lock(mutex_);
  idle_.remove_if([](const Idle& one) { return !one.reader->isReusable(); });
}

void IdleReaders::trim() {
  std::list<Idle> closing;
  std::set<std::string_view> files;
  const std::lock_guard lock(mutex_);
  for (auto next = idle_.begin(); next != idle_.end();) {
    const auto one = next++;
    const bool is_spare = !files.insert(one->reader->file().native()).second;
    if (std::exchange(one->is_recent, false)) continue;
    is_spare ? closing.splice(closing.end(), idle_, one) : one->reader->rest();
  }
}

}  // namespace postern
