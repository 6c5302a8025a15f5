#pragma once

#include "operations/base44/app.h"

// Translates a Base44 entity and its "rls" into Postern's config and rules.
namespace postern {

/// The rules for "read", "create", "update" and "delete". One that Base44 leaves out is true.
using RulesByOperation = std::map<std::string, Json>;

struct Base44Rules {
  RulesByOperation rows;
  std::map<std::string, RulesByOperation> fields;
  Strings roles;  ///< The roles that some rule names.
};

/// Refuses each rule that Postern cannot express, and names its position.
Result<Base44Rules> translateRls(const Base44Entity& entity);

/// Returns a rule that holds where both of these do.
Json bothRules(const Json& first, const Json& second);

/// Returns whether the rule admits every row or none, if the role alone decides that. The empty
/// role stands for every role that no rule names, and for callers without one.
std::optional<bool> truthFor(const Json& rule, const Entity& table, const std::string& role);

/// Returns the member of the config's "entities" that serves a Base44 entity. `own` is the owner's
/// settings for it, which can only narrow it.
Result<Json> translateEntity(const Base44Entity& entity, const Strings& operations,
                             const Json& own);

}  // namespace postern
