#pragma once

#include "config/checks/inventory.h"
#include "config/config.h"
#include "query/policy/surface.h"

namespace postern {

/// What a publish would make live.
struct Draft {
  Settings settings;
  Surface surface;
  Inventory inventory;
  Strings warnings;
};

/// Returns the warning for an entity that no default opens.
std::string closedUntilDecided(const Entity& entity);

/// Applies the config to what the source holds now, and freezes the outcome.
Result<Draft> compileSurface(const Config& config, Catalog&& source);

/// Returns the part of `source` that the surface shows, or that its keys and rules need. Since
/// nothing else is published, other changes to the schema end no tokens.
Catalog pruneCatalog(const Catalog& source, const Surface& surface);

}  // namespace postern
