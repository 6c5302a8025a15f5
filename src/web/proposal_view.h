#pragma once

#include "base/json.h"
#include "query/catalog/catalog.h"

// Lays out a proposal from Desk::list for approvals.html.
namespace postern {

/// Returns a title such as "Update 2 records in guests".
std::string proposalTitle(const Json& proposal);

Json proposalCard(const Json& proposal, const Catalog& view);

}  // namespace postern
