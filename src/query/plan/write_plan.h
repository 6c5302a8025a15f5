#pragma once

#include <optional>

#include "query/plan/plan.h"
#include "query/plan/write_request.h"

namespace postern {

/// An entity together with what the caller may read of it.
struct Target {
  const Entity* table;  ///< The published entity, with the hidden fields that keys and rules need.
  const Entity* shown;  ///< The entity as the caller knows it.
  std::vector<Column> columns;
  Filter readable;
};

/// A test that a row must pass to be written, and the refusal to give if it fails.
struct Condition {
  Filter filter;
  Error refusal;
  bool before = true;  ///< Whether the row is tested before the write.
  bool after = true;   ///< Whether the row is tested after the write.
};

/// The caller's right to do one operation on one entity, or to undo it. Only a WritePlanner can
/// make one, and an Editor changes no row without one.
class Permit {
 public:
  WriteOperation operation() const { return operation_; }
  bool isForUndo() const { return is_for_undo_; }
  const Target& target() const { return target_; }
  const Entity& table() const { return *target_.table; }
  const Exposure& exposure() const { return *exposure_; }

  /// Returns the conditions in the order in which they are reported. The row rules come last.
  const std::vector<Condition>& conditions() const { return conditions_; }

  /// Returns whether the write takes effect without a person's approval.
  bool isDirect() const { return exposure_->isDirect(operationName(operation_)); }

 private:
  friend class WritePlanner;
  Permit(WriteOperation operation, Target target, const Exposure& exposure)
      : operation_(operation), target_(std::move(target)), exposure_(&exposure) {}

  WriteOperation operation_;
  bool is_for_undo_ = false;
  Target target_;
  const Exposure* exposure_;
  std::vector<Condition> conditions_;
};

/// A request with the caller's rules applied to it. Only a WritePlanner can make one.
class WritePlan {
 public:
  /// The write of one row.
  struct Step {
    Filter id;       ///< Finds the row of an update or a delete.
    Cells values;    ///< The new values, in their fields' types. JSON is held as text.
    Strings pinned;  ///< The fields whose value a rule, a stamp or a default dictates.
  };

  WriteOperation operation() const { return permit_.operation(); }
  const Permit& permit() const { return permit_; }
  const std::vector<Step>& steps() const { return steps_; }

 private:
  friend class WritePlanner;
  explicit WritePlan(Permit permit) : permit_(std::move(permit)) {}

  Permit permit_;
  std::vector<Step> steps_;
};

/// Decides what one caller may write. It does no I/O, and what it returns must not outlive the
/// publication.
class WritePlanner {
 public:
  WritePlanner(const Publication& publication, const Caller& caller)
      : publication_(publication), caller_(caller), view_(publication.viewFor(caller)) {}

  Result<WritePlan> plan(const WriteRequest& request) const;

  /// Returns the right that a cascade needs on an entity, if the caller has it.
  std::optional<Permit> permit(std::string_view entity, WriteOperation operation) const;

  /// Returns the right to take back what `permit` allows.
  Permit undoPermit(Permit permit) const;

  /// Returns the entity if the caller may read it.
  std::optional<Target> target(std::string_view entity) const;

  /// Returns the entity if the caller's foreign keys may point to it. Besides what `target`
  /// returns, that is a closed entity whose rule `$via` follows. Such a one has no columns.
  std::optional<Target> parent(std::string_view entity) const;

  /// Returns the entity with `readable` narrowed to the caller's own rows, which the application's
  /// triggers may update or delete for them. Returns nothing if the rules give its rows no owners.
  std::optional<Target> ownRows(std::string_view entity, WriteOperation operation) const;

  /// Returns the entities that the caller may read.
  const Catalog& catalog() const { return view_.catalog; }

 private:
  Filter bound(const Json& rule, const Entity& table) const;
  Filter tenantRule(const Exposure& exposure, const Entity& table) const;
  Status addFieldConditions(const WriteRequest& request, Permit& right) const;
  Cells addTieConditions(const WriteRequest& request, Permit& right) const;

  const Publication& publication_;
  const Caller& caller_;
  const RoleView& view_;
};

/// Converts a value to its field's type. Refuses what the source would silently round or cut.
Result<Value> valueToStore(const Json& json, const Field& field, const Dialect& dialect);

/// Returns the error with a sentence added that says which of several records it is about.
Failure inRecord(Error error, size_t index, size_t count);

}  // namespace postern
