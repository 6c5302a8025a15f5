#include "identity/accounts/user_list.h"

#include "identity/accounts/accounts.h"
#include "identity/federation/outside_people.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

Result<std::vector<ListedUser>> ownUserList(Transaction& reading, const std::string& tenant,
                                            const std::string& account) {
  const auto user_in = [](const StateRow& row) {
    ListedUser entry{row.text(0),
                     {row.text(1), row.text(2), row.text(3), row.text(4), row.text(5)}};
    const Json data = parseJson(row.text(6)).value_or(Json());
    for (const auto& item : data.items())
      entry.user.data[item.key()] = textMember(data, item.key());
    entry.invited_until = row.timeIfSet(7);
    return entry;
  };
  return reading.queryAs(user_in,
                         "SELECT u.account, id, name, tenant, role, email, data, expires_at "
                         "FROM users u LEFT JOIN invitations i ON i.account = u.account "
                         "WHERE $1 IN ('', tenant) AND $2 IN ('', u.account)",
                         {tenant, account});
}

}  // namespace

std::optional<AdminReach> ListedUser::reach(const Settings& settings) const {
  if (grant) return grant;
  if (contains(settings.admin.roles, user.role)) return AdminReach{user.tenant};
  return {};
}

Result<std::vector<ListedUser>> listAllUsers(Transaction& reading, const Settings& settings,
                                             const std::string& tenant,
                                             const std::string& account) {
  ASSIGN_OR_RETURN(auto users, ownUserList(reading, tenant, account));
  ASSIGN_OR_RETURN(auto outsiders, listOutsidePeople(reading, settings.auth.provider));
  for (OutsidePerson& person : outsiders) {
    if ((!tenant.empty() && person.user.tenant != tenant) ||
        (!account.empty() && person.account != account))
      continue;
    ListedUser& entry = users.emplace_back();
    entry.account = std::move(person.account);
    entry.user = std::move(person.user);
    entry.claims = std::move(person.claims);
  }
  std::ranges::sort(users, {}, [](const ListedUser& entry) {
    return std::tie(entry.user.tenant, entry.user.name, entry.account);
  });

  std::map<std::string, ListedUser*> by_account;
  for (ListedUser& entry : users) by_account[entry.account] = &entry;
  ASSIGN_OR_RETURN(const auto grants, reading.query("SELECT account, tenant FROM admins", {}));
  for (const StateRow& row : grants) {
    const AdminReach reach{row.text(1)};
    ListedUser* entry = by_account[row.text(0)];
    if (entry != nullptr && reach.covers(entry->user.tenant)) entry->grant = reach;
  }
  ASSIGN_OR_RETURN(const auto switches, listSwitches(reading));
  for (const SwitchRecord& off : switches) {
    ListedUser* entry = by_account[off.target.id];
    if (entry != nullptr && off.target.kind == TargetKind::User) entry->suspension = off;
  }
  return users;
}

Result<ListedUser> findListedUser(Transaction& reading, const Settings& settings,
                                  const std::string& name, const std::string& tenant) {
  if (!tenant.empty()) RETURN_IF_ERROR(findTenant(reading, tenant));
  ASSIGN_OR_RETURN(auto found, listAllUsers(reading, settings, tenant));
  std::erase_if(found, [&](const ListedUser& one) {
    return name != one.user.name && name != one.user.id && name != one.account;
  });
  const auto prefer = [&](const auto& is_better) {
    if (std::ranges::any_of(found, is_better)) std::erase_if(found, std::not_fn(is_better));
  };
  prefer([](const ListedUser& one) { return one.isOutsider(); });
  prefer([&](const ListedUser& one) { return one.user.name == name; });
  if (found.size() == 1) return std::move(found.front());
  if (found.empty()) {
    return fail(Code::NotFound, "There is no user {}. `postern user list` shows who there is.",
                inQuotes(name));
  }
  Strings choices;
  for (const ListedUser& one : found)
    choices.push_back(fmt::format("{} (tenant {})", one.account, one.user.tenant));
  return fail(Code::Conflict, "Several people go by {}. Add --tenant, or give one of these: {}.",
              inQuotes(name), join(choices, ", "));
}

Result<std::vector<ConnectionEntry>> listActiveConnections(Transaction& reading, const Site& site,
                                                           const std::string& tenant, Time now) {
  const std::string columns =
      "SELECT c.id, c.account, tenant, p.id, name, client, client_name, redirect_uri, c.created_at";
  const std::string whose = " p ON p.account = c.account WHERE $1 IN ('', tenant) AND epoch = $2";
  const bool is_outside = site.provider().issuesTokens();
  const auto connection_in = [&](const StateRow& row) -> ConnectionEntry {
    const bool writes = is_outside ? row.integer(9) != 0 : site.hasWriteScope(row.text(9));
    const std::string host = hostOfConnection(row.text(5), row.text(7));
    return {row.text(0), row.text(1), row.text(2),
            row.text(3), row.text(4), row.text(5),
            row.text(6), host,        writes && site.writable,
            row.time(8)};
  };
  if (is_outside)
    return reading.queryAs(connection_in,
                           columns + ", writes FROM outside_connections c JOIN outside_people" +
                               whose +
                               " AND disconnected = 0 AND (session_id <> '' OR redirect_uri = '') "
                               "ORDER BY c.created_at DESC",
                           {tenant, site.epoch});
  return reading.queryAs(connection_in,
                         columns + ", scope FROM grants c JOIN users" + whose +
                             " AND expires_at > $3 ORDER BY c.created_at DESC",
                         {tenant, site.epoch, now});
}

}  // namespace postern
