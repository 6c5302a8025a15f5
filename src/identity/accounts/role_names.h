#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

// Any text can be a role, and one that the config does not name gets what everyone else does. So a
// misspelt role would escape the limits of the one that was meant.
namespace postern {

class Publication;

constexpr const char* kDefaultRole = "user";

/// The roles that a publication names: on entities and tools, in rules, and in its settings.
class RoleNames {
 public:
  RoleNames() = default;
  explicit RoleNames(const Publication& publication);

  /// Sorted, with the default role.
  const Strings& all() const { return all_; }
  bool knows(std::string_view role) const { return contains(all_, role); }

  /// Refuses to give a person an unknown role if entities or rules set roles apart, or if it is one
  /// typing error from a known role. The message ends with `remedy`.
  Status checkGiven(const std::string& role, std::string_view remedy) const;

  /// A role that may have less than everyone else, and that `role` is or misspells; else empty.
  std::string restrictedRoleLike(std::string_view role) const;

 private:
  Strings all_{kDefaultRole};
  Strings restricted_;
};

}  // namespace postern
