#pragma once

#include <string>

#include "query/catalog/catalog.h"

namespace postern {

/// Returns a commented postern.jsonc that lists every entity. Fields that look like credentials
/// start hidden, and so does JSON if `hides_json`. Contact details start masked, as do fields that
/// `catalog` marks. Entities start closed unless `expose_reads`, and even then if they could reveal
/// such a field.
std::string starterConfig(const std::string& name, const std::string& source_url,
                          const Catalog& catalog, bool expose_reads, bool hides_json = true);

}  // namespace postern
