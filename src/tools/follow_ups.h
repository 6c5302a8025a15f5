#pragma once

#include "query/plan/planner.h"
#include "sources/source.h"
#include "tools/page.h"

namespace postern {

/// Looks for what would make the first page of a query or an aggregate mislead, and adds notes of
/// it: stored values that cannot be read, and rows that were missed only by letter case. A search
/// that fails or is slow costs the answer nothing but a note. All must outlive the coroutine.
Async<void> addFollowUpNotes(Source& source, const Planner& planner, const Plan& plan,
                             Listing& listing);

}  // namespace postern
