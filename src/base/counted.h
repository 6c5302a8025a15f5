#pragma once

#include <atomic>
#include <cstdint>

namespace postern {

/// Adds one to a count for as long as it lives.
class Counted {
 public:
  explicit Counted(std::atomic<int64_t>& count) : count_(count) { ++count_; }
  Counted(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  std::atomic<int64_t>& count_;
};

}  // namespace postern
