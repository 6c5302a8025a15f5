#pragma once

#include "base/json.h"
#include "query/catalog/catalog.h"
#include "tools/toolbox.h"

// These functions make the descriptions and schemas from which a model chooses and fills in a tool.
// Each takes the caller's own view of the catalog. Schemas keep to what every client accepts: a
// plain object at the root, a type on everything, and no column's name as a property.
namespace postern {

Tool describeTool(const Catalog& catalog);
Tool queryTool(const Entity& entity, std::string name);

/// For these two, the catalog must not be empty.
Tool compactQueryTool(const Catalog& catalog);
Tool aggregateTool(const Catalog& catalog);

/// Returns an owner's named tool, as a role with this view of the catalog gets it.
Tool namedTool(const NamedTool& named, const Catalog& catalog);

/// Returns the tool that calls one of the application's functions.
Tool functionTool(const AppFunction& function);

/// Returns the tool that messages an agent. The caller's other `tools` limit what it can do.
Tool agentTool(const Agent& agent, const std::vector<Tool>& tools, bool writes);

/// Returns whether the role can write to an entity, or call a function that is not read-only.
bool canChange(const RoleView& view);

/// Returns the schemas of "reason" and "idempotency_key", which every change takes.
Json changeProperties();

/// Returns the tools with which a role changes records and follows its proposals, if it can change
/// anything.
std::vector<Tool> writeTools(const Surface& surface, const RoleView& view);

// The helpers below, in schemas.cpp, build the parts that several definitions share.

Json property(Json type, std::string_view description);

/// Adds the choices to a schema as an "enum", unless there are too many.
Json withChoices(Json schema, const Strings& choices);

/// Returns the schema of an object that may have any members.
Json openObject(std::string_view description);

/// Returns the schema of an object that has no members but these.
Json objectSchema(Json properties, const Strings& required = {});

/// Returns the schema of an answer, given the JSON types of some of its members by name. An array
/// is one of objects.
Json outputSchema(const std::map<std::string, std::string>& types, const Strings& required = {});

Json idProperty(const Entity& entity, std::string_view lead);

/// Joins as many of the items as a description has room for, and counts the rest.
std::string bounded(const Strings& items, std::string_view separator);
std::string fieldSummary(const Entity& entity, const Field& field);

}  // namespace postern
