#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "base/caller.h"
#include "state/store.h"

// What is turned off, as requests meet it. Every refusal is Disabled. A tenant that is off is met
// earlier, since it has no credentials in good standing.
namespace postern {

/// As of one reading. Immutable.
class Switches {
 public:
  static Result<Switches> read(Transaction& reading);

  bool isEmpty() const {
    return !everything_ && tools_.empty() && clients_.empty() && accounts_.empty();
  }

  /// For a person who acts themselves: refuses if they are off, or the client that they use is.
  Status checkPerson(const Caller& caller) const;
  /// For an assistant: the same, and refuses if everything is off, or the tool, if one is named.
  Status checkAssistant(const Caller& caller, std::string_view tool = {}) const;

 private:
  bool everything_ = false;
  std::set<std::string, std::less<>> tools_;
  std::set<std::string, std::less<>> clients_;  // Ids and hosts.
  std::set<std::string, std::less<>> accounts_;
};

/// Switches::checkAssistant by a fresh reading, for what is not done on every request.
Status checkSwitches(Transaction& reading, const Caller& caller, std::string_view tool = {});

/// The latest reading. It never looks at the store by itself: whoever follows the store's revision
/// reloads it before serving a request of a new one. Thread-safe.
class SwitchBoard {
 public:
  /// Blocks. Calls must not overlap.
  Status reload(Store& store);

  Status checkPerson(const Caller& caller) const;
  Status checkAssistant(const Caller& caller, std::string_view tool = {}) const;

 private:
  std::shared_ptr<const Switches> latest() const;

  std::atomic<bool> is_all_on_ = true;
  mutable std::mutex mutex_;
  std::shared_ptr<const Switches> latest_;
};

}  // namespace postern
