#pragma once

#include "sources/airtable/layout.h"

// Which field of a table fills which field of an entity, judged by an app's hints. See
// docs/airtable-mapping.md for their form.
namespace postern {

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

/// 1 if `name` has just the words of `own` or of a synonym, less if it has others too, and else 0.
double likenessOf(std::string_view name, std::string_view own, const Json& synonyms);

/// In the entity's order. No field of the table is used twice. `hints` are those of the entity.
std::vector<FieldGuess> guessFields(const Catalog& catalog, const Entity& entity, const Json& hints,
                                    const BaseTable& table, const TableGuesses& tables);

}  // namespace postern
