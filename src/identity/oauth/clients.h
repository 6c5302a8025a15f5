#pragma once

#include <string>

#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

namespace postern {

/// Who vouches for a client's name.
enum class ClientKind {
  PreRegistered,  ///< The operator.
  Document,       ///< The host in its id, which serves its metadata document.
  SelfDeclared,   ///< Nobody: it registered itself.
};

struct Client {
  std::string id;
  ClientKind kind = ClientKind::SelfDeclared;
  std::string name;
  Strings redirect_uris;
  std::string tenant;       ///< Only for a pre-registered client.
  bool is_public = false;   ///< It may name itself without proof.
  std::string secret_hash;  ///< Empty if it has no secret.
  Json jwks;                ///< Its keys for private_key_jwt, or else their address.
  std::string jwks_uri;
  bool connected = false;  ///< Someone has a grant for it.
};

std::string newClientId();

/// The ways in which a client can authenticate at the token endpoint.
const Strings& clientAuthMethods();

/// Checks what a client says of itself (RFC 7591 section 2), and keeps the part that is used.
Result<Json> acceptClientMetadata(const Json& offered);

/// The client of that id, from the store or from its document. Otherwise kInvalidClient.
Result<Client> findClient(AuthContext& context, const std::string& id, const Site& site);

/// Dynamic registration (RFC 7591).
Result<Response> registerClient(AuthContext& context, const Request& request);

/// Keeps a client that a person has approved from expiring. Fails if it is gone already.
Status keepClient(Transaction& writing, const std::string& id, Time now);

}  // namespace postern
