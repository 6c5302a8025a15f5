#pragma once

#include "query/policy/surface.h"

namespace postern {

/// A role whose read rule lacks a test that keeps others within their account.
struct WideRole {
  std::string entity;
  std::string role;
  std::string path;  ///< The user's value that the missing test compares with.

  bool operator==(const WideRole&) const = default;
};

/// Finds the roles that can read beyond their account. A test counts as an account's if it compares
/// with one of the user's `data`, or finds the user among members. A test of a row's author does
/// not count, since a role is usually meant to see past that.
std::vector<WideRole> findWideRoles(const Surface& surface);

}  // namespace postern
