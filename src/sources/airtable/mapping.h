#pragma once

#include "config/config.h"
#include "sources/airtable/mirror_draft.h"
#include "sources/mirrors.h"

namespace postern {

/// Returns the tables that the config's "airtable"."schema" creates, with the relations that its
/// entities declare.
Result<MirrorBlueprint> blueprintOf(const Config& config);

/// Returns the entity whose key the field holds, or nothing.
std::string linkTargetOf(const Catalog& catalog, const Entity& entity, const std::string& field);

/// Reads the "confirmed" and "tables" of `node`. The layout is not bound.
Layout readMapping(const ConfigNode& node, const MirrorBlueprint& blueprint);

/// Guesses how the base fills the entities of the config's "airtable"."schema", from names, types,
/// links and options, and from the hints in the config's folder if there are any.
Result<MappingSuggestion> guessMapping(const Config& config, const BaseSchema& schema);

// Guesses which field of a table fills which field of an entity, from an app's hints.
// docs/how-to/airtable.md describes those.

struct FieldGuess {
  const Field* column = nullptr;
  const BaseField* field = nullptr;
  double score = 0;
  Json values;  ///< As in ColumnLayout.
  int64_t divide_by = 1;
  Strings doubts;
};

/// The table that each entity is taken to come from.
using TableGuesses = std::map<std::string, const BaseTable*>;

/// Returns 1 if `name` has exactly the words of `own` or of a synonym, 0.5 if it has others too,
/// and otherwise 0.
double likenessOf(std::string_view name, std::string_view own, const Json& synonyms);

/// Returns the guesses in the order of the entity's fields. No field of the table is used twice.
/// `hints` are the entity's own.
std::vector<FieldGuess> guessFields(const Catalog& catalog, const Entity& entity, const Json& hints,
                                    const BaseTable& table, const TableGuesses& tables);

}  // namespace postern
