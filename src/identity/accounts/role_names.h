#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

// Any text can be a role, and a role that the config does not name gets what everyone else does. A
// misspelt role would therefore escape the limits of the intended one, so RoleNames catches it.
namespace postern {

class Publication;

constexpr const char* kDefaultRole = "user";

/// The roles that a publication names: on entities and tools, in rules, and in its settings.
class RoleNames {
 public:
  RoleNames() = default;
  explicit RoleNames(const Publication& publication);

  /// Returns the roles in order, including the default role.
  const Strings& all() const { return all_; }
  bool knows(std::string_view role) const { return contains(all_, role); }

  /// Refuses an unknown role if the config restricts any role, or if it is one typing error away
  /// from a known role. The message ends with `remedy`.
  Status checkGiven(const std::string& role, std::string_view remedy) const;

  /// Returns the restricted role that `role` is or misspells, or an empty text. A role is
  /// restricted if it may have less access than everyone else.
  std::string restrictedRoleLike(std::string_view role) const;

 private:
  Strings all_{kDefaultRole};
  Strings restricted_;
};

}  // namespace postern
