#include "surface/auth_settings.h"

namespace postern {
namespace {

constexpr size_t kLargestRootsFile = 16 << 20;

}  // namespace

AuthSettings readAuthSettings(const ConfigNode& node, const Path& folder) {
  AuthSettings auth;
  node.allowKeys({"api_keys", "client_credentials", "advertise_iss", "refresh_reuse_seconds",
                  "trusted_document_hosts", "ca_file"});
  node["api_keys"].read(auth.api_keys);
  node["client_credentials"].read(auth.client_credentials);
  node["advertise_iss"].read(auth.advertise_iss);
  node["refresh_reuse_seconds"].read(auth.refresh_reuse_seconds, 0, 86'400);
  node["trusted_document_hosts"].read(auth.trusted_document_hosts);
  for (std::string& host : auth.trusted_document_hosts) host = lowerAscii(host);
  node["ca_file"].read(auth.ca_file);
  if (auth.ca_file.empty()) return auth;
  auth.ca_file = std::filesystem::absolute(folder / auth.ca_file).lexically_normal();
  if (const auto roots = readFile(auth.ca_file, kLargestRootsFile); !roots) {
    node["ca_file"].complain(roots.error().message);
  }
  return auth;
}

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the library's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AuthSettings, api_keys, client_credentials,
                                                advertise_iss, refresh_reuse_seconds,
                                                trusted_document_hosts, ca_file)
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

Json encodeAuthSettings(const AuthSettings& auth) { return auth; }
AuthSettings decodeAuthSettings(const Json& json) { return json.get<AuthSettings>(); }

}  // namespace postern
