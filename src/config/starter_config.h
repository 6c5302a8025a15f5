#pragma once

#include <string>

#include "query/catalog/catalog.h"

namespace postern {

/// The text of a commented postern.jsonc that lists every entity. Fields that look like credentials
/// or JSON start hidden, and contact details masked, like any that `catalog` marks as masked.
/// Entities start closed unless `expose_reads`, and even then if they could give away either kind.
std::string starterConfig(const std::string& name, const std::string& source_url,
                          const Catalog& catalog, bool expose_reads);

}  // namespace postern
