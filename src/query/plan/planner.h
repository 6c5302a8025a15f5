#pragma once

#include "base/text.h"
#include "query/plan/cursor.h"
#include "query/plan/plan.h"
#include "query/plan/request.h"

namespace postern {

/// Turns requests into plans, which are all that a source will read. It resolves a request against
/// what the caller may see, and puts the caller's row rules on every entity that the request
/// touches.
class Planner {
 public:
  /// The most relations in one path.
  static constexpr size_t kLongestPath = 3;

  Planner(PublicationPtr publication, const Caller& caller, const CursorCodec& cursors)
      : publication_(std::move(publication)),
        caller_(caller),
        cursors_(cursors),
        view_(publication_->viewFor(caller)) {}

  Result<Plan> query(const QueryRequest& request) const;
  Result<Plan> aggregate(const AggregateRequest& request) const;
  Result<Plan> namedQuery(const NamedQueryRequest& request) const;

  /// Returns the same query, changed to read the size and a slice of each value that may be long.
  static Plan sliced(Plan query, size_t from_byte = 0);

  /// Plans counts of the stored values that a query or aggregate relies on and that cannot be read
  /// as numbers or dates. Each plan gives one row, whose outputs are named after the fields.
  std::vector<Plan> unreadableCounts(const Plan& plan) const;

  /// A search for the rows that a query or aggregate missed only by letter case.
  struct CaseSearch {
    Plan plan;       ///< It counts those rows by their spellings.
    Strings folded;  ///< The texts that were asked for, case-folded.
  };
  std::optional<CaseSearch> searchInAnyCase(const Plan& plan) const;

  /// Returns a cursor context for this caller, this edition and the request in `subject`.
  std::string cursorContext(const Json& subject) const;

 private:
  std::string boundToCaller(std::string_view subject) const;
  Result<const Entity*> entityOf(const ReadRequest& request) const;
  Filter ruleFor(const Entity& entity) const;
  void addRulesToRelations(Filter& filter) const;
  Result<Filter> askedRows(const Entity& entity, const Json& where) const;
  /// Returns `asked` with the rules of the entity, and of each entity that `asked` reaches.
  Filter admitted(const Entity& entity, Filter asked) const;
  const Dialect& dialect() const { return publication_->surface().catalog.dialect; }

  /// Reads "Field", "Relation.Field" or "Field.key".
  Result<Operand> operand(const Entity& entity, std::string_view name) const;
  Plan followUp(Aggregation aggregation) const;

  Result<Selection> select(const Entity& entity, const Strings& fields, const Strings& sort) const;
  Status include(Selection& parent, std::string_view path, size_t depth) const;
  Result<GroupKey> group(const Entity& entity, std::string_view name) const;
  Status addMeasure(Aggregation& aggregation, const MeasureRequest& request) const;
  Status addOrder(Aggregation& aggregation, const Strings& sort) const;
  NamedQuery::View viewOfPiece(const SqlPiece& piece, const NamedQuery& named_query) const;
  void addProbes(const std::vector<DataRequirement>& needs, NamedQuery& named_query) const;

  const PublicationPtr publication_;
  const Caller& caller_;
  const CursorCodec& cursors_;
  const RoleView& view_;
};

/// Refuses a `limit` outside 1 to kLargestLimit.
Status checkLimit(int64_t limit);

/// Returns the terms that sort an operand. Where it has no type, numbers come before other values.
std::vector<OrderTerm::By> orderOf(const Operand& sorted);

/// Returns the column for a field, with its mask and the rule for the rows that show it.
Column columnOf(const Entity& entity, const Field& field, const RoleView& view,
                const Caller& caller);

/// Returns the filter for the row that a tool's `id` names.
Result<Filter> matchId(const Entity& entity, Json id);

/// Reads "-Name" as Name, descending. A name that `is_name` accepts whole is never split.
std::pair<std::string_view, bool> splitSortTerm(
    std::string_view term, const std::function<bool(std::string_view)>& is_name);

/// Rewrites a person's query as `"word" OR "a phrase"`, which FTS5 and websearch_to_tsquery read
/// alike. No operator of either survives, and the commonest English words are dropped if others
/// remain.
Result<std::string> searchTerms(std::string_view query);

}  // namespace postern
