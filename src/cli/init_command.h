#pragma once

#include "cli/commands.h"
#include "query/catalog/catalog.h"

namespace postern {

/// Says what init has written for this catalog, and what to do next.
void reportStarter(const Options& options, const Catalog& catalog);

}  // namespace postern
