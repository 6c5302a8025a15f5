#pragma once

#include "config/config.h"
#include "sources/airtable/base_schema.h"

namespace postern {

constexpr std::string_view kAirtableHintsName = "airtable-hints.json";

struct MappingSuggestion {
  std::string text;  ///< The members "confirmed" and "tables", with comments.
  int64_t tables = 0;
  int64_t doubts = 0;
};

/// Guesses how the base fills the entities of the config's "airtable"."schema", from names, types,
/// links and options, and from the hints in the config's folder if there are any.
Result<MappingSuggestion> proposeMapping(const Config& config, const BaseSchema& schema);

}  // namespace postern
