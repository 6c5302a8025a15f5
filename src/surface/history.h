#pragma once

#include "state/store.h"
#include "surface/compiler.h"
#include "surface/publication.h"

// The numbered publications in the store.
namespace postern {

/// The live publication, or null before the first publish. Gives back `known` if it is still live.
Result<PublicationPtr> livePublication(Transaction& reading, const PublicationPtr& known = nullptr);

/// As livePublication, but refuses before the first publish.
Result<PublicationPtr> requirePublication(Store& store, const PublicationPtr& known = nullptr);

/// Whether the same people get in. If not, a publish ends every token and page session.
bool hasSameSignIn(const Settings& before, const Settings& after);

/// Makes the draft live and records that in the trail. A draft that changes nothing keeps the
/// number, and one that changes only settings keeps the epoch.
Result<PublicationPtr> publishDraft(Transaction& writing, const Draft& draft, Time now);

}  // namespace postern
