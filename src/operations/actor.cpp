#include "operations/actor.h"

#include <pwd.h>
#include <unistd.h>

#include "audit/chain.h"
#include "base/text.h"
#include "identity/accounts/labels.h"

namespace postern {

Result<Actor> Actor::atTerminal(std::string_view by, std::string_view reason, Time now) {
  const passwd* entry = getpwuid(geteuid());
  std::string login = entry != nullptr ? entry->pw_name : std::to_string(geteuid());
  const std::string name = trim(by).empty() ? login : std::string(trim(by));
  RETURN_IF_ERROR(checkLabel("A name", name));
  return Actor{.by = "cli:" + name,
               .reason = std::string(trim(reason)),
               .now = now,
               .login = std::move(login)};
}

Status Actor::requireAllTenants() const {
  if (reach.isWhole()) return {};
  return fail(Code::NotAllowed, "Only an admin of every tenant can do that.");
}

Status Actor::audit(Transaction& writing, AuditRecord record) const {
  RETURN_IF_ERROR(checkLabel("A reason", reason));
  record.time = now;
  record.auth = kind == Kind::Terminal ? "cli" : "page";
  record.by = by;
  record.reason = reason;
  return appendAudit(writing, record);
}

}  // namespace postern
