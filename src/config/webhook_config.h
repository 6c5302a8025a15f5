#pragma once

#include "config/config_node.h"

namespace postern {

/// An address that is HTTPS or on loopback. It may hold "{id}".
void readProtectedUrl(const ConfigNode& node, std::string& url);

/// {"url", "secret"}, whose secret must name an environment variable, and is left unexpanded.
void readWebhook(const ConfigNode& node, std::string& url, std::string& secret);

}  // namespace postern
