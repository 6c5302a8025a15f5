#include "operations/accounts/user_lookup.h"

#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/federation/outside_people.h"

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

Result<ListedUser> personInReach(Transaction& reading, const Settings& settings, const Actor& actor,
                                 const std::string& account) {
  if (!account.empty()) {
    ASSIGN_OR_RETURN(auto found, listAllUsers(reading, settings, actor.reach.tenant, account));
    if (!found.empty()) return std::move(found.front());
  }
  return fail(Code::NotFound, "There is no such person.");
}

Status checkManages(const Settings& settings, const Actor& actor, const ListedUser& person) {
  if (actor.reach.isWhole()) return {};
  const bool is_above = (person.grant && person.grant->isWhole()) ||
                        contains(settings.admin.reserved_roles, person.user.role) ||
                        (person.suspension && !person.suspension->by_tenant_admin);
  if (!is_above) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can manage {}.", person.user.name);
}

Result<ListedUser> personToChange(Transaction& reading, const Settings& settings,
                                  const Actor& actor, const std::string& account) {
  ASSIGN_OR_RETURN(ListedUser person, personInReach(reading, settings, actor, account));
  RETURN_IF_ERROR(checkManages(settings, actor, person));
  if (person.account == actor.account)
    return fail(Code::NotAllowed, "This is your own account. Ask another admin to change it.");
  return person;
}

}  // namespace postern
