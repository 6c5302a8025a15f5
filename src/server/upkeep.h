#pragma once

#include <thread>

#include "identity/oauth/authority.h"

namespace postern {

/// A thread that deletes what has expired from the state, at the start and every few minutes.
class Upkeep {
 public:
  Upkeep(Store& store, const Clock& clock, Authority& authority);

 private:
  std::jthread thread_;
};

}  // namespace postern
