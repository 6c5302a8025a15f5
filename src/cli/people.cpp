#include "cli/people.h"

#include "auth/accounts.h"
#include "surface/history.h"

namespace postern {

Result<IdentityProvider> liveProvider(Transaction& reading) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  return live ? live->settings().auth.provider : IdentityProvider();
}

Result<std::optional<OutsidePerson>> outsiderNamed(Transaction& reading, const std::string& name,
                                                   const std::string& tenant) {
  ASSIGN_OR_RETURN(const IdentityProvider provider, liveProvider(reading));
  return findOutsidePerson(reading, provider, name, tenant);
}

Result<Caller> callerNamed(Transaction& reading, const std::string& name,
                           const std::string& tenant) {
  const Result<User> own = findUser(reading, name, tenant);
  if (own) return callerOf(reading, *own);
  if (own.error().code != Code::NotFound) return fail(own.error());
  ASSIGN_OR_RETURN(const auto outsider, outsiderNamed(reading, name, tenant));
  if (!outsider) return fail(own.error());
  return outsideCaller(reading, *outsider);
}

}  // namespace postern
