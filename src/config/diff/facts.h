#pragma once

#include <functional>

#include "config/diff/diff.h"

// The parts of a diff. Each describes both sides as facts, and judges those that differ.
namespace postern {

/// Statements by subject.
using Facts = std::map<std::string, std::string>;

/// Whether a change is proved narrowing.
using Judge = std::function<bool(const Difference&)>;

/// Adds a change for each subject whose statements differ.
void compareFacts(const std::string& entity, std::string_view kind, const Facts& before,
                  const Facts& after, const Judge& judge, Differences& changes);

template <typename Range>
bool isSubset(const Range& part, const Range& whole) {
  return std::all_of(part.begin(), part.end(),
                     [&](const auto& item) { return contains(whole, item); });
}

/// For a limit where 0 is none.
inline bool isTighterLimit(int64_t before, int64_t after) {
  return after > 0 && (before == 0 || after <= before);
}

void compareEntity(const Surface& before, const Surface& after, const std::string& name,
                   Differences& changes);
void compareSettings(const Settings& before, const Settings& after, Differences& changes);

}  // namespace postern
