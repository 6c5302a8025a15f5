#pragma once

#include <functional>

#include "identity/accounts/switches.h"

namespace postern {

/// Forwards to Admission, for the code that does not call it yet.
struct SwitchBoard {
  Status checkAssistant(const Caller& caller, std::string_view tool = {}) const {
    return assistant(caller, tool);
  }

  std::function<Status(const Caller&)> checkPerson;
  std::function<Status(const Caller&, std::string_view)> assistant;
};

}  // namespace postern
