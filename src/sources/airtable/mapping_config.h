#pragma once

#include "config/config.h"
#include "sources/airtable/mirror_draft.h"

namespace postern {

/// Returns the tables that the config's "airtable"."schema" creates, with the relations that its
/// entities declare.
Result<MirrorBlueprint> blueprintOf(const Config& config);

/// Returns the entity whose key the field holds, or nothing.
std::string linkTargetOf(const Catalog& catalog, const Entity& entity, const std::string& field);

/// Reads the "confirmed" and "tables" of `node`. The layout is not bound.
Layout readMapping(const ConfigNode& node, const MirrorBlueprint& blueprint);

}  // namespace postern
