#pragma once

#include <string>

#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"

namespace postern {

/// How a client became known, and so who vouches for its name.
enum class ClientKind {
  PreRegistered,  ///< The owner added it.
  Document,       ///< Its id is the URL of a metadata document, so that host vouches.
  SelfDeclared,   ///< It registered itself, and nobody vouches.
};

struct Client {
  std::string id;
  ClientKind kind = ClientKind::SelfDeclared;
  std::string name;
  Strings redirect_uris;
  std::string tenant;       ///< Set only for a pre-registered client.
  bool is_public = false;   ///< It needs no secret or assertion.
  std::string secret_hash;  ///< Empty if it has no secret.
  Json jwks;                ///< Its keys for private_key_jwt, unless they are at `jwks_uri`.
  std::string jwks_uri;
  bool connected = false;  ///< Someone has a grant for it.
};

std::string newClientId();

/// Returns the methods by which a client can authenticate at the token endpoint.
const Strings& clientAuthMethods();

/// Checks a client's metadata (RFC 7591 section 2), and returns the part that Postern uses.
Result<Json> acceptClientMetadata(const Json& offered);

/// Finds a client in the state or through its metadata document, or fails as kInvalidClient.
Result<Client> findClient(AuthContext& context, const std::string& id, const Site& site);

/// Answers a request for dynamic registration (RFC 7591).
Result<Response> registerClient(AuthContext& context, const Request& request);

/// Extends the life of a client that a person has approved. It fails if the client has expired.
Status keepClient(Transaction& writing, const std::string& id, Time now);

}  // namespace postern
