#pragma once

#include "cli/commands.h"
#include "config/compiler.h"
#include "identity/accounts/incidents.h"
#include "operations/publish/draft.h"
#include "sources/sources.h"

// What commands do inside a source, apart from any caller.
namespace postern {

/// Refuses unless the tenant's PostgreSQL source fits the publication, and makes the books there if
/// it needs them. SQLite gets them at the first write.
Status fitSource(const Path& folder, const Publication& publication, const Tenant& tenant);

/// The same, after giving it the tables of the config's Base44 folder, if that has one.
Status prepareSource(const Path& folder, const Publication& publication, const Tenant& tenant);

/// Has the migration, if the tenant's source has one, refuse the tokens that this person's
/// assistants still hold. A source that cannot be told gets a warning.
void disconnectInSource(const Options& options, const User& user);

/// Tells the databases that enforce the surface which outside tokens have ended.
Status tellSourcesOrWarn(const Path& folder, Store& store, const Revoked& revoked);

}  // namespace postern
