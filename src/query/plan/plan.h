#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "query/catalog/instant.h"
#include "query/filter/filter.h"
#include "query/policy/publication.h"

namespace postern {

/// What a source returns in place of a value that is not null. `Email` keeps the first letter and
/// the domain of a well-formed address.
enum class Mask { None, Whole, Email };

/// One cell of a row. A stored value may be far longer than a reply, so a read asks only for the
/// part of it that can be shown.
struct Column {
  enum class Form {
    Whole,
    Start,     ///< A value of more than `most_bytes` may be cut, to some length beyond that.
    Measured,  ///< Like Start, but a BLOB is replaced by its size, in digits.
    Size,      ///< The value's size, or null for a number. The next column is its Slice.
    Slice,     ///< `most_bytes` bytes of the value, from `first_byte`; a number is whole.
  };

  const Field* field;
  Mask mask;
  std::optional<Filter> shown_if;  ///< The cell is null in rows that fail this.
  Form form = Form::Whole;
  size_t first_byte = 0;
  size_t most_bytes = 0;
  bool withholds_bytes = false;  ///< The reply gives only the size of a BLOB.
};

/// One step to a parent row, which counts only if it passes `rule`.
struct Hop {
  const Relation* relation;
  const Entity* target;
  Filter rule;
};

/// What is sorted, grouped or measured: a field of the row or of a parent, or a place in its JSON.
struct Operand {
  const Field* field = nullptr;
  std::vector<Hop> path;
  Strings json_path;
};

/// One term of a sort order. Nulls come after every value, in both directions.
struct OrderTerm {
  enum class By {
    /// The value as its declared type, or null if it cannot be read so. Without a type, as in JSON,
    /// only numbers count.
    Meaning,
    Identity,  ///< The value that tells one group from another.
    Stored,    ///< The value as the source's own index has it.
    Bytes,     ///< The stored value without its collation, under which two keys may tie.
    Hash,      ///< A hash keyed by `text`, for a hidden key that its order would reveal.
    RowId,     ///< The row id named in `text`. With a field, only where that is null.
  };

  By by;
  Operand operand;
  bool descending = false;
  std::string text;

  bool breaksTies() const { return by != By::Meaning && by != By::Identity; }
};

/// A read of one entity's rows. A source returns the cells of `columns`, then those of `order`.
struct Selection {
  const Entity* entity = nullptr;
  const Relation* relation = nullptr;  ///< For an include, the relation from the parent.
  std::vector<Column> columns;
  Filter filter;       ///< It includes the caller's rules.
  bool by_id = false;  ///< Finding no row is NotFound.
  std::vector<OrderTerm> order;
  bool can_page = false;
  std::vector<Value> after;  ///< If not empty, start past the row with these `order` values.
  std::vector<Selection> includes;
};

struct GroupKey {
  Operand operand;
  std::optional<Bucket> bucket;
};

struct Measure {
  /// A request can name those in kNames. The rest count the values that cannot be read.
  enum class Op { Count, CountDistinct, Sum, Avg, Min, Max, UnreadableNumbers, UnreadableDates };
  static constexpr std::array<std::string_view, 6> kNames{
      "count", "count_distinct", "sum", "avg", "min", "max"};

  Op op;
  Operand operand;  ///< It has no field for a count of rows.

  bool picksOne() const { return op == Op::Min || op == Op::Max; }
  bool adds() const { return op == Op::Sum || op == Op::Avg; }
};

/// A read of totals. A source returns the cells of `groups`, then those of `measures`, then those
/// of `order`.
struct Aggregation {
  struct Order {
    size_t output;
    bool descending;
    OrderTerm::By by = OrderTerm::By::Meaning;
  };

  const Entity* entity = nullptr;
  Filter filter;
  std::vector<GroupKey> groups;
  std::vector<Measure> measures;
  std::vector<Field> outputs;  ///< The name and type of each cell.
  std::vector<Order> order;
  std::vector<Value> after;  ///< As in a Selection.

  /// Returns the operand whose stored values an output shows, or null for a count, sum or bucket.
  const Operand* storedOperand(size_t output) const {
    if (output < groups.size()) return groups[output].bucket ? nullptr : &groups[output].operand;
    const Measure& measure = measures[output - groups.size()];
    return measure.picksOne() ? &measure.operand : nullptr;
  }
};

/// One call of a named tool. A source gives one row, with 1 or 0 for each probe, and the rows of
/// each part as related ones: the cells of the result's fields, then those of its order.
struct NamedQuery {
  /// The rows and fields that stand in for an entity in the owner's SQL.
  struct View {
    const Entity* entity = nullptr;
    bool is_fenced = false;  ///< No condition from outside may run on a row that `filter` denies.
    std::vector<Column> columns;
    Filter filter;
  };
  /// A test of whether a view has any row.
  struct Probe {
    std::string entity;
    std::string field;  ///< If not empty, the row must have a value in this field.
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

  /// The largest reply that a config can allow. A source may cut a longer value of a group, a
  /// measure or a named tool, to any length beyond this.
  static constexpr size_t kLongestResult = 8'000'000;

  const Caller& caller() const { return caller_; }
  const Settings& settings() const { return publication_->settings(); }
  const Limits& limits() const { return settings().limits; }
  const PublicationPtr& publication() const { return publication_; }
  const Surface& surface() const { return publication_->surface(); }
  const Catalog& catalog() const {
    return corpus() != nullptr ? corpus()->catalog : surface().catalog;
  }
  Deadline deadlineFromNow() const {
    return std::chrono::steady_clock::now() +
           std::chrono::milliseconds(std::min(limits().query_ms, most_ms_));
  }

  /// Returns the size of the largest value to load. A source fails with OverLimit on a longer one.
  size_t largestValue() const {
    return canBeSliced() ? std::max(size_t{1} << 20, 2 * size_t(limits().reply_bytes))
                         : size_t{64} << 20;
  }

  /// Whether Planner::sliced may succeed where this plan fails with OverLimit.
  bool canBeSliced() const { return selection() != nullptr && !is_sliced_; }

  /// Returns the URL of the caller's tenant's source, or of the corpus that is read.
  const std::string& source() const {
    return corpus() != nullptr ? corpus()->source : publication_->sourceOf(caller_.tenant);
  }

  /// Whether the source may hold the person's own pause of this connection, which a read must
  /// check. Only a source that Postern writes to does.
  bool mayBePaused() const {
    return publication_->isWritable() && corpus() == nullptr && caller_.user;
  }

  /// Exactly one of these is not null.
  const Selection* selection() const { return std::get_if<Selection>(&work_); }
  const Aggregation* aggregation() const { return std::get_if<Aggregation>(&work_); }
  const NamedQuery* namedQuery() const { return std::get_if<NamedQuery>(&work_); }

  /// Returns the page size. Sources give one row more than this, and than kMostRelated, to show
  /// that more remain.
  int64_t limit() const { return limit_; }

  /// Returns the text to which this read's cursors are bound.
  const std::string& cursorContext() const { return cursor_context_; }

 private:
  friend class Planner;
  using Work = std::variant<Selection, Aggregation, NamedQuery>;

  const Corpus* corpus() const { return namedQuery() != nullptr ? namedQuery()->corpus : nullptr; }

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
  Filter asked_;  // The caller's own conditions, without any rule.
  bool is_sliced_ = false;
  int64_t most_ms_ = INT64_MAX;
};

}  // namespace postern
