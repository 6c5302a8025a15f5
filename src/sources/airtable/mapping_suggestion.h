#pragma once

#include "sources/airtable/base_schema.h"
#include "sources/mirrors.h"

namespace postern {

/// Guesses how the base fills the entities of the config's "airtable"."schema", from names, types,
/// links and options, and from the hints in the config's folder if there are any.
Result<MappingSuggestion> guessMapping(const Config& config, const BaseSchema& schema);

}  // namespace postern
