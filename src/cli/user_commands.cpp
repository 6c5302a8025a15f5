// The commands `user` and `admin`.
#include "cli/commands.h"
#include "http/url.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/one_time_links.h"
#include "identity/federation/outside_people.h"
#include "operations/accounts/accounts.h"
#include "operations/accounts/user_lookup.h"

namespace postern {
namespace {

Result<User> describedUser(const Options& options) {
  User user{options.id, options.name, tenantOf(options), options.role, options.email};
  for (const std::string& pair : options.data) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos || equals == 0) {
      return fail(Code::BadRequest, "--data takes K=V, such as employee_id=3, and not {}.",
                  inQuotes(pair));
    }
    const std::string key(trim(pair.substr(0, equals)));
    if (!user.data.emplace(key, trim(pair.substr(equals + 1))).second) {
      return fail(Code::BadRequest,
                  "--data gives {} twice. For a list, separate the values by commas.",
                  inQuotes(key));
    }
  }
  return user;
}

Json userRow(const User& user) {
  return {{"name", user.name},
          {"id", user.id},
          {"tenant", user.tenant},
          {"role", user.role},
          {"email", textOrNull(user.email)},
          {"data", user.data}};
}

// Finds the account that `user rotate` or `user remove` names. These cannot be undone, so unlike
// personNamed this does not take the id of one of Postern's own users for their name.
Result<std::string> accountNamed(Transaction& reading, const Options& options) {
  ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
  ASSIGN_OR_RETURN(const auto outsider, findOutsidePerson(reading, settings.auth.provider,
                                                          options.name, options.tenant));
  if (outsider) return outsider->account;
  ASSIGN_OR_RETURN(const User user, findUser(reading, options.name, options.tenant));
  return accountOfUser(reading, user);
}

}  // namespace

Status userAddCommand(const Options& options) {
  ASSIGN_OR_RETURN(const User user, describedUser(options));
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const std::string key, addPerson(deployment, actor, user, {options.new_role}));
  return printSecret("access key", key);
}

Status userListCommand(const Options& options) {
  std::vector<Json> rows;
  Strings columns{"name", "id", "tenant", "role", "email", "data"};
  RETURN_IF_ERROR(deploymentOf(options).read([&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const auto users, listUsers(reading));
    for (const User& user : users) rows.push_back(userRow(user));
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
    const IdentityProvider& provider = settings.auth.provider;
    if (!provider.issuesTokens()) return {};
    columns.emplace_back("issuer");
    for (Json& row : rows) row["issuer"] = nullptr;
    ASSIGN_OR_RETURN(const auto people, listOutsidePeople(reading, provider));
    for (const OutsidePerson& person : people)
      rows.emplace_back(userRow(person.user))["issuer"] = provider.issuer;
    return {};
  }));
  return printListing(rows, columns, options.json);
}

Status userRotateCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const std::string account, deployment.read(accountNamed, options));
  ASSIGN_OR_RETURN(const IssuedSecret key, replaceAccessKey(deployment, actor, account));
  return printSecret("access key", key.secret);
}

Status userRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const std::string account, deployment.read(accountNamed, options));
  ASSIGN_OR_RETURN(const ListedUser person, removePerson(deployment, actor, account));
  printNotice(fmt::format(
      "Removed {}, and ended their connections.{}", printable(options.name),
      person.isOutsider() ? " They can connect again until the issuer stops them." : ""));
  return {};
}

Status adminLinkCommand(const Options& options) {
  ASSIGN_OR_RETURN(std::string origin,
                   options.url.empty() ? Result<std::string>() : publicOrigin(options.url));
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Settings settings, deployment.read(liveSettings));
  ASSIGN_OR_RETURN(const std::string secret, createAdminLink(deployment, actor, options.tenant));
  if (origin.empty()) origin = settings.url;
  printNotice(fmt::format("This opens /admin for {}, once, within {} minutes.{}",
                          options.tenant.empty() ? "every tenant" : "tenant " + options.tenant,
                          kAdminLinkLifetime.count(),
                          origin.empty() ? " If the server is elsewhere, add --url." : ""));
  if (origin.empty()) origin = "http://" + options.listen;
  return printResult(fmt::format("{}/admin/enter?link={}", origin, secret));
}

Status adminAddCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const ListedUser person,
                   deployment.read(personNamed, options.name, options.tenant));
  RETURN_IF_ERROR(appointAdmin(deployment, actor, person.account, options.all_tenants));
  printNotice(fmt::format("{} can sign in at /admin, for {}.", printable(person.user.name),
                          options.all_tenants ? "every tenant" : "tenant " + person.user.tenant));
  if (options.all_tenants && !person.isOutsider())
    printNotice("If a tenant's admin has seen their key, replace it with \"postern user rotate\".");
  return {};
}

Status adminRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const Settings settings, deployment.read(liveSettings));
  ASSIGN_OR_RETURN(const ListedUser named,
                   deployment.read(personNamed, options.name, options.tenant));
  ASSIGN_OR_RETURN(const ListedUser person, dismissAdmin(deployment, actor, named.account));
  const User& user = person.user;
  const std::string by_role =
      contains(settings.admin.roles, user.role)
          ? fmt::format(" The role {} makes them one of their tenant.", inQuotes(user.role))
          : "";
  if (!person.grant)
    return fail(Code::NotFound, "{} is no admin by name.{}", inQuotes(user.name), by_role);
  printNotice(printable(fmt::format("{} is no admin by name any more.{}", user.name, by_role)));
  return {};
}

Status adminListCommand(const Options& options) {
  std::vector<Json> rows;
  RETURN_IF_ERROR(deploymentOf(options).read([&](Transaction& reading) -> Status {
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
