#pragma once

#include "surface/compiler.h"
#include "surface/publication.h"

namespace postern {

/// One difference. `before` is empty for an addition, and `after` for a removal.
struct Change {
  std::string entity;  ///< Empty for tools and settings.
  std::string subject;
  std::string before;
  std::string after;
};

/// What publishing `draft` would change. `live` is null before the first publish.
std::vector<Change> diffSurface(const Publication* live, const Draft& draft);

}  // namespace postern
