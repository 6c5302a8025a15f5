#pragma once

#include "base/files.h"
#include "surface/config_node.h"

namespace postern {

/// The config's "auth": who may sign in, and how.
struct AuthSettings {
  bool api_keys = true;
  bool client_credentials = true;
  bool advertise_iss = true;
  int64_t refresh_reuse_seconds = 600;
  /// "host" or "host:port" of client documents that may be fetched although they are private.
  Strings trusted_document_hosts;
  std::string ca_file;  ///< If set, the roots that vouch for those hosts. An absolute path.
};

AuthSettings readAuthSettings(const ConfigNode& node, const Path& folder);

/// The stored form.
Json encodeAuthSettings(const AuthSettings& auth);
AuthSettings decodeAuthSettings(const Json& json);  ///< Throws as the JSON library does.

}  // namespace postern
