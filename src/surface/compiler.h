#pragma once

#include "surface/config.h"
#include "surface/surface.h"

namespace postern {

/// What a publish would make live.
struct Draft {
  Settings settings;
  Surface surface;
  Strings undecided;  ///< Entities that only a default exposes.
  Strings warnings;
  Strings undecided_agents;  ///< Those that only a Base44 folder's opt-out exposes.
  Strings excluded_agents;
};

/// The warning for an entity that no default opens.
std::string closedUntilDecided(const Entity& entity);

/// Applies the config to what the source holds now, and freezes the outcome.
Result<Draft> compileSurface(const Config& config, Catalog&& source);

}  // namespace postern
