#pragma once

#include "catalog/catalog.h"
#include "cli/commands.h"

namespace postern {

/// Says what init has written for this catalog, and what to do next.
void reportStarter(const Options& options, const Catalog& catalog);

}  // namespace postern
