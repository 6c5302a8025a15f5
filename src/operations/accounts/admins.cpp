#include "identity/accounts/one_time_links.h"
#include "operations/accounts/accounts.h"
#include "operations/accounts/controllers.h"
#include "operations/accounts/user_lookup.h"

namespace postern {
namespace {

// The trail knows the holder of a link by whoever printed it.
Actor holderOf(const AdminPass& pass, const Clock& clock) {
  const std::string maker = pass.made_by.substr(pass.made_by.find(':') + 1);
  return {.kind = Actor::Kind::Link,
          .by = "link:" + maker,
          .clock = &clock,
          .reach = pass.reach,
          .login = pass.login.empty() ? maker : pass.login};
}

}  // namespace

Result<ListedUser> appointAdmin(Deployment& deployment, const Actor& actor,
                                const std::string& account, bool all_tenants) {
  if (all_tenants) RETURN_IF_ERROR(actor.requireAllTenants());
  return deployment.write([&](Transaction& writing) -> Result<ListedUser> {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(ListedUser person, personToChange(writing, settings, actor, account));
    RETURN_IF_ERROR(grantAdmin(writing, account, {all_tenants ? "" : person.user.tenant}));
    // An appointment at the terminal is the owner's word, and sets up the first admins.
    RETURN_IF_ERROR(actor.isAtTerminal() ? forgetControl(writing, account, ControlMeans::AdminRight)
                                         : recordControl(writing, settings, actor, account,
                                                         ControlMeans::AdminRight));
    RETURN_IF_ERROR(actor.audit(writing, {.event = all_tenants ? "admin-add-all" : "admin-add",
                                          .tenant = person.user.tenant,
                                          .user = person.user.id}));
    return person;
  });
}

Result<ListedUser> dismissAdmin(Deployment& deployment, const Actor& actor,
                                const std::string& account) {
  return deployment.write([&](Transaction& writing) -> Result<ListedUser> {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(ListedUser person, personToChange(writing, settings, actor, account));
    ASSIGN_OR_RETURN(person.grant, withdrawAdmin(writing, account));
    if (!person.grant) return person;
    RETURN_IF_ERROR(actor.audit(
        writing, {.event = "admin-remove", .tenant = person.user.tenant, .user = person.user.id}));
    return person;
  });
}

// An admin on the pages could otherwise act under a name that is not their own.
Result<std::string> createAdminLink(Deployment& deployment, const Actor& actor,
                                    const std::string& tenant) {
  RETURN_IF_ERROR(actor.requireTerminal());
  return deployment.write([&](Transaction& writing) -> Result<std::string> {
    RETURN_IF_ERROR(actor.audit(writing, {.event = "admin-link", .tenant = tenant}));
    return addAdminLink(writing, {{tenant}, actor.by, actor.login}, actor.now());
  });
}

Result<std::optional<std::string>> enterByAdminLink(Store& store, std::string_view secret,
                                                    const Clock& clock) {
  return store.write([&](Transaction& writing) -> Result<std::optional<std::string>> {
    ASSIGN_OR_RETURN(const auto pass, findAdminPass(writing, secret, false, clock.now()));
    if (!pass) return std::nullopt;
    ASSIGN_OR_RETURN(std::string cookie, redeemAdminLink(writing, secret, clock.now()));
    RETURN_IF_ERROR(holderOf(*pass, clock)
                        .audit(writing, {.event = "admin-enter", .tenant = pass->reach.tenant}));
    return cookie;
  });
}

Result<std::optional<Actor>> actorOfLinkCookie(Transaction& reading, const std::string& cookie,
                                               const Clock& clock) {
  ASSIGN_OR_RETURN(const auto pass, findAdminPass(reading, cookie, true, clock.now()));
  if (!pass) return std::nullopt;
  Actor holder = holderOf(*pass, clock);
  holder.cookie = cookie;
  return holder;
}

}  // namespace postern
