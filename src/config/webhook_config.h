#pragma once

#include "config/config_node.h"

namespace postern {

/// Reads an address that must be HTTPS or on loopback. It may hold "{id}".
void readProtectedUrl(const ConfigNode& node, std::string& url);

/// Reads {"url", "secret"}. The secret must name an environment variable, and is left unexpanded.
void readWebhook(const ConfigNode& node, std::string& url, std::string& secret);

}  // namespace postern
