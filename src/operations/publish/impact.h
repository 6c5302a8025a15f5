#pragma once

#include "config/diff/diff.h"
#include "state/store.h"

// What a publish would do: to the surface, and to those who are connected.
namespace postern {

struct Impact {
  Differences changes;
  Strings unseen_drift;  ///< Sentences on tables and columns that came or went outside the surface.
  bool ends_connections = false;
  std::optional<int64_t> connections;  ///< That stand now. Absent where no state was asked.

  int64_t widenings() const;

  /// Such as "2 changes: 1 widening, 1 narrowing. 3 connections must re-authorize."
  std::string summary() const;

  /// For a pull request.
  std::string markdown(const Strings& warnings) const;
};

/// Of going from one to the other. `before` is what the source held when `live` was published.
Impact impactBetween(const Publication* live, const Inventory& before, const Draft& draft);

/// Of publishing the draft now.
Result<Impact> impactOf(Transaction& reading, const Publication* live, const Draft& draft,
                        Time now);

Json changeAsJson(const Difference& change);

}  // namespace postern
