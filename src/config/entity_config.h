#pragma once

#include "config/config_node.h"
#include "query/catalog/catalog.h"
#include "query/policy/surface.h"

// Reads one member of the config's "entities". `node` may be absent.
namespace postern {

/// Lays the owner's notes, key and relations over what the source says. Do keys for every entity
/// before any relations, and relations before any exposure.
void applyNotesAndKey(const ConfigNode& node, Entity& entity);
void applyRelations(const ConfigNode& node, Entity& entity, const Catalog& catalog);

/// Settles each role's operations, fields and rules, also where it has no operation. The slug is
/// left empty.
Exposure readExposure(const ConfigNode& node, const Entity& entity, const Catalog& catalog,
                      const Strings& default_operations);

}  // namespace postern
