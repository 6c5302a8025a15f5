#pragma once

#include "operations/base44/app.h"

// Base44's "rls" as Postern's rules.
namespace postern {

/// Rules by "read", "create", "update" and "delete". Each is there, if only as true.
using RulesByOperation = std::map<std::string, Json>;

struct Base44Rules {
  RulesByOperation rows;
  std::map<std::string, RulesByOperation> fields;
  Strings roles;  ///< Those that some rule names.
};

/// Refuses, by position, each rule that has no equal in Postern.
Result<Base44Rules> translateRls(const Base44Entity& entity);

/// Both rules at once.
Json bothRules(const Json& first, const Json& second);

/// Whether the rule admits every row or none for the role, if that alone settles it. An empty role
/// stands for all that no rule names, and for callers without one.
std::optional<bool> truthFor(const Json& rule, const Entity& table, const std::string& role);

}  // namespace postern
