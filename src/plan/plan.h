#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/instant.h"
#include "filter/filter.h"
#include "surface/publication.h"

namespace postern {

/// What a source returns in place of a value that is not null. `Email` keeps the first letter and
/// the domain of a well-formed address.
enum class Mask { None, Whole, Email };

struct Column {
  const Field* field;
  Mask mask;
  std::optional<Filter> shown_if;  ///< In other rows the cell is null.
};

/// Nulls come before every value.
struct OrderTerm {
  const Field* field;  ///< Null for the entity's row id.
  bool descending = false;
  bool breaks_ties = false;  ///< Part of the key, and not asked for.
  /// If set, by a hash under this secret, since the order would tell of values that are held back.
  std::string scrambling;
};

/// Rows of one entity. A source gives the cells of `columns`, then those of `order`.
struct Selection {
  const Entity* entity = nullptr;
  const Relation* relation = nullptr;  ///< For an include: how its rows hang from the parent's.
  std::vector<Column> columns;
  Filter filter;       ///< With the caller's rules in it.
  bool by_id = false;  ///< Finding no row is NotFound.
  std::vector<OrderTerm> order;
  bool can_page = false;
  std::vector<Value> after;  ///< If not empty, start past the row with these `order` values.
  std::vector<Selection> includes;
};

/// One step to a parent row, which counts only if it passes `rule`.
struct Hop {
  const Relation* relation;
  const Entity* target;
  Filter rule;
};

struct Group {
  std::vector<Hop> path;
  const Field* field = nullptr;
  std::optional<Bucket> bucket;
};

struct Measure {
  enum class Op { Count, CountDistinct, Sum, Avg, Min, Max };
  static constexpr std::array<std::string_view, 6> kNames{
      "count", "count_distinct", "sum", "avg", "min", "max"};

  Op op;
  const Field* field;  ///< Null to count rows.

  bool adds() const { return op == Op::Sum || op == Op::Avg; }
};

/// A source gives the cells of `groups`, then those of `measures`, then those of `order`.
struct Aggregation {
  struct Order {
    size_t output;
    bool descending;
  };

  const Entity* entity = nullptr;
  Filter filter;
  std::vector<Group> groups;
  std::vector<Measure> measures;
  std::vector<Field> outputs;  ///< The name and type of each cell.
  std::vector<Order> order;
  std::vector<Value> after;  ///< As in a Selection.
};

/// One call of a named tool. A source gives one row, with 1 or 0 for each probe, and the rows of
/// each part as related ones: the cells of the result's fields, then those of its order.
struct Report {
  /// The rows and fields that stand in for an entity in the owner's SQL.
  struct View {
    const Entity* entity = nullptr;
    bool is_fenced = false;  ///< No condition from outside may run on a row that `filter` denies.
    std::vector<Column> columns;
    Filter filter;
  };
  /// Whether the view has a row.
  struct Probe {
    std::string entity;
    std::string field;  ///< The one that the row must have, if any.
    View view;
  };
  struct Part {
    const ResultSet* result;
    int64_t limit;
    std::vector<Value> after;  ///< As in a Selection.
    std::vector<View> views;   ///< One for each entity in the SQL, in order.
  };

  const NamedTool* tool;
  const Corpus* corpus = nullptr;          ///< If set, it is read in place of the tenant's source.
  std::map<std::string, Value> arguments;  ///< A user's value is under "user.PATH".
  std::string search_terms;
  std::vector<Probe> probes;
  std::vector<Part> parts;
};

/// A read with the caller's policy already in it. Only the Planner makes one, and sources run
/// nothing else. It must not outlive its caller.
class Plan {
 public:
  /// The most rows that one include gives for one parent.
  static constexpr int64_t kMostRelated = 100;

  const Caller& caller() const { return caller_; }
  const Settings& settings() const { return publication_->settings(); }
  const Limits& limits() const { return settings().limits; }
  const PublicationPtr& publication() const { return publication_; }
  const Surface& surface() const { return publication_->surface(); }
  const Catalog& catalog() const {
    return corpus() != nullptr ? corpus()->catalog : surface().catalog;
  }
  Deadline deadlineFromNow() const {
    return std::chrono::steady_clock::now() + std::chrono::milliseconds(limits().query_ms);
  }

  /// The URL of the caller's tenant's source, or of the corpus that is read.
  const std::string& source() const {
    return corpus() != nullptr ? corpus()->source : publication_->sourceOf(caller_.tenant);
  }

  /// Whether Postern writes to that source; and so keeps settings there that can pause a
  /// connection.
  bool mayBePaused() const {
    return publication_->isWritable() && corpus() == nullptr && caller_.user;
  }

  /// Exactly one of these is not null.
  const Selection* selection() const { return std::get_if<Selection>(&work_); }
  const Aggregation* aggregation() const { return std::get_if<Aggregation>(&work_); }
  const Report* report() const { return std::get_if<Report>(&work_); }

  /// Sources give one row more than this, and than kMostRelated, to show that more remain.
  int64_t limit() const { return limit_; }

  /// What a cursor for this read is bound to.
  const std::string& cursorContext() const { return cursor_context_; }

 private:
  friend class Planner;
  using Work = std::variant<Selection, Aggregation, Report>;

  const Corpus* corpus() const { return report() != nullptr ? report()->corpus : nullptr; }

  Plan(PublicationPtr publication, const Caller& caller, Work work, int64_t limit,
       std::string cursor_context)
      : publication_(std::move(publication)),
        caller_(caller),
        work_(std::move(work)),
        limit_(limit),
        cursor_context_(std::move(cursor_context)) {}

  PublicationPtr publication_;
  const Caller& caller_;
  Work work_;
  int64_t limit_;
  std::string cursor_context_;
};

}  // namespace postern
