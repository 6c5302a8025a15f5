#pragma once

#include "query/policy/surface.h"

namespace postern {

/// A role whose read rule lacks a test that keeps others within their account.
struct WideRole {
  std::string entity;
  std::string role;
  std::string path;  ///< Of the user's value in that test.

  bool operator==(const WideRole&) const = default;
};

/// An account's test compares with one of the user's `data`, or finds the user among members. A
/// test of a row's own author is none, since a role is usually there to see past that.
std::vector<WideRole> findWideRoles(const Surface& surface);

}  // namespace postern
