#pragma once

#include "config/compiler.h"
#include "config/config_node.h"
#include "query/policy/surface.h"

namespace postern {

constexpr size_t kLongestToolName = 48;
constexpr int64_t kMostResultRows = 500;

/// Reads the config's "tools" and "corpora" into a surface that has its entities. SQL files are
/// found from `folder`. What only a database can check is left to the source's driver.
void readNamedTools(const ConfigNode& root, const Path& folder, Surface& surface);

/// Reads the "roles" of a tool, function or agent. An empty result means everyone.
Strings readToolRoles(const ConfigNode& node);

/// Reads a named tool's "parameters", "results", "needs" and "wants".
void readSignature(const ConfigNode& node, const ConfigNode& definitions, const Surface& surface,
                   NamedTool& tool);

/// Whether the entity is exposed and has the fields. If not, it records a mistake at `node`.
bool checkReadable(const ConfigNode& node, const DataRequirement& need, const Surface& surface);

/// Whether the name has only ASCII letters, digits and "_", and no digit first.
bool isPlainName(std::string_view name);

void readHandlerSettings(const ConfigNode& node, HandlerSettings& handlers);
void readChatSettings(const ConfigNode& node, ChatSettings& chat);

/// Reads a handler: an address, or a name under `handlers.url`. It is empty if the node is absent.
std::string readHandler(const ConfigNode& node);

/// Adds "functions" and "agents" to a draft that has all its other tools.
void readAppTools(const ConfigNode& root, const Path& folder, Draft& draft);

}  // namespace postern
