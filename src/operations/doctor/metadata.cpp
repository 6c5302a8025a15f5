#include "operations/doctor/metadata.h"

#include "base/text.h"
#include "http/url.h"

namespace postern {

void checkServerMetadata(const Json& metadata, Findings& findings) {
  for (const char* endpoint : {"authorization_endpoint", "token_endpoint"}) {
    if (parseUrl(textMember(metadata, endpoint)).value_or(Url()).isProtected()) continue;
    findings.fault("oauth", fmt::format("The metadata has no {} on HTTPS.", endpoint),
                   "Set the authorization server's public URL.");
  }
  if (contains(member(metadata, "code_challenge_methods_supported"), "S256")) {
    findings.sound("pkce", "S256 is offered.");
  } else {
    findings.fault("pkce", "The metadata does not offer PKCE with S256, so MCP clients stop here.",
                   "Turn on PKCE at the authorization server, so that its "
                   "code_challenge_methods_supported lists S256.");
  }
  Strings ways;
  if (metadata.contains("registration_endpoint")) ways.emplace_back("dynamic registration");
  if (member(metadata, "client_id_metadata_document_supported") == true) {
    ways.emplace_back("client metadata documents");
  }
  if (!ways.empty()) {
    findings.sound("clients", fmt::format("They can use {}.", join(ways, " or ")));
  } else {
    findings.warning("clients",
                     "Neither dynamic registration nor client metadata documents are offered, so "
                     "only clients that were registered by hand can connect.",
                     "Turn on dynamic client registration at the authorization server.");
  }
}

}  // namespace postern
