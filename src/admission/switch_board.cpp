#include "admission/switch_board.h"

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

Status checkSwitches(Transaction& reading, const Caller& caller, std::string_view tool) {
  ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
  return switches.checkAssistant(caller, tool);
}

Status SwitchBoard::reload(Store& store) {
  ASSIGN_OR_RETURN(Switches switches, store.read(Switches::read));
  const std::lock_guard lock(mutex_);
  latest_ = std::make_shared<const Switches>(std::move(switches));
  is_all_on_ = latest_->isEmpty();
  return {};
}

std::shared_ptr<const Switches> SwitchBoard::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

Status SwitchBoard::checkPerson(const Caller& caller) const {
  return is_all_on_ ? Status() : latest()->checkPerson(caller);
}

Status SwitchBoard::checkAssistant(const Caller& caller, std::string_view tool) const {
  return is_all_on_ ? Status() : latest()->checkAssistant(caller, tool);
}

}  // namespace postern
