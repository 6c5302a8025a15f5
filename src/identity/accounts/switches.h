#pragma once

#include <set>
#include <string>

#include "base/caller.h"
#include "state/store.h"

namespace postern {

/// The tools, clients and users that an admin has turned off. Every refusal is Disabled. Tenants
/// are not listed here, because the credentials of a disabled tenant do not verify. Immutable.
class Switches {
 public:
  static Result<Switches> read(Transaction& reading);

  /// Refuses a person who acts for themselves if they, or the client that they use, are off.
  Status checkPerson(const Caller& caller) const;

  /// Refuses an assistant as checkPerson does, and also if everything or `tool` is off.
  Status checkAssistant(const Caller& caller, std::string_view tool = {}) const;

 private:
  bool everything_ = false;
  std::set<std::string, std::less<>> tools_;
  std::set<std::string, std::less<>> clients_;  // Holds both client ids and hosts.
  std::set<std::string, std::less<>> accounts_;
};

/// Reads the switches in this transaction, and refuses an assistant that is off.
Status checkSwitches(Transaction& reading, const Caller& caller);

}  // namespace postern
