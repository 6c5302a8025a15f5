#pragma once

#include "base/json.h"
#include "query/catalog/catalog.h"

// Helpers that build the schemas and descriptions of tools.
namespace postern {

Json property(Json type, std::string_view description);

/// Adds the choices to a schema as an "enum", unless there are too many.
Json withChoices(Json schema, const Strings& choices);
Json objectSchema(Json properties, const Strings& required = {});
Json idProperty(const Entity& entity, std::string_view lead);

/// Joins as many of the items as a description has room for, and counts the rest.
std::string bounded(const Strings& items, std::string_view separator);
std::string fieldSummary(const Entity& entity, const Field& field);

}  // namespace postern
