#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>

#include "query/plan/write_plan.h"
#include "state/store.h"

namespace postern {

/// A foreign key as the source has it now, published or not. Tables go by their entities' names.
struct ForeignKey {
  enum class Action { None, Delete, Reset };

  std::string child;
  Strings columns;
  std::string parent;
  Strings parent_columns;
  Action on_delete = Action::None;
  bool follows_updates = false;
};

/// The most that one change keeps of its rows, for the desk and for undo.
constexpr int64_t kMostKeptBytes = 32 << 20;

/// A column as the source has it now.
struct ColumnShape {
  /// Whether the source gives a new row a value that a deleted row had.
  enum class Reuse { Unknown, Never, AfterHighest };

  std::string type;
  Reuse reuse = Reuse::Unknown;
  std::string size_sql;      ///< Gives the size of its value, loading as little as it can.
  std::string default_test;  ///< SQL for whether it holds what a row gets that does not set it.
};

/// A table or a view as the source has it now.
struct TableShape {
  Strings columns;  ///< All that can be read, hidden ones too.
  std::map<std::string, ColumnShape> every_column;
  Strings generated;
  Strings key;           ///< Its primary key, whatever the config says.
  bool is_whole = true;  ///< No column is unreadable.
  std::vector<ForeignKey> parents;
  std::vector<ForeignKey> dependents;
  Strings bases;  ///< For a view: the tables that it reads, also through other views.

  bool has_triggers = false;  ///< Or rules. They may skip a write, or do another in its place.
  bool diverts = false;       ///< What a statement returns does not tell what it wrote.
  bool returns = true;        ///< A statement can have RETURNING.
  bool resolves_conflicts = false;   ///< It declares ON CONFLICT.
  bool may_end_transaction = false;  ///< A trigger's refusal rolls back more than its statement.
  std::string home_sql;    ///< If tables inherit from it: gives the name of a row's own table.
  std::string policy_sql;  ///< If policies govern it: whether they show a row to the caller.
};

/// A row as it is stored, and as the caller would get it.
struct RowImage {
  Cells cells;
  Json shown;
  std::string version;       ///< Lets a write see that the row is still this one.
  std::vector<bool> passes;  ///< The outcome of each test that was asked for.
  std::string home;          ///< The table that holds it, if that only inherits from its entity's.
};

enum RowEvent { Inserted, Updated, Deleted };
using RowCounts = std::map<std::string, std::array<int64_t, 3>>;  ///< By table and RowEvent.

/// The rows that were written. Those of partitions and inheriting tables count as their root's.
struct RowTally {
  RowCounts counts;
  std::map<std::string, std::string> roots;  ///< Of those tables, and of those between.
};

/// Why the source refused a write.
struct Violation {
  enum class Kind { Taken, Missing, Check, Reference, BadValue, Generated, Raised };

  Kind kind = Kind::Raised;
  std::string
      words;  ///< Names the columns, or is a check's expression. Raised ones may be anything.
};

/// One read-write transaction on a source. Calls block, and each has the deadline of a query.
/// `Cells` are in the source's own form, which `stored` gives. A write that a constraint refuses
/// fails as Constraint, with `violation` set.
class Editor {
 public:
  virtual ~Editor() = default;

  /// Postern's own tables in this source, with Postern's own rights.
  virtual Transaction& proposalTables() = 0;
  virtual Result<bool> hasProposalTables() = 0;

  /// Runs statements of any number and kind, likewise.
  virtual Status runScript(const std::string& script) = 0;

  /// Whose rights rows are read and written with. Without `as_assistant`, claims name no client.
  virtual void actAs(const Caller& caller, bool as_assistant) = 0;

  /// Takes back what `work` did, unless it succeeds and says to keep that.
  virtual Status attempt(const std::function<Result<bool>()>& work) = 0;

  /// After this, the transaction sees no other's changes, and writes no row that another has
  /// changed. Where it did not begin so, this fails, and Source::edit runs its work again.
  virtual Status isolate() = 0;

  /// Keeps others from changing these rows, which are all that have `cells`, until the transaction
  /// ends. If they have changed already, or cannot be locked, it does as `isolate`.
  virtual Status hold(const Entity& table, const Cells& cells, std::span<const RowImage> rows) = 0;

  /// The table or view of that entity name, published or not, without its fields. Null if there is
  /// none.
  virtual Result<const Entity*> tableNamed(const std::string& name) = 0;
  virtual Result<const TableShape*> shapeOf(const Entity& table) = 0;
  virtual Result<Value> stored(const Entity& table, const Field& field, const Value& value) = 0;

  /// Up to `most` rows that have these cells and pass `filter`, in the order of their key. Their
  /// size is taken from `room` first, and if that is too little, none is loaded: OverLimit.
  virtual Result<std::vector<RowImage>> load(const Target& target, const Cells& cells,
                                             const Filter& filter, const std::vector<Filter>& tests,
                                             int64_t most, int64_t& room) = 0;
  /// `load` with all the room that a change has.
  Result<std::vector<RowImage>> find(const Target& target, const Cells& cells, const Filter& filter,
                                     const std::vector<Filter>& tests, int64_t most);
  virtual Result<bool> exists(const Entity& table, const Cells& cells, const Filter& filter) = 0;

  /// The keys of up to `most` such rows, the highest first.
  virtual Result<std::vector<Cells>> keysOf(const Entity& table, const Cells& cells,
                                            const Filter& filter, int64_t most) = 0;

  /// The cells of a row that has these, with its size in place of each large value. Empty if there
  /// is none that the caller's database role may read.
  virtual Result<Cells> sample(const Entity& table, const Cells& cells) = 0;

  /// Whether the row with these cells has in `column` what a row gets that does not set it.
  virtual Result<bool> holdsDefault(const Entity& table, const Cells& cells,
                                    const std::string& column) = 0;

  /// Whether this row would pass `filter` and the source's policies on reading, were it stored.
  virtual Result<bool> wouldShow(const Entity& table, const Cells& row, const Filter& filter) = 0;

  /// Each gives the cells of the rows that it wrote, as they were before any later trigger.
  /// Where the shape `diverts`, that may be none, or anything.
  virtual Result<std::vector<Cells>> insert(const Entity& table, const Cells& values) = 0;
  virtual Result<std::vector<Cells>> update(const Entity& table, const RowImage& row,
                                            const Cells& values) = 0;
  virtual Result<std::vector<Cells>> remove(const Entity& table, const RowImage& row) = 0;

  /// Puts a deleted row back, with the key that it had.
  virtual Status restore(const Entity& table, const Cells& cells) = 0;

  /// Whether the source's own policies would let the caller do to `count` rows with these cells
  /// what a cascade does.
  virtual Result<bool> wouldPermit(const Entity& table, const Cells& cells,
                                   ForeignKey::Action action, size_t count) = 0;

  /// Lets the constraints that can wait do so until `checkDeferred`, which also runs deferred
  /// triggers.
  virtual void deferConstraints() = 0;
  virtual Status checkDeferred() = 0;

  /// All that this transaction has written so far, by cascades and triggers too. Only the
  /// difference between two has meaning.
  virtual Result<RowTally> tally() = 0;

  std::optional<Violation> violation;
};

/// The refusal that goes with a Violation, until someone who knows the caller's view words it.
Failure constraintFailure();

/// Whether the same work may succeed later.
bool isTransient(const Error& error);

/// The cells of these columns.
Cells cellsOf(const Cells& row, const Strings& columns);

/// `columns` with the values that `row` has in `from`, name for name.
Cells renamedCells(const Cells& row, const Strings& from, const Strings& columns);

}  // namespace postern
