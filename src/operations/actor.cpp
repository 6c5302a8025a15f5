#include "operations/actor.h"

#include <pwd.h>
#include <unistd.h>

#include "audit/chain.h"
#include "base/text.h"
#include "identity/accounts/accounts.h"

namespace postern {

Result<Actor> Actor::atTerminal(std::string_view by, std::string_view reason, const Clock& clock) {
  const passwd* entry = getpwuid(geteuid());
  std::string login = entry != nullptr ? entry->pw_name : std::to_string(geteuid());
  const std::string name = trim(by).empty() ? login : std::string(trim(by));
  RETURN_IF_ERROR(checkLabel("A name", name));
  return Actor{.by = "cli:" + name,
               .reason = std::string(trim(reason)),
               .clock = &clock,
               .login = std::move(login)};
}

Actor Actor::ofPerson(const Caller& person, AdminReach reach, const Clock& clock) {
  const User& user = person.user.value();
  return {.kind = Kind::Person,
          .by = user.tenant + "/" + user.id,
          .clock = &clock,
          .reach = std::move(reach),
          .user = user,
          .account = accountOfCaller(person)};
}

std::string Actor::givenName() const {
  const std::string name = by.substr(by.find(':') + 1);
  return kind == Kind::Person || name == login ? "" : name;
}

Status Actor::requireAllTenants() const {
  if (reach.isWhole()) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can do that.");
}

Status Actor::requireTenant(std::string_view tenant) const {
  if (reach.covers(tenant)) return {};
  return fail(Code::NotAllowed, "You are an admin of tenant {} alone.", reach.tenant);
}

Status Actor::requireTerminal() const {
  if (isAtTerminal()) return {};
  return fail(Code::NotAllowed, "Only a command on the server can do that.");
}

Status Actor::audit(Transaction& writing, AuditRecord record) const {
  RETURN_IF_ERROR(checkLabel("A reason", reason));
  record.time = now();
  record.auth = isAtTerminal() ? "cli" : "page";
  record.by = by;
  record.reason = reason;
  return appendAudit(writing, record);
}

}  // namespace postern
