#include "operations/accounts/user_lookup.h"

#include "config/history.h"
#include "identity/accounts/accounts.h"

namespace postern {

Result<Settings> liveSettings(Transaction& reading) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  return live ? live->settings() : Settings();
}

Result<ListedUser> personNamed(Transaction& reading, const std::string& name,
                               const std::string& tenant) {
  ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
  return findListedUser(reading, settings, name, tenant);
}

Result<Caller> callerNamed(Transaction& reading, const std::string& name,
                           const std::string& tenant) {
  const Result<User> own = findUser(reading, name, tenant);
  if (own) return callerOf(reading, *own);
  if (own.error().code != Code::NotFound) return fail(own.error());
  ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
  ASSIGN_OR_RETURN(const auto outsider,
                   findOutsidePerson(reading, settings.auth.provider, name, tenant));
  if (!outsider) return fail(own.error());
  return outsideCaller(reading, *outsider);
}

}  // namespace postern
