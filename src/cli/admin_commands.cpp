#include "cli/deployment.h"
#include "cli/people.h"
#include "cli/terminal.h"
#include "http/url.h"
#include "identity/accounts/one_time_links.h"

namespace postern {

Status adminLinkCommand(const Options& options) {
  std::string origin;
  if (!options.url.empty()) {
    ASSIGN_OR_RETURN(origin, publicOrigin(options.url));
  }
  std::string secret;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(const AdminAct act, actAtTerminal(options));
    if (origin.empty()) origin = settings.url;
    ASSIGN_OR_RETURN(secret, addAdminLink(writing, {options.tenant}, act));
    return act.audit(writing, {.event = "admin-link", .tenant = options.tenant});
  }));
  printNotice(fmt::format("This opens /admin for {}, once, within {} minutes.{}",
                          options.tenant.empty() ? "every tenant" : "tenant " + options.tenant,
                          kAdminLinkLifetime.count(),
                          origin.empty() ? " If the server is elsewhere, add --url." : ""));
  if (origin.empty()) origin = "http://" + options.listen;
  return printResult(fmt::format("{}/admin/enter?link={}", origin, secret));
}

Status adminAddCommand(const Options& options) {
  ListedUser person;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const AdminAct act, actAtTerminal(options));
    ASSIGN_OR_RETURN(person, personMeant(writing, options));
    const User& user = person.user;
    RETURN_IF_ERROR(grantAdmin(writing, person.account, {options.all_tenants ? "" : user.tenant}));
    return act.audit(writing, {.event = options.all_tenants ? "admin-add-all" : "admin-add",
                               .tenant = user.tenant,
                               .user = user.id});
  }));
  printNotice(fmt::format("{} can sign in at /admin, for {}.", printable(person.user.name),
                          options.all_tenants ? "every tenant" : "tenant " + person.user.tenant));
  if (options.all_tenants && !person.isOutsider())
    printNotice("If a tenant's admin has seen their key, replace it with \"postern user rotate\".");
  return {};
}

Status adminRemoveCommand(const Options& options) {
  return withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const AdminAct act, actAtTerminal(options));
    ASSIGN_OR_RETURN(const ListedUser person, personMeant(writing, options));
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(const bool had_grant, withdrawAdmin(writing, person.account));
    const User& user = person.user;
    const std::string by_role =
        contains(settings.admin.roles, user.role)
            ? fmt::format(" The role {} makes them one of their tenant.", inQuotes(user.role))
            : "";
    if (!had_grant)
      return fail(Code::NotFound, "{} is no admin by name.{}", inQuotes(user.name), by_role);
    printNotice(printable(fmt::format("{} is no admin by name any more.{}", user.name, by_role)));
    return act.audit(writing, {.event = "admin-remove", .tenant = user.tenant, .user = user.id});
  });
}

Status adminListCommand(const Options& options) {
  std::vector<Json> rows;
  RETURN_IF_ERROR(withState(options, Access::Read, [&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
    ASSIGN_OR_RETURN(const auto users, listAllUsers(reading, settings, ""));
    for (const ListedUser& person : users) {
      const auto reach = person.reach(settings);
      if (!reach) continue;
      rows.push_back({{"name", person.user.name},
                      {"tenant", person.user.tenant},
                      {"all_tenants", reach->isWhole()},
                      {"through", person.grant ? "name" : "role"}});
    }
    return {};
  }));
  return printListing(rows, {"name", "tenant", "all_tenants", "through"}, options.json);
}

}  // namespace postern
