#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/json.h"
#include "base/json_schema/pattern.h"

// Shared by the code that reads a schema and the code that checks a value against it.
namespace postern {

/// A schema with its references resolved and its patterns compiled. It points into itself.
struct SchemaIndex {
  explicit SchemaIndex(Json schema);
  SchemaIndex(const SchemaIndex&) = delete;
  SchemaIndex& operator=(const SchemaIndex&) = delete;

  const Json root;
  bool refs_hide_siblings = false;  ///< Up to draft 7, keywords beside a $ref have no effect.
  bool has_unevaluated = false;     ///< It uses unevaluatedProperties or unevaluatedItems.
  /// The target of each $ref, by the schema that holds it.
  std::map<const Json*, const Json*> targets;
  std::map<std::string, Pattern, std::less<>> patterns;
  std::string flaw;  ///< The first reason not to publish it, if there is one.
};

/// Returns a keyword's number. It also reads text, since parseJson keeps long numbers as text.
std::optional<long double> schemaNumber(const Json& keyword);

}  // namespace postern
