#pragma once

#include "config/config_node.h"
#include "query/catalog/catalog.h"
#include "query/policy/surface.h"

// Reads one member of the config's "entities". `node` may be absent.
namespace postern {

/// Whether the entity has the field. If not, it records a mistake at `node`.
bool checkField(const ConfigNode& node, const Entity& entity, std::string_view name);

/// These add the owner's notes, key and relations to what the source says. Apply every entity's key
/// before any relations, and all relations before readExposure.
void applyNotesAndKey(const ConfigNode& node, Entity& entity);
void applyRelations(const ConfigNode& node, Entity& entity, const Catalog& catalog);

/// Works out each role's operations, fields and rules, even for a role that has no operation. The
/// slug is left empty.
Exposure readExposure(const ConfigNode& node, const Entity& entity, const Catalog& catalog,
                      const Strings& default_operations);

}  // namespace postern
