#pragma once

#include <thread>

#include "identity/oauth/authority.h"

namespace postern {

/// Deletes what has expired from the store, at the start and every few minutes, while it lives.
class Upkeep {
 public:
  Upkeep(Store& store, const Clock& clock, Authority& authority);

 private:
  std::jthread thread_;
};

}  // namespace postern
