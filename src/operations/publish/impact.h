#pragma once

#include "config/diff/diff.h"
#include "state/store.h"

// What a publish would do to the surface, and to the assistants that are connected.
namespace postern {

struct Impact {
  Differences changes;
  /// A sentence for each table or column that appeared or vanished without changing the surface.
  Strings unseen_drift;
  bool ends_connections = false;
  /// The number of active connections. It is absent if no state was read.
  std::optional<int64_t> connections;

  int64_t widenings() const;

  /// Returns a line such as "2 changes: 1 widening, 1 narrowing. 3 connections must re-authorize."
  std::string summary() const;

  /// Returns the impact and these warnings as Markdown, for a pull request.
  std::string markdown(const Strings& warnings) const;
};

/// Returns the impact of going from one draft to the other.
Result<Impact> impactBetween(const Draft& before, const Draft& after);

/// Returns the impact that the past publish of this number had.
Result<Impact> impactOfPublish(Transaction& reading, int64_t number);

/// Returns the impact of publishing the draft now. `live` is null before the first publish.
Result<Impact> impactOf(Transaction& reading, const Publication* live, const Draft& draft,
                        Time now);

Json differenceAsJson(const Difference& change);

}  // namespace postern
