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

enum class Visibility { Hide, Mask, Show };
enum class ToolStyle { PerEntity, Compact };

/// What one role may do with one entity. Nothing is left to a default.
struct Policy {
  Strings operations;                        ///< Of "read", "create", "update", "delete", in order.
  std::map<std::string, Visibility> fields;  ///< Never lists a hidden one.
  std::map<std::string, Json> rows;          ///< Rules by operation.
  /// By field, then by "read", "create" or "update": the rows in which it may be read or set.
  std::map<std::string, std::map<std::string, Json>> field_rules;
  /// By "create" or "update": the fields that take only the caller's value. See tiesOf.
  std::map<std::string, Strings> tied_fields;

  /// Null if there is none.
  const Json& fieldRule(const std::string& field, const std::string& operation) const;
  /// A field that is shown only in some rows counts as hidden.
  Visibility visibilityOf(const std::string& field) const;
  /// Whether it has a read rule that some row could fail.
  bool limitsRows() const;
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
  bool before = true;  ///< Of the row as it is; for updates and deletes.
  bool after = true;   ///< Of the row as it will be; for creates and updates.

  bool operator==(const Check&) const = default;
};

/// How writes fill a field, and what they accept in it.
struct FieldInput {
  Json fallback;  ///< For a create that leaves it out.
  /// "{{now}}" or "{{user.PATH}}". Postern sets a field that has either, and nobody else can.
  std::string on_create;
  std::string on_update;
  bool required = false;
  Json schema;

  bool isStamped() const { return !on_create.empty() || !on_update.empty(); }
  bool operator==(const FieldInput&) const = default;
};

/// What the config says of one entity. In a Surface, some role can use it.
struct Exposure {
  std::string slug;  ///< Its part of a tool's name.
  std::string data_class;
  Json tenant;  ///< A rule that holds for every role and operation, "common", "rls" or null.
  Policy everyone;
  std::map<std::string, Policy> roles;
  std::map<std::string, std::string> writes;  ///< By operation; "propose" if absent.
  int64_t daily_ceiling = 0;                  ///< 0: none.
  std::vector<Check> checks;
  bool bypass_rls = false;  ///< The owner accepts that no policy of the database governs it.
  std::map<std::string, FieldInput> inputs;
  bool blind_create = false;  ///< A new row need not be one that its maker can read.
  std::string how_to_fill;
  std::map<std::string, Strings>
      summarizes;  ///< The fields that its rows are made from, by entity.
  std::map<std::string, std::string> handlers;  ///< By operation: what writes in place of SQL.

  const Policy& policyFor(const std::string& role) const;

  /// Whether any role can.
  bool isReadable() const;
  bool isWritable() const;
  bool allows(std::string_view operation) const;

  bool isDirect(const std::string& operation) const { return writes.contains(operation); }

  /// Whether that role could set the field in some row, by "create" or "update".
  bool letsSet(const std::string& role, const Field& shown, const std::string& operation) const;

  /// Every rule that holds for the role: of the tenant, of rows, of fields and of checks.
  std::vector<const Json*> rulesFor(const std::string& role) const;

  /// Every policy by its role; `everyone` has the empty name.
  std::vector<std::pair<std::string, const Policy*>> policies() const;

  bool operator==(const Exposure&) const = default;
};

/// What the config says of every entity in the source. A closed one keeps its fields and rules.
using Declarations = std::map<std::string, Exposure>;

/// The roles that any of them names, and "" for everyone else.
std::set<std::string> rolesIn(const Declarations& declared);

/// "role clerk", or what stands for "".
std::string roleInWords(const std::string& role);

/// Everything that assistants can reach, frozen at publish. Any change to it ends all tokens.
struct Surface {
  std::string source;  ///< As written, with ${NAME} unexpanded.
  std::string description;
  ToolStyle tool_style = ToolStyle::PerEntity;
  std::string scope_prefix = "data";
  Strings tools;
  Catalog catalog;  ///< Only what is shown, or what keys and rules need.
  std::map<std::string, Exposure> exposures;
  /// For each entity that `$via` leads to, open or closed, and by role ("" for everyone else): the
  /// list of rules that a row must pass to be read.
  std::map<std::string, std::map<std::string, Json>> followed_rules;
  bool generated_tools = true;  ///< Those that read.
  std::vector<NamedTool> named_tools;
  std::map<std::string, Corpus> corpora;
  AirtableMapping airtable;
  std::vector<AppFunction> functions;
  std::vector<Agent> agents;  ///< Only those that are exposed.

  /// A rule of one of its entities, with `$via` followed as for that role.
  Result<Filter> parseRule(const Json& rule, const std::string& entity, const std::string& role,
                           const NameObserver& observer = {}) const;

  /// The roles whose rules or fields differ from everyone's, and "" for everyone else.
  std::set<std::string> rolesOfRules() const;

  const AppFunction* function(std::string_view name) const;
  bool hasWritingFunction() const;

  /// The tool for one of allOperations() on an exposed entity.
  std::string toolName(const std::string& operation, const std::string& entity) const;

  bool operator==(const Surface&) const = default;
};

/// The stored forms. See docs/architecture.md.
Json encodeSurface(const Surface& surface);
Json encodeSettings(const Settings& settings);
Result<Surface> decodeSurface(const std::string& text);
Result<Settings> decodeSettings(const std::string& text);

}  // namespace postern
