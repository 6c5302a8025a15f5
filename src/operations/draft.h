#pragma once

#include "config/compiler.h"
#include "operations/deployment.h"
#include "query/policy/publication.h"

namespace postern {

/// Reads the config and compiles it against the source as that is now.
Result<Draft> compileDraft(Deployment& deployment);

/// Returns the draft as it would be served, with no number.
inline Result<PublicationPtr> publicationOf(const Draft& draft) {
  return Publication::make(0, 0, draft.settings, draft.surface);
}

}  // namespace postern
