#include "cli/people.h"

#include <pwd.h>
#include <unistd.h>

#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/labels.h"

namespace postern {

Result<ListedUser> personMeant(Transaction& reading, const Options& options) {
  ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
  return findListedUser(reading, settings, options.name, options.tenant);
}

Result<AdminAct> actAtTerminal(const Options& options) {
  std::string who(trim(options.acting));
  if (who.empty()) {
    const passwd* login = getpwuid(geteuid());
    who = login != nullptr ? login->pw_name : std::to_string(geteuid());
  }
  RETURN_IF_ERROR(checkLabel("A name", who));
  return AdminAct{"cli:" + who, std::string(trim(options.why)), systemClock().now()};
}

Result<std::optional<OutsidePerson>> outsiderNamed(Transaction& reading, const std::string& name,
                                                   const std::string& tenant) {
  ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
  return findOutsidePerson(reading, settings.auth.provider, name, tenant);
}

}  // namespace postern
