#pragma once

#include <optional>

#include "query/plan/plan.h"
#include "query/plan/write_request.h"

namespace postern {

/// An entity that the caller can read.
struct Target {
  const Entity* table;  ///< With its key, and the fields that rules need.
  const Entity* shown;  ///< As the caller knows it.
  std::vector<Column> columns;
  Filter readable;
};

/// What a row must pass to be written, and what is said if it does not.
struct Condition {
  Filter filter;
  Error refusal;
  bool before = true;
  bool after = true;
};

/// The caller's right to one operation on one entity.
struct Permit {
  Target target;
  std::vector<Condition> conditions;  ///< In the order in which they are reported.
  const Exposure* exposure;
  bool is_direct;
};

/// A write with the caller's policy in it. Only a WritePlanner makes one.
class WritePlan {
 public:
  struct Step {
    Filter id;       ///< Not for a create.
    Cells values;    ///< Of the fields' types; JSON as its text.
    Strings pinned;  ///< The fields whose value a rule, a stamp or a default dictates.
  };

  const std::string& operation() const { return operation_; }
  const Permit& permit() const { return permit_; }
  const std::vector<Step>& steps() const { return steps_; }

 private:
  friend class WritePlanner;
  WritePlan(std::string operation, Permit permit)
      : operation_(std::move(operation)), permit_(std::move(permit)) {}

  std::string operation_;
  Permit permit_;
  std::vector<Step> steps_;
};

/// The one gate to writing. What it gives must not outlive its publication.
class WritePlanner {
 public:
  WritePlanner(const Publication& publication, const Caller& caller)
      : publication_(publication), caller_(caller), view_(publication.viewFor(caller)) {}

  Result<WritePlan> plan(const WriteRequest& request) const;

  /// Nothing where the caller has no such right. For the rows that a write refers to or reaches.
  std::optional<Target> target(std::string_view entity) const;
  /// The same for the row that a key names. With no columns, a closed entity that `$via` follows.
  std::optional<Target> parent(std::string_view entity) const;
  std::optional<Permit> permit(std::string_view entity, const std::string& operation) const;

 private:
  Filter bound(const Json& rule, const Entity& table) const;
  Status addFieldConditions(const WriteRequest& request, Permit& right) const;
  Cells addTieConditions(const WriteRequest& request, Permit& right) const;

  const Publication& publication_;
  const Caller& caller_;
  const RoleView& view_;
};

/// A value for a field, as a Step holds it. Refuses what the source would round or cut without a
/// word.
Result<Value> valueToStore(const Json& json, const Field& field, Dialect dialect);

/// The refusal, saying which of several records it is about.
Failure inRecord(Error error, size_t index, size_t count);

}  // namespace postern
