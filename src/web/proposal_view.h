#pragma once

#include "base/json.h"
#include "query/catalog/catalog.h"

// A proposal as the desk gives it, laid out for approvals.html.
namespace postern {

/// Such as "Update 2 records in guests".
std::string proposalTitle(const Json& proposal);

Json proposalCard(const Json& proposal, const Catalog& view);

}  // namespace postern
