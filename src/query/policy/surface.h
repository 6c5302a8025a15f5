#pragma once

#include <map>
#include <set>
#include <string>

#include "base/json.h"
#include "query/catalog/catalog.h"
#include "query/filter/parser.h"
#include "query/policy/named_tool.h"
#include "query/policy/settings.h"

namespace postern {

/// How much of a field a role sees, from least to most.
enum class Visibility { Hide, Mask, Show };
enum class ToolStyle { PerEntity, Compact };

/// What one role may do with one entity. Nothing is left to a default.
struct Policy {
  /// Some of "read", "create", "update" and "delete", in that order.
  Strings operations;
  std::map<std::string, Visibility> fields;  ///< A hidden field is not listed.
  std::map<std::string, Json> rows;          ///< Rules by operation.
  /// The rows in which a field may be read or set, by field and then by "read", "create" or
  /// "update".
  std::map<std::string, std::map<std::string, Json>> field_rules;
  /// The fields that take only the caller's own value, by "create" or "update". See filter/rule.h.
  std::map<std::string, Strings> tied_fields;

  /// Returns a field's rule for an operation, or null if it has none.
  const Json& fieldRule(const std::string& field, const std::string& operation) const;
  /// Returns how a field is shown. One that is shown only in some rows counts as hidden.
  Visibility visibilityOf(const std::string& field) const;
  /// Whether it has a read rule that some row could fail.
  bool limitsRows() const;
  /// Returns the rule for an operation's rows, or null if it has none.
  const Json& rowRule(const std::string& operation) const;
  bool reads() const { return contains(operations, "read"); }
  bool writes() const { return operations.size() > (reads() ? 1U : 0U); }
  bool operator==(const Policy&) const = default;
};

/// A condition on writes, with the owner's own code and words for its refusal.
struct Check {
  std::string code;
  std::string message;
  Json rule;  ///< Null if it only names an error that the database raises.
  Strings operations;
  bool before = true;  ///< It tests the row as it is, in updates and deletes.
  bool after = true;   ///< It tests the row as it will be, in creates and updates.

  bool operator==(const Check&) const = default;
};

/// How writes fill a field, and what they accept in it.
struct FieldInput {
  Json fallback;  ///< The value for a create that leaves the field out.
  /// "{{now}}" or "{{user.PATH}}". Postern sets a field that has either, and nobody else can.
  std::string on_create;
  std::string on_update;
  bool required = false;
  Json schema;

  bool isStamped() const { return !on_create.empty() || !on_update.empty(); }
  bool operator==(const FieldInput&) const = default;
};

/// What the config says of one entity. A Surface holds only those that some role can use.
struct Exposure {
  std::string slug;  ///< Its part of a tool's name.
  std::string data_class;
  Json tenant;  ///< A rule that holds for every role and operation, "common", "rls" or null.
  Policy everyone;
  std::map<std::string, Policy> roles;
  /// "direct" for each operation that needs no approval.
  std::map<std::string, std::string> writes;
  int64_t daily_ceiling = 0;  ///< 0 means no ceiling.
  std::vector<Check> checks;
  bool bypass_rls = false;  ///< The owner accepts that no policy of the database governs it.
  std::map<std::string, FieldInput> inputs;
  bool blind_create = false;  ///< A new row need not be one that its maker can read.
  std::string how_to_fill;
  /// The fields that its rows are made from, by entity.
  std::map<std::string, Strings> summarizes;
  /// The handler that writes in place of SQL, by operation.
  std::map<std::string, std::string> handlers;

  const Policy& policyFor(const std::string& role) const;

  /// These tell whether any role has the operation.
  bool isReadable() const { return allows("read"); }
  bool isWritable() const;
  bool allows(std::string_view operation) const;

  bool isDirect(const std::string& operation) const { return writes.contains(operation); }

  /// Whether that role could set the field in some row, by "create" or "update".
  bool letsSet(const std::string& role, const Field& shown, const std::string& operation) const;

  /// Returns every rule that holds for the role: of the tenant, of rows, of fields and of checks.
  std::vector<const Json*> rulesFor(const std::string& role) const;

  /// Whether this entity keeps rows from the role that `summary`, which is made from it, would
  /// count.
  bool keepsRowsFrom(const Exposure& summary, const std::string& role) const;

  /// Returns every policy with its role. `everyone` has the empty name.
  std::vector<std::pair<std::string, const Policy*>> policies() const;

  bool operator==(const Exposure&) const = default;
};

/// What the config says of every entity in the source. A closed one keeps its fields and rules.
using Declarations = std::map<std::string, Exposure>;

/// Returns the roles that any entity names, and "" for everyone else.
std::set<std::string> rolesIn(const Declarations& declared);

/// Returns "role clerk" for a message, or the words for everyone else.
std::string roleInWords(const std::string& role);

/// Which tables and fields of an Airtable base are mirrored, and as what.
struct AirtableMapping {
  std::string schema;  ///< The SQL that makes an empty mirror. Empty if nothing is mirrored.
  /// The stored layouts by tenant. The one under "" serves every other tenant.
  std::map<std::string, Json> layouts;

  bool operator==(const AirtableMapping&) const = default;
};

/// Everything that assistants can reach, frozen at publish. Any change to it ends all tokens.
struct Surface {
  std::string source;  ///< As written, with ${NAME} unexpanded.
  std::string description;
  ToolStyle tool_style = ToolStyle::PerEntity;
  std::string scope_prefix = "data";
  Strings tools;
  Catalog catalog;  ///< Only what is shown, or what keys and rules need.
  std::map<std::string, Exposure> exposures;
  /// The lists of read rules of each entity that `$via` leads to, open or closed, by role. The role
  /// "" is everyone else.
  std::map<std::string, std::map<std::string, Json>> followed_rules;
  bool generated_tools = true;  ///< Whether the generated tools for reading are offered.
  std::vector<NamedTool> named_tools;
  std::map<std::string, Corpus> corpora;
  AirtableMapping airtable;
  std::vector<AppFunction> functions;
  std::vector<Agent> agents;  ///< Only those that are exposed.

  /// Parses a rule of one of its entities, following `$via` into the rules that hold for the role.
  Result<Filter> parseRule(const Json& rule, const std::string& entity, const std::string& role,
                           const NameObserver& observer = {}) const;

  /// Returns the list of rules that `$via` follows into the entity for a role, or null if no `$via`
  /// leads there.
  const Json* followedRules(const std::string& entity, const std::string& role) const;

  /// Returns the roles whose rules or fields differ from everyone's, and "" for everyone else.
  std::set<std::string> rolesOfRules() const;

  const AppFunction* function(std::string_view name) const { return findNamed(functions, name); }
  bool hasWritingFunction() const;

  /// Returns the name of the generated tool for an operation on an exposed entity.
  std::string toolName(const std::string& operation, const std::string& entity) const;

  bool operator==(const Surface&) const = default;
};

/// These convert to and from the JSON in which a publication is stored.
Json encodeSurface(const Surface& surface);
Json encodeSettings(const Settings& settings);
Result<Surface> decodeSurface(const std::string& text);
Result<Settings> decodeSettings(const std::string& text);

}  // namespace postern
