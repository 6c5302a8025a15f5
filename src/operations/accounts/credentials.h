#pragma once

#include <string>

#include "identity/accounts/accounts.h"
#include "operations/actor.h"
#include "operations/deployment.h"

// Issues and removes API keys and pre-registered OAuth clients. Each belongs to a tenant, and to no
// person. One beyond the actor's reach is NotFound.
namespace postern {

/// Returns a new read-only API key. `name` is only a label.
Result<std::string> issueApiKey(Deployment& deployment, const Actor& actor,
                                const std::string& tenant, const std::string& name);

/// Removes the API key with that public id or that secret, and returns its id.
Result<std::string> withdrawApiKey(Deployment& deployment, const Actor& actor,
                                   const std::string& id_or_key);

/// Adds a confidential client. People can sign in through it only if it has `redirect_uris`.
Result<ClientSecret> issueClient(Deployment& deployment, const Actor& actor,
                                 const std::string& tenant, const std::string& name,
                                 const Strings& redirect_uris);

/// Removes a client, whether an owner added it or it registered itself, and ends its tokens.
Status withdrawClient(Deployment& deployment, const Actor& actor, const std::string& id);

}  // namespace postern
