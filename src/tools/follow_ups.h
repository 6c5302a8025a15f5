#pragma once

#include "query/plan/planner.h"
#include "sources/source.h"
#include "tools/answer.h"

namespace postern {

/// Adds notes about what could make the first page of a query or an aggregate mislead: stored
/// values that cannot be read, and rows that were missed only by letter case. If a search for these
/// fails or is slow, the answer only gains a note. The arguments must outlive the coroutine.
Async<void> addFollowUpNotes(Source& source, const Planner& planner, const Plan& plan,
                             Listing& listing);

}  // namespace postern
