#pragma once

#include "base/findings.h"
#include "sources/source.h"

// Compares the grants, policies and migration of a PostgreSQL source with a publication.
namespace postern {

/// Fails if the source's migration does not fit the publication, and adds the warnings of
/// "publish".
Status checkBeforePublish(Editor& editor, const Publication& publication, Findings& warnings);

/// Adds the findings of "doctor". Fails if "publish" would refuse the source.
Status checkMigrationOfSource(Editor& editor, const Publication& live, Findings& findings);

}  // namespace postern
