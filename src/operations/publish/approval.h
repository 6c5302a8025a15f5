#pragma once

#include "config/history.h"
#include "operations/actor.h"

// In whose name something is published, and whether governed mode allows it.
namespace postern {

/// The person whom --as and --tenant name. With an empty name, the actor is the author.
struct Author {
  std::string name;
  std::string tenant;
};

/// Returns the author's name as the history shows it, with the actor's reason.
Result<Attribution> attributionOf(Transaction& reading, const Actor& actor, const Author& author);

/// Refuses, with NotAllowed, a draft that may not go live now. Otherwise it returns the attribution
/// of the draft's approved change request, or `requested` if it has none. The live surface decides
/// whether an approval is needed, so a draft cannot exempt itself by leaving governed mode.
Result<Attribution> checkApproval(Transaction& reading, const Publication* live, const Draft& draft,
                                  Attribution requested);

}  // namespace postern
