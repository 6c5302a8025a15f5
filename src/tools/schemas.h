#pragma once

#include "base/json.h"
#include "query/catalog/catalog.h"

// The pieces of which tools' schemas and descriptions are made.
namespace postern {

Json property(Json type, std::string_view description);

/// Adds an enumeration, unless it would be long.
Json withChoices(Json schema, const Strings& choices);
Json objectSchema(Json properties, const Strings& required = {});
Json idProperty(const Entity& entity, std::string_view lead);

/// As many of the items as a description has room for.
std::string bounded(const Strings& items, std::string_view separator);
std::string fieldSummary(const Entity& entity, const Field& field);

}  // namespace postern
