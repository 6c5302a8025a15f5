#include "web/admin/admin_request.h"

#include "http/url.h"
#include "identity/accounts/accounts.h"
#include "operations/accounts/user_lookup.h"

namespace postern {

std::string AdminRequest::queryValue(std::string_view name) const {
  return std::string(trim(fieldValue(page.query, name)));
}

std::string AdminRequest::formValue(std::string_view name) const {
  return std::string(trim(fieldValue(page.form, name)));
}

Result<ListedUser> AdminRequest::shownPerson(Transaction& reading) const {
  return personInReach(reading, settings(), actor, queryValue("account"));
}

Result<Json> AdminRequest::tenantChoices(Transaction& reading, const std::string& chosen) const {
  if (!actor.reach.isWhole()) return Json();
  ASSIGN_OR_RETURN(const auto tenants, listTenants(reading));
  Json each = Json::array();
  for (const Tenant& tenant : tenants)
    each.push_back({{"id", tenant.id}, {"chosen", tenant.id == chosen}});
  return Json{{"each", std::move(each)}};
}

std::string adminAddress(std::string_view page, Fields query) {
  std::erase_if(query, [](const auto& field) { return field.second.empty(); });
  return fmt::format("/admin/{}{}{}", page, query.empty() ? "" : "?", encodeForm(query));
}

}  // namespace postern
