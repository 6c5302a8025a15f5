#pragma once

#include <array>
#include <functional>
#include <map>

#include "plan/change_plan.h"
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

/// A table as the source has it now.
struct TableShape {
  Strings columns;  ///< All that can be read, hidden ones too.
  Strings generated;
  bool is_whole = true;  ///< No column is unreadable.
  std::vector<ForeignKey> parents;
  std::vector<ForeignKey> dependents;
};

/// A row as it is stored, and as the caller would get it.
struct RowImage {
  Cells cells;
  Json shown;
  std::string version;       ///< Lets a write see that the row is still this one.
  std::vector<bool> passes;  ///< The outcome of each test that was asked for.
};

/// Rows inserted, updated and deleted, by table.
using RowTally = std::map<std::string, std::array<int64_t, 3>>;
enum RowEvent { Inserted, Updated, Deleted };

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
  virtual Transaction& books() = 0;
  virtual Result<bool> hasBooks() = 0;

  /// Runs statements of any number and kind, likewise.
  virtual Status runScript(const std::string& script) = 0;

  /// Whose rights rows are read and written with. Without `as_assistant`, claims name no client.
  virtual void actAs(const Caller& caller, bool as_assistant) = 0;

  /// Takes back what `work` did, unless it succeeds and says to keep that.
  virtual Status attempt(const std::function<Result<bool>()>& work) = 0;

  virtual Result<const TableShape*> shapeOf(const Entity& table) = 0;
  virtual Value stored(const Field& field, const Value& value) const = 0;

  /// Up to `most` rows that have these cells and pass `filter`, in the order of their key.
  virtual Result<std::vector<RowImage>> find(const Target& target, const Cells& cells,
                                             const Filter& filter, const std::vector<Filter>& tests,
                                             int64_t most) = 0;
  virtual Result<bool> exists(const Entity& table, const Cells& cells, const Filter& filter) = 0;

  /// Each gives the cells of the rows that it wrote, as they were before any later trigger.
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

  /// All that this transaction has written so far, by cascades and triggers too. Only the
  /// difference between two has meaning. It fails if a deferred constraint does not hold.
  virtual Result<RowTally> tally() = 0;

  std::optional<Violation> violation;
};

/// The cells of these columns.
Cells cellsOf(const Cells& row, const Strings& columns);

/// `columns` with the values that `row` has in `from`, name for name.
Cells renamedCells(const Cells& row, const Strings& from, const Strings& columns);

}  // namespace postern
