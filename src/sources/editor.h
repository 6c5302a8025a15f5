#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>

#include "query/plan/write_plan.h"
#include "state/store.h"

namespace postern {

/// The most bytes of rows that one change keeps, for the desk and for undo.
constexpr int64_t kMostKeptBytes = 32 << 20;

/// The most rows of one table that are compared to see what the application's triggers did.
constexpr int64_t kMostComparedRows = 100'000;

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

/// A column as the source has it now.
struct ColumnShape {
  /// Whether the source gives a new row a value that a deleted row had.
  enum class Reuse { Unknown, Never, AfterHighest };

  std::string type;
  Reuse reuse = Reuse::Unknown;
  std::string size_sql;      ///< SQL for the size of the value, which loads as little as it can.
  std::string default_test;  ///< SQL that is true if the column holds its default value.
};

/// A table or a view as the source has it now.
struct TableShape {
  Strings columns;  ///< The columns that the database lets the caller read, hidden ones included.
  std::map<std::string, ColumnShape> every_column;
  Strings generated;
  Strings key;           ///< The primary key, whatever the config says.
  Strings row_id;        ///< The columns, perhaps the database's own, that tell its rows apart.
  bool is_whole = true;  ///< Whether `columns` holds everything that a row stores.
  std::vector<ForeignKey> parents;
  std::vector<ForeignKey> dependents;
  Strings bases;  ///< The tables that a view reads, also through other views.

  bool has_triggers = false;         ///< It has triggers or rules, which may skip or add writes.
  bool diverts = false;              ///< What a statement returns may not be what it wrote.
  bool returns = true;               ///< A statement can have RETURNING.
  bool resolves_conflicts = false;   ///< It declares ON CONFLICT.
  bool may_end_transaction = false;  ///< A trigger's refusal rolls back more than its statement.
  std::string home_sql;    ///< If tables inherit from it, SQL for the name of a row's own table.
  std::string policy_sql;  ///< If policies govern it, SQL that is true of the rows that they show.
};

/// One row, both as it is stored and as the caller would be shown it.
struct RowImage {
  Cells cells;
  Json shown;
  std::string version;       ///< Lets a write check that nobody has changed the row since.
  std::vector<bool> passes;  ///< The outcome of each test that was given to Editor::load.
  std::string home;          ///< The inheriting table that holds the row, if there is one.
};

enum RowEvent { Inserted, Updated, Deleted };
using RowCounts = std::map<std::string, std::array<int64_t, 3>>;  ///< By table and RowEvent.

/// Counts of written rows. A partition or an inheriting table is counted under its root table.
struct RowTally {
  RowCounts counts;
  std::map<std::string, std::string> roots;  ///< The root of each such table.
};

/// Why the source refused a write.
struct Violation {
  enum class Kind { Taken, Missing, Check, Reference, BadValue, Generated, Raised };

  Kind kind = Kind::Raised;
  /// The columns' names, or a check's expression. For `Raised` it is a trigger's own text.
  std::string words;
};

/// One read-write transaction on a source. Calls block, and each has the deadline of a query.
/// `Cells` are in the source's own form, to which `stored` converts. A write that a constraint
/// refuses fails as Constraint, and sets `violation`.
class Editor {
 public:
  virtual ~Editor() = default;

  // Postern's own tables, which are used with Postern's own rights.

  virtual Transaction& proposalTables() = 0;
  virtual Result<bool> hasProposalTables() = 0;

  /// Runs a script that creates those tables or installs the migration.
  virtual Status runScript(const std::string& script) = 0;

  // The transaction.

  /// Sets whose rights the application's rows are read and written with. Without `as_assistant`,
  /// the claims name no client.
  virtual void actAs(const Caller& caller, bool as_assistant) = 0;

  /// Runs `work` in a savepoint, and rolls back to that unless `work` returns true.
  virtual Status attempt(const std::function<Result<bool>()>& work) = 0;

  /// Ensures that the transaction sees no other's changes, and writes no row that another has
  /// changed. If it did not begin so, this fails, and Source::edit runs its work again in
  /// isolation.
  virtual Status isolate() = 0;

  /// Locks `rows`, which must be all that have `cells`, until the transaction ends. If they have
  /// changed already or cannot be locked, it calls `isolate` instead.
  virtual Status lock(const Entity& table, const Cells& cells, std::span<const RowImage> rows) = 0;

  /// Lets deferrable constraints wait until `checkDeferred`, which also runs deferred triggers.
  virtual void deferConstraints() = 0;
  virtual Status checkDeferred() = 0;

  /// Counts the rows written so far, by cascades and triggers too. Only the difference between two
  /// tallies has meaning.
  virtual Result<RowTally> tally() = 0;

  /// Returns the `row_id` of each visible row that this transaction has inserted or updated, up to
  /// one more than kMostComparedRows. It may also list other rows, and some twice. Isolate first.
  virtual Result<std::vector<Cells>> writtenRows(const Entity& table) = 0;

  // The live schema.

  /// Returns the table or view of that name, published or not, without its fields. It is null if
  /// there is none.
  virtual Result<const Entity*> tableNamed(const std::string& name) = 0;
  virtual Result<const TableShape*> shapeOf(const Entity& table) = 0;
  virtual Result<Value> stored(const Entity& table, const Field& field, const Value& value) = 0;

  // Reading the application's rows.

  /// Returns up to `most` rows that have these cells and pass `filter`, in key order. Their size is
  /// first taken from `room`. If they do not fit, it loads none and refuses with OverLimit.
  virtual Result<std::vector<RowImage>> load(const Target& target, const Cells& cells,
                                             const Filter& filter, const std::vector<Filter>& tests,
                                             int64_t most, int64_t& room) = 0;

  /// Calls `load` with no tests and kMostKeptBytes of room.
  Result<std::vector<RowImage>> find(const Target& target, const Cells& cells,
                                     const Filter& filter = Filter::constant(true),
                                     int64_t most = 1);
  virtual Result<bool> exists(const Entity& table, const Cells& cells, const Filter& filter) = 0;

  /// Returns the keys of up to `most` rows that have these cells and pass `filter`, highest first.
  virtual Result<std::vector<Cells>> keysOf(const Entity& table, const Cells& cells,
                                            const Filter& filter, int64_t most) = 0;

  /// Returns one row that has these cells, with its size in place of each large value. The result
  /// is empty if the database shows no such row, or cannot compare the cells.
  virtual Result<Cells> sample(const Entity& table, const Cells& cells) = 0;

  /// Returns whether the row with these cells has the default value in `column`.
  virtual Result<bool> holdsDefault(const Entity& table, const Cells& cells,
                                    const std::string& column) = 0;

  /// Returns whether `row`, if it were stored, would pass `filter` and the source's read policies.
  virtual Result<bool> wouldShow(const Entity& table, const Cells& row, const Filter& filter) = 0;

  // Changing the application's rows. Each call writes to the permit's table alone, and is refused
  // unless the permit is for that kind of write.

  /// Each of these returns the rows that it wrote, as they were before any later trigger. If the
  /// table's shape `diverts`, the result proves nothing.
  virtual Result<std::vector<Cells>> insert(const Permit& permit, const Cells& values) = 0;
  virtual Result<std::vector<Cells>> update(const Permit& permit, const RowImage& row,
                                            const Cells& values) = 0;
  virtual Result<std::vector<Cells>> remove(const Permit& permit, const RowImage& row) = 0;

  /// Puts a deleted row back with the key that it had, and into the table that `row.home` names.
  virtual Status restore(const Permit& permit, const RowImage& row) = 0;

  /// Returns whether the source's own policies would let the caller do the permit's update or
  /// delete to all `count` rows that have these cells. Nothing stays written.
  virtual Result<bool> wouldPermit(const Permit& permit, const Cells& cells, size_t count) = 0;

  std::optional<Violation> violation;
};

/// Returns the refusal that accompanies a Violation. explainViolation later words it for the
/// caller.
Failure constraintFailure();

/// Returns whether the same work may succeed later.
bool isTransient(const Error& error);

/// Returns the row's values in these columns, with null for any that it lacks.
Cells cellsOf(const Cells& row, const Strings& columns);

/// Returns the row's values in the columns `from`, under the corresponding names in `columns`.
Cells renamedCells(const Cells& row, const Strings& from, const Strings& columns);

}  // namespace postern
