#include "cli/deployment.h"
#include "cli/people.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "config/history.h"
#include "identity/accounts/role_names.h"
#include "query/filter/rule.h"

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

void warnOfProvider(const IdentityProvider& provider, const User& user) {
  if (provider.takesAccessKeys()) return;
  if (provider.issuesTokens()) {
    printNotice(fmt::format("Note: people come from {}, so this user serves only \"call --as\".",
                            provider.issuer));
  } else {
    printNotice(fmt::format("Note: people sign in through {}, so the key opens nothing.{}",
                            printable(provider.name),
                            provider.match_by_id || !user.email.empty()
                                ? ""
                                : " Without --email this user cannot sign in."));
  }
}

Json listedUser(const User& user) {
  return {{"name", user.name},
          {"id", user.id},
          {"tenant", user.tenant},
          {"role", user.role},
          {"email", textOrNull(user.email)},
          {"data", user.data}};
}

Result<RoleNames> editedRoleNames(const Path& folder) {
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(folder));
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  return RoleNames(*publication);
}

// The config as edited counts too, since people are often added before it is published.
Status checkRoleIsKnown(const Options& options, Store& store) {
  if (options.role.empty() || options.role == kDefaultRole || options.new_role) return {};
  ASSIGN_OR_RETURN(const PublicationPtr live,
                   store.read([](Transaction& reading) { return livePublication(reading); }));
  const RoleNames published = live ? RoleNames(*live) : RoleNames();
  if (published.knows(options.role)) return {};
  const RoleNames edited = editedRoleNames(options.folder).value_or(RoleNames());
  if (edited.knows(options.role)) {
    if (live) {
      printNotice(printable(
          fmt::format("Note: until the config is published, role {} gets what everyone else does.",
                      inQuotes(options.role))));
    }
    return {};
  }
  constexpr std::string_view kRemedy = "If the role is new, add --new-role.";
  RETURN_IF_ERROR(edited.checkGiven(options.role, kRemedy));
  return published.checkGiven(options.role, kRemedy);
}

// A forgotten value would otherwise show only as empty answers.
Status warnOfSurprises(Transaction& reading, const User& user) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  if (!live) return {};
  warnOfProvider(live->settings().auth.provider, user);
  const Caller caller{.tenant = {user.tenant}, .user = user};
  Strings closed;
  for (const auto& [name, rule] : live->viewFor(caller).rules) {
    if (bindRule(rule, caller).isConstant(false)) closed.push_back(name);
  }
  if (!closed.empty()) {
    printNotice(printable(fmt::format(
        "Note: the row rules give {} no rows of {}. Do they need --id, --email or --data?",
        user.name, join(closed, ", "))));
  }
  return {};
}

}  // namespace

Status userAddCommand(const Options& options) {
  ASSIGN_OR_RETURN(const User described, describedUser(options));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  RETURN_IF_ERROR(checkRoleIsKnown(options, *store));
  ASSIGN_OR_RETURN(
      const std::string key, store->write([&](Transaction& writing) -> Result<std::string> {
        ASSIGN_OR_RETURN(std::string made, addUser(writing, described, systemClock().now()));
        ASSIGN_OR_RETURN(const User user, findUser(writing, described.name, described.tenant));
        RETURN_IF_ERROR(warnOfSurprises(writing, user));
        RETURN_IF_ERROR(auditChange(writing, "user-add", user.tenant, user.id));
        return made;
      }));
  return printSecret("access key", key);
}

Status userListCommand(const Options& options) {
  std::vector<Json> rows;
  Strings columns{"name", "id", "tenant", "role", "email", "data"};
  RETURN_IF_ERROR(withState(options, Access::Read, [&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const auto users, listUsers(reading));
    for (const User& user : users) rows.push_back(listedUser(user));
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(reading));
    const IdentityProvider& provider = settings.auth.provider;
    if (!provider.issuesTokens()) return {};
    columns.emplace_back("issuer");
    for (Json& row : rows) row["issuer"] = nullptr;
    ASSIGN_OR_RETURN(const auto people, listOutsidePeople(reading, provider));
    for (const OutsidePerson& person : people) {
      rows.emplace_back(listedUser(person.user))["issuer"] = provider.issuer;
    }
    return {};
  }));
  return printListing(rows, columns, options.json);
}

Status userRotateCommand(const Options& options) {
  ASSIGN_OR_RETURN(
      const std::string key,
      withState(options, Access::Write, [&](Transaction& writing) -> Result<std::string> {
        ASSIGN_OR_RETURN(const auto outsider, outsiderNamed(writing, options.name, options.tenant));
        if (outsider) {
          return fail(
              Code::NotAllowed,
              "{} signs in at the issuer, and has no key. \"user remove\" ends their connections.",
              inQuotes(options.name));
        }
        ASSIGN_OR_RETURN(const User user, findUser(writing, options.name, options.tenant));
        RETURN_IF_ERROR(auditChange(writing, "user-rotate", user.tenant, user.id));
        return rotateUserKey(writing, user);
      }));
  return printSecret("access key", key);
}

Status userRemoveCommand(const Options& options) {
  std::optional<OutsidePerson> outsider;
  RETURN_IF_ERROR(withState(options, Access::Write, [&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(outsider, outsiderNamed(writing, options.name, options.tenant));
    if (outsider) {
      RETURN_IF_ERROR(removeOutsidePerson(writing, *outsider, systemClock().now()));
      return auditChange(writing, "user-remove", outsider->user.tenant, outsider->user.id);
    }
    ASSIGN_OR_RETURN(const User user, findUser(writing, options.name, options.tenant));
    RETURN_IF_ERROR(removeUser(writing, user));
    return auditChange(writing, "user-remove", user.tenant, user.id);
  }));
  if (outsider) disconnectInSource(options, outsider->user);
  printNotice(fmt::format("Removed {}, and ended their connections.{}", printable(options.name),
                          outsider ? " They can connect again until the issuer stops them." : ""));
  return {};
}

}  // namespace postern
