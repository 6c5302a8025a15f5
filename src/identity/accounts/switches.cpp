#include "identity/accounts/switches.h"

#include "identity/accounts/admins.h"

namespace postern {

Result<Switches> Switches::read(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows, reading.query("SELECT kind, target FROM switches", {}));
  Switches switches;
  for (const StateRow& row : rows) {
    const std::string kind = row.text(0);
    if (kind == "everything") switches.everything_ = true;
    if (kind == "tool") switches.tools_.insert(row.text(1));
    if (kind == "client") switches.clients_.insert(row.text(1));
    if (kind == "user") switches.accounts_.insert(row.text(1));
  }
  return switches;
}

Status Switches::checkPerson(const Caller& caller) const {
  if (!accounts_.empty() && accounts_.contains(accountOfCaller(caller)))
    return fail(Code::Disabled, "This account is suspended. An admin can turn it on again.");
  if (clients_.contains(caller.client) || clients_.contains(caller.host))
    return fail(Code::Disabled, "This client is turned off here. An admin can turn it on again.");
  return {};
}

Status Switches::checkAssistant(const Caller& caller, std::string_view tool) const {
  if (everything_) {
    return fail(Code::Disabled,
                "Access for assistants is turned off for now. Connecting again does not help.");
  }
  RETURN_IF_ERROR(checkPerson(caller));
  if (!tools_.contains(tool)) return {};
  return fail(Code::Disabled, "The tool {} is turned off for now. Tell the person.", tool);
}

Status checkSwitches(Transaction& reading, const Caller& caller) {
  ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
  return switches.checkAssistant(caller);
}

}  // namespace postern
