#pragma once

#include <functional>

#include "config/diff/diff.h"
#include "query/filter/filter.h"

// What the files of the diff share. Each describes both sides as statements by subject, and decides
// for those that differ whether the change narrows.
namespace postern {

/// One side of a diff: a statement for each subject, such as "field email" and "mask".
using DiffFacts = std::map<std::string, std::string>;

/// Whether a change is proved narrowing.
using NarrowingTest = std::function<bool(const Difference&)>;

/// Adds a change for each subject whose statements differ.
void compareFacts(const std::string& entity, std::string_view kind, const DiffFacts& before,
                  const DiffFacts& after, const NarrowingTest& narrows, Differences& changes);

template <typename Range>
bool isSubset(const Range& part, const Range& whole) {
  return std::all_of(part.begin(), part.end(),
                     [&](const auto& item) { return contains(whole, item); });
}

/// Whether a limit has become no looser. 0 means no limit.
inline bool isTighterLimit(int64_t before, int64_t after) {
  return after > 0 && (before == 0 || after <= before);
}

void compareEntity(const Surface& before, const Surface& after, const std::string& name,
                   Differences& changes);
void compareSettings(const Settings& before, const Settings& after, Differences& changes);

/// Cuts two long statements down to where they differ, with some of what surrounds that.
void trimToDifference(std::string& before, std::string& after);

// The functions below compare row rules. True is a proof, and false means only that no proof was
// found.

/// Whether `rule` admits, for every caller, no row that `wider` does not. Fields and relations are
/// matched by name, so the two may be parsed against different catalogs.
bool admitsNoMore(const Filter& rule, const Filter& wider);

/// Returns the fields whose value in a new row `rule` dictates, and `earlier` did not dictate so.
Strings newlyPinned(const Filter& rule, const Filter& earlier);

}  // namespace postern
