#include "audit/chain.h"
#include "base/text.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/one_time_links.h"
#include "identity/accounts/role_names.h"
#include "identity/federation/outside_people.h"
#include "operations/accounts/accounts.h"
#include "operations/accounts/controllers.h"
#include "operations/accounts/tokens.h"
#include "operations/accounts/user_lookup.h"
#include "query/filter/rule.h"

namespace postern {
namespace {

AuditRecord recordAbout(std::string event, const User& user) {
  return {.event = std::move(event), .tenant = user.tenant, .user = user.id};
}

Result<RoleNames> editedRoleNames(Deployment& deployment) {
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(deployment));
  ASSIGN_OR_RETURN(const PublicationPtr edited, publicationOf(draft));
  return RoleNames(*edited);
}

// At the terminal the config as edited counts too, because people are often added before it is
// published. Compiling it reads the source, so this runs outside a transaction.
Status checkRoleIsKnown(Deployment& deployment, const Actor& actor, const std::string& role) {
  if (role == kDefaultRole) return {};
  ASSIGN_OR_RETURN(const PublicationPtr live, deployment.live());
  const RoleNames published = live ? RoleNames(*live) : RoleNames();
  if (published.knows(role)) return {};
  if (!actor.isAtTerminal())
    return published.checkGiven(role, R"(If the role is new, tick "New role".)");
  const RoleNames edited = editedRoleNames(deployment).value_or(RoleNames());
  if (!edited.knows(role)) {
    constexpr std::string_view kRemedy = "If the role is new, add --new-role.";
    RETURN_IF_ERROR(edited.checkGiven(role, kRemedy));
    return published.checkGiven(role, kRemedy);
  }
  if (live) {
    deployment.notify(printable(
        fmt::format("Note: until the config is published, role {} gets what everyone else does.",
                    inQuotes(role))));
  }
  return {};
}

Status checkRoleIsNotReserved(const Settings& settings, const Actor& actor,
                              const std::string& role) {
  if (actor.reach.isWhole() || !contains(settings.admin.reserved_roles, role)) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can give the role {}.",
              inQuotes(role));
}

// Sign-in through a provider finds people by e-mail address or id in every tenant, and so may the
// policies of a shared database. So a tenant's admin must not copy another tenant's person.
Status checkImpersonatesNobody(Transaction& reading, const Settings& settings, const Actor& actor,
                               const User& user) {
  if (actor.reach.isWhole()) return {};
  ASSIGN_OR_RETURN(const Tenant tenant, findTenant(reading, user.tenant));
  if (settings.auth.provider.kind == IdentityProvider::Kind::None && !tenant.shares_source)
    return {};
  ASSIGN_OR_RETURN(const auto others, listUsers(reading));
  const Controllers identifiers = identifiersOf(user);
  const auto is_namesake = [&](const User& other) {
    return other.tenant != user.tenant &&
           !sharedController(identifiers, identifiersOf(other)).empty();
  };
  if (std::ranges::none_of(others, is_namesake)) return {};
  return fail(Code::NotAllowed,
              "That id or e-mail address is not free. Give another, or ask an admin of every "
              "tenant.");
}

// Fills in the defaults of a new person, and makes the checks that need no transaction.
Status prepareNewUser(Deployment& deployment, const Actor& actor, const Enrolment& how,
                      User& user) {
  if (user.id.empty()) user.id = user.name;
  if (user.role.empty()) user.role = kDefaultRole;
  if (user.tenant.empty()) user.tenant = kDefaultTenant;
  RETURN_IF_ERROR(actor.requireTenant(user.tenant));
  return how.new_role ? Status() : checkRoleIsKnown(deployment, actor, user.role);
}

Status checkCanSignIn(const IdentityProvider& provider, const User& user) {
  if (provider.issuesTokens())
    return fail(Code::NotAllowed, "People come from the issuer. Invite them there.");
  if (provider.takesAccessKeys() || provider.match_by_id || !user.email.empty()) return {};
  return fail(Code::InvalidArgument, "Give the e-mail address that they have at {}.",
              provider.name);
}

// A forgotten value would otherwise show only as a failed sign-in or as empty answers.
void notifyOfSurprises(const Deployment& deployment, const Publication& live, const User& user) {
  const IdentityProvider& provider = live.settings().auth.provider;
  if (provider.issuesTokens()) {
    deployment.notify(fmt::format(
        "Note: people come from {}, so this user serves only \"call --as\".", provider.issuer));
  } else if (!provider.takesAccessKeys()) {
    deployment.notify(fmt::format(
        "Note: people sign in through {}, so the key opens nothing.{}", printable(provider.name),
        checkCanSignIn(provider, user) ? "" : " Without --email this user cannot sign in."));
  }
  const Caller caller{.tenant = {user.tenant}, .user = user};
  Strings closed;
  for (const auto& [name, rule] : live.viewFor(caller).rules) {
    if (bindRule(rule, caller).isConstant(false)) closed.push_back(name);
  }
  if (closed.empty()) return;
  deployment.notify(printable(fmt::format(
      "Note: the row rules give {} no rows of {}. Do they need --id, --email or --data?", user.name,
      join(closed, ", "))));
}

Status checkAccountIsLocal(const ListedUser& person) {
  if (!person.isOutsider()) return {};
  return fail(Code::NotAllowed, "{} has their account at the issuer. Change it there.",
              person.user.name);
}

// Gives one of Postern's own accounts a new key or invitation, which `issue` makes.
Result<IssuedSecret> reissue(Deployment& deployment, const Actor& actor, const std::string& account,
                             const char* event,
                             Result<std::string> (*issue)(Transaction&, const ListedUser&, Time)) {
  return deployment.write([&](Transaction& writing) -> Result<IssuedSecret> {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(const ListedUser person, personToChange(writing, settings, actor, account));
    if (person.isOutsider() && actor.isAtTerminal()) {
      return fail(
          Code::NotAllowed,
          "{} signs in at the issuer, and has no key. \"user remove\" ends their connections.",
          inQuotes(person.user.name));
    }
    RETURN_IF_ERROR(checkAccountIsLocal(person));
    RETURN_IF_ERROR(actor.audit(writing, recordAbout(event, person.user)));
    RETURN_IF_ERROR(recordControl(writing, settings, actor, account, ControlMeans::Key));
    ASSIGN_OR_RETURN(std::string secret, issue(writing, person, actor.now()));
    if (settings.governance.governed && person.reach(settings)) {
      deployment.notify(printable(fmt::format(
          "Note: whoever issues a key can use it, so {} cannot approve a change request of yours "
          "until another admin has issued them a new one.",
          person.user.name)));
    }
    return IssuedSecret{person.user, std::move(secret)};
  });
}

}  // namespace

// Nothing is recorded about who controls the key: this is how the first admins are set up.
Result<std::string> addPerson(Deployment& deployment, const Actor& actor, User user,
                              const Enrolment& how) {
  RETURN_IF_ERROR(actor.requireTerminal());
  RETURN_IF_ERROR(prepareNewUser(deployment, actor, how, user));
  return deployment.write([&](Transaction& writing) -> Result<std::string> {
    ASSIGN_OR_RETURN(std::string key, addUser(writing, user, actor.now(), how.seed));
    RETURN_IF_ERROR(actor.audit(writing, recordAbout("user-add", user)));
    ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
    if (live) notifyOfSurprises(deployment, *live, user);
    return key;
  });
}

Result<IssuedSecret> invitePerson(Deployment& deployment, const Actor& actor, User user,
                                  const Enrolment& how) {
  RETURN_IF_ERROR(prepareNewUser(deployment, actor, how, user));
  return deployment.write([&](Transaction& writing) -> Result<IssuedSecret> {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    RETURN_IF_ERROR(checkCanSignIn(settings.auth.provider, user));
    RETURN_IF_ERROR(checkRoleIsNotReserved(settings, actor, user.role));
    RETURN_IF_ERROR(checkImpersonatesNobody(writing, settings, actor, user));
    const Result<std::string> unseen_key = addUser(writing, user, actor.now());
    if (!unseen_key && unseen_key.error().code == Code::Conflict)
      return fail(Code::Conflict, "Someone in this tenant has that name or id already.");
    RETURN_IF_ERROR(unseen_key);
    ASSIGN_OR_RETURN(const ListedUser person,
                     findListedUser(writing, settings, user.name, user.tenant));
    RETURN_IF_ERROR(actor.audit(writing, recordAbout("user-invite", user)));
    RETURN_IF_ERROR(recordControl(writing, settings, actor, person.account, ControlMeans::Key));
    ASSIGN_OR_RETURN(std::string secret, addInvitation(writing, person, actor.now()));
    return IssuedSecret{user, std::move(secret)};
  });
}

Result<IssuedSecret> inviteAgain(Deployment& deployment, const Actor& actor,
                                 const std::string& account) {
  return reissue(deployment, actor, account, "user-invite", addInvitation);
}

// The inviter stays a controller of the account, because they could have opened the link.
Result<std::optional<IssuedSecret>> acceptInvitation(Store& store, std::string_view secret,
                                                     Time now) {
  return store.write([&](Transaction& writing) -> Result<std::optional<IssuedSecret>> {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(const auto person, findInvitation(writing, settings, secret, now));
    if (!person) return std::nullopt;
    // Replacing the key also ends the invitation.
    ASSIGN_OR_RETURN(std::string key, rotateUserKey(writing, person->user));
    AuditRecord record = recordAbout("invite-accept", person->user);
    record.time = now;
    record.auth = "page";
    RETURN_IF_ERROR(appendAudit(writing, record));
    return IssuedSecret{person->user, std::move(key)};
  });
}

Result<IssuedSecret> replaceAccessKey(Deployment& deployment, const Actor& actor,
                                      const std::string& account) {
  return reissue(deployment, actor, account, "user-rotate",
                 [](Transaction& writing, const ListedUser& person, Time /*now*/) {
                   return rotateUserKey(writing, person.user);
                 });
}

Result<ListedUser> changeRole(Deployment& deployment, const Actor& actor,
                              const std::string& account, const std::string& role, bool new_role) {
  const Status known = new_role ? Status() : checkRoleIsKnown(deployment, actor, role);
  return deployment.write([&](Transaction& writing) -> Result<ListedUser> {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(ListedUser person, personToChange(writing, settings, actor, account));
    RETURN_IF_ERROR(checkAccountIsLocal(person));
    if (role.empty()) return fail(Code::InvalidArgument, "Give a role.");
    RETURN_IF_ERROR(Status(known));
    RETURN_IF_ERROR(checkRoleIsNotReserved(settings, actor, role));
    if (role == person.user.role) return fail(Code::Conflict, "That is their role already.");
    RETURN_IF_ERROR(setUserRole(writing, person.user, role));
    // A tenant's admin may hold the invitation, which would now open more than they can give.
    if (contains(settings.admin.reserved_roles, role))
      RETURN_IF_ERROR(withdrawInvitation(writing, account));
    // Any role may be an admin's, now or after a later publish.
    if (!person.reach(settings))
      RETURN_IF_ERROR(recordControl(writing, settings, actor, account, ControlMeans::AdminRight));
    Actor explained = actor;
    explained.reason = trim(utf8Prefix(
        fmt::format("{} to {}. {}", person.user.role, role, actor.reason), kLongestLabel));
    RETURN_IF_ERROR(explained.audit(writing, recordAbout("user-role", person.user)));
    return person;
  });
}

Result<ListedUser> removePerson(Deployment& deployment, const Actor& actor,
                                const std::string& account) {
  ListedUser person;
  Revoked revoked;
  RETURN_IF_ERROR(deployment.write([&](Transaction& writing) -> Status {
    ASSIGN_OR_RETURN(const Settings settings, liveSettings(writing));
    ASSIGN_OR_RETURN(person, personToChange(writing, settings, actor, account));
    // Forgetting an issuer's person would hide them from the pages, where they can be suspended.
    if (!actor.isAtTerminal()) RETURN_IF_ERROR(checkAccountIsLocal(person));
    ASSIGN_OR_RETURN(revoked, endTokens(writing, actor, person.target()));
    RETURN_IF_ERROR(withdrawAdmin(writing, account));
    for (const ControlMeans means : {ControlMeans::Key, ControlMeans::AdminRight})
      RETURN_IF_ERROR(forgetControl(writing, account, means));
    RETURN_IF_ERROR(person.isOutsider() ? unlistOutsidePerson(writing, account, actor.now())
                                        : removeUser(writing, person.user));
    return actor.audit(writing, recordAbout("user-remove", person.user));
  }));
  tellSources(deployment, revoked, actor.now());
  return person;
}

}  // namespace postern
