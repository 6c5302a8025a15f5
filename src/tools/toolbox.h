#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "query/policy/publication.h"

namespace postern {

/// The definition of one tool, as one role gets it.
struct Tool {
  /// Selects the handler in ToolRunner::handlerFor. Message must stay last.
  enum class Kind {
    Describe,
    Query,
    Aggregate,
    NamedQuery,
    Self,
    Write,
    ListProposals,
    Withdraw,
    Function,
    Message
  };

  Kind kind;
  std::string entity;  ///< Empty where `entity` is an argument.
  std::string name;
  std::string title;
  std::string description;
  Json input_schema;
  Json example;           ///< Arguments that work for this caller.
  std::string operation;  ///< Set for Kind::Write.
  bool read_only = true;
  bool destructive = false;          ///< It can change or remove records without anyone's approval.
  const NamedTool* named = nullptr;  ///< Null for a generated tool.
  Json output_schema;
  const AppFunction* function = nullptr;
  const Agent* agent = nullptr;
};

/// The tools of one role, with or without those that need the write scope. Their order is fixed.
/// Immutable.
class Toolbox {
 public:
  Toolbox(const Publication& publication, const RoleView& view, bool writes);

  /// Makes an agent's toolbox, which has no listing and no instructions.
  explicit Toolbox(std::vector<Tool> tools);

  const std::vector<Tool>& tools() const { return tools_; }
  const Tool* find(std::string_view name) const;

  /// Returns the JSON array that answers tools/list.
  const std::string& listing() const { return listing_; }

  /// Returns the text that tells an assistant how to use the server.
  const std::string& instructions() const { return instructions_; }

 private:
  std::vector<Tool> tools_;
  std::map<std::string, size_t, std::less<>> by_name_;
  std::string listing_;
  std::string instructions_;
};

/// Returns the name of every tool that any role has, in alphabetical order.
Strings everyToolName(const Publication& publication);

}  // namespace postern
