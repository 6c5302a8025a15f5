#include "web/admin/admin_request.h"

#include "http/url.h"
#include "identity/accounts/accounts.h"

namespace postern {

std::string AdminRequest::asked(std::string_view name) const {
  return std::string(trim(fieldValue(page.query, name)));
}

std::string AdminRequest::sent(std::string_view name) const {
  return std::string(trim(fieldValue(page.form, name)));
}

AdminAct AdminRequest::act() const {
  return {by, sent("reason"), now(), "page", !reach.isWhole(), cookie};
}

Status AdminRequest::requireWhole() const {
  if (reach.isWhole()) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can do that.");
}

Result<ListedUser> AdminRequest::findPerson(Transaction& reading,
                                            const std::string& account) const {
  if (!account.empty()) {
    ASSIGN_OR_RETURN(auto found, listAllUsers(reading, settings(), reach.tenant, account));
    if (!found.empty()) return std::move(found.front());
  }
  return fail(Code::NotFound, "There is no such person.");
}

Status AdminRequest::checkManages(const ListedUser& other) const {
  if (reach.isWhole()) return {};
  const bool is_above = (other.grant && other.grant->isWhole()) ||
                        contains(settings().admin.reserved_roles, other.user.role) ||
                        (other.suspension && !other.suspension->by_tenant_admin);
  if (!is_above) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can manage {}.", other.user.name);
}

Result<Json> AdminRequest::tenantChoices(Transaction& reading, const std::string& chosen) const {
  if (!reach.isWhole()) return Json();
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
