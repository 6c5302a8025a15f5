#pragma once

#include "base/findings.h"
#include "cli/commands.h"
#include "config/compiler.h"
#include "query/policy/publication.h"
#include "state/store.h"

// What the general commands do for a source in Airtable.
namespace postern {

/// init --source airtable:..., with or without --app.
Status initFromAirtable(const Options& options);

/// The config applied to its base as that is now or, with a warning, as it was last seen.
Result<Draft> compileAirtableDraft(const Config& config);

/// Refuses unless the tenant's base can be read and, given a publication, fits it.
Status checkTenantBase(const Path& folder, const Publication* publication, const Tenant& tenant);

/// For doctor: the base, this node's mirror, and the month's calls.
void checkAirtableSource(const Path& folder, const Publication& live, const Tenant& tenant,
                         Findings& findings);

/// Deletes this node's mirrors that are no longer wanted. A server does the same on its node.
Status dropUnwantedMirrors(const Path& folder);

}  // namespace postern
