#pragma once

#include "plan/cursor.h"
#include "plan/plan.h"
#include "plan/request.h"

namespace postern {

/// The one gate to data. It resolves a request against what the caller may see, and puts the
/// caller's row rules on every entity that the request touches.
class Planner {
 public:
  /// The most relations in one path of `include` or `group_by`.
  static constexpr size_t kLongestPath = 3;

  Planner(PublicationPtr publication, const Caller& caller, const CursorCodec& cursors)
      : publication_(std::move(publication)),
        caller_(caller),
        cursors_(cursors),
        view_(publication_->viewFor(caller)) {}

  Result<Plan> query(const QueryRequest& request) const;
  Result<Plan> aggregate(const AggregateRequest& request) const;
  Result<Plan> report(const ReportRequest& request) const;

  /// A cursor context for this caller, this surface and the request that `subject` spells out.
  std::string cursorContext(const Json& subject) const;

 private:
  std::string boundToCaller(std::string_view subject) const;
  Result<const Entity*> entityOf(const ReadRequest& request) const;
  Filter ruleFor(const Entity& entity) const;
  void addRulesToRelations(Filter& filter) const;
  /// With the rules of related entities in it, and without the entity's own.
  Result<Filter> requestedRows(const Entity& entity, const Json& where) const;

  Result<Selection> select(const Entity& entity, const Strings& fields, const Strings& sort) const;
  Status include(Selection& parent, std::string_view path, size_t depth) const;
  Result<Group> group(const Entity& entity, std::string_view path) const;
  Report::View viewOfPiece(const SqlPiece& piece, const Report& report) const;
  void addProbes(const std::vector<Need>& needs, Report& report) const;

  const PublicationPtr publication_;
  const Caller& caller_;
  const CursorCodec& cursors_;
  const RoleView& view_;
};

Status checkLimit(int64_t limit);

/// The field as the caller gets it.
Column columnOf(const Entity& entity, const Field& field, const RoleView& view,
                const Caller& caller);

/// The test for the row that a tool's `id` names.
Result<Filter> matchId(const Entity& entity, Json id);

/// Reads "-Name" as Name, descending. A name that `is_name` accepts whole is never split.
std::pair<std::string_view, bool> splitSortTerm(
    std::string_view term, const std::function<bool(std::string_view)>& is_name);

}  // namespace postern
