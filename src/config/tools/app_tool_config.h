#pragma once

#include "config/compiler.h"

namespace postern {

void readHandlerSettings(const ConfigNode& node, HandlerSettings& handlers);
void readChatSettings(const ConfigNode& node, ChatSettings& chat);

/// Reads a handler: an address, or a name under `handlers.url`. It is empty if the node is absent.
std::string readHandler(const ConfigNode& node);

/// Adds "functions" and "agents" to a draft that has all its other tools.
void readAppTools(const ConfigNode& root, const Path& folder, Draft& draft);

}  // namespace postern
