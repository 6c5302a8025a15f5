#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/pattern.h"

// What the two halves of JsonSchema share: reading a schema, and checking a value against it.
namespace postern {

/// A schema with its references resolved and its patterns compiled. It points into itself.
struct SchemaIndex {
  explicit SchemaIndex(Json schema);
  SchemaIndex(const SchemaIndex&) = delete;
  SchemaIndex& operator=(const SchemaIndex&) = delete;

  const Json root;
  bool refs_hide_siblings = false;  ///< Up to draft 7, keywords beside a $ref have no effect.
  bool has_unevaluated = false;     ///< It uses unevaluatedProperties or unevaluatedItems.
  std::map<const Json*, const Json*> targets;  ///< By the schema that holds the $ref.
  std::map<std::string, Pattern, std::less<>> patterns;
  std::string flaw;  ///< The first reason not to publish it, if there is one.
};

/// A keyword's number. parseJson gives one that no double holds as text, so text is read too.
std::optional<long double> schemaNumber(const Json& keyword);

}  // namespace postern
