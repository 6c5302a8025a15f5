#pragma once

#include <functional>

#include "base/async.h"
#include "sources/editor.h"

namespace postern {

/// The rows of a plan, or of one include, as they are read.
class Rows {
 public:
  virtual ~Rows() = default;

  /// Moves to the next row, and returns whether there is one.
  virtual Result<bool> next() = 0;

  /// Returns whether the source stopped at this row for lack of room, although more follow. The
  /// reader then leaves this row for the next page. It is never true of the first row.
  virtual bool endsEarly() const { return false; }

  /// Returns a cell of the current row, already masked. It is valid until `next`.
  virtual Cell cell(size_t index) const = 0;

  /// Returns the rows that one of the selection's includes has for the current row.
  virtual Rows& related(size_t include) = 0;

  /// Returns the "mirror" member of an answer, which tells the age of a copy. It is null if the
  /// rows come from the database itself.
  virtual Json mirror() const { return {}; }
};

using RowReader = std::function<Status(Rows&)>;

using EditWork = std::function<Status(Editor&)>;

/// Reads and edits the databases of one deployment. Thread-safe.
class Source {
 public:
  virtual ~Source() = default;

  /// Gives `reader` one consistent view of the plan's rows, on any thread, within the plan's time
  /// limit. An Error::message never holds the database's own text.
  virtual Async<Status> read(const Plan& plan, const RowReader& reader) = 0;

  /// Runs `work` in one transaction on the source of the caller's tenant, and commits if it
  /// succeeds. Blocks. Fails as OutcomeUnknown if the connection was lost during the commit.
  virtual Status edit(const Publication& publication, const Caller& caller,
                      const EditWork& work) = 0;

  /// Starts whatever a server does between calls. A command that makes one call never starts it.
  virtual void startBackgroundWork() {}
};

}  // namespace postern
