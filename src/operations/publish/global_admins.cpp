#include "operations/publish/global_admins.h"

#include "identity/accounts/accounts.h"
#include "identity/accounts/admins.h"
#include "identity/accounts/switches.h"

namespace postern {

Status checkGlobalAdmin(Transaction& reading, const Settings& settings, const Caller& person) {
  ASSIGN_OR_RETURN(const auto reach, adminReach(reading, settings, person));
  ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
  if (!reach || (!reach->isWhole() && tenants.size() > 1)) {
    return fail(
        Code::NotAllowed,
        "{} is not an admin of every tenant. \"postern admin add NAME --all-tenants\" makes one.",
        globalAdminName(person));
  }
  ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
  if (!switches.checkPerson(person))
    return fail(Code::NotAllowed, "{} is turned off.", globalAdminName(person));
  return {};
}

std::string globalAdminName(const Caller& person) {
  return person.tenant.id + "/" + (person.user ? person.user->name : "");
}

Status checkReason(std::string_view reason) {
  constexpr size_t kLongestGovernanceReason = 500;
  const auto is_control = [](char c) { return uint8_t(c) < 0x20 || c == 0x7F; };
  if (reason.size() <= kLongestGovernanceReason && isUtf8(reason) &&
      std::none_of(reason.begin(), reason.end(), is_control))
    return {};
  return fail(Code::BadRequest, "A reason is one line of text, of at most {} bytes.",
              kLongestGovernanceReason);
}

}  // namespace postern
