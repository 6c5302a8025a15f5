#include "identity/accounts/person_lookup.h"

#include "identity/accounts/active.h"
#include "identity/federation/outside_people.h"

namespace postern {

Result<std::optional<Caller>> activePerson(Transaction& reading, const IdentityProvider& provider,
                                           const std::string& tenant, const std::string& id) {
  if (provider.issuesTokens()) {
    ASSIGN_OR_RETURN(const auto outsider, findOutsidePerson(reading, provider, id, tenant));
    if (outsider && outsider->user.id == id) {
      ASSIGN_OR_RETURN(Caller caller, outsideCaller(reading, *outsider));
      return caller;
    }
  }
  ASSIGN_OR_RETURN(
      const auto own,
      reading.queryOne("SELECT account FROM users WHERE tenant = $1 AND id = $2", {tenant, id}));
  if (!own) return std::nullopt;
  return activeUser(reading, own->text(0));
}

}  // namespace postern
