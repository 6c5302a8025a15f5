#pragma once

#include <functional>

#include "base/async.h"
#include "sources/editor.h"

namespace postern {

/// The rows of a plan, or of one include, as they are read.
class Rows {
 public:
  virtual ~Rows() = default;

  /// Moves to the next row, and says whether there is one.
  virtual Result<bool> next() = 0;

  /// Whether this row is the last that the source kept, with more behind it. Leave it, and them,
  /// for the next page. Never true of the first.
  virtual bool endsEarly() const { return false; }

  /// Valid until `next`. Masks have been applied.
  virtual Cell cell(size_t index) const = 0;

  /// The current row's rows under one of the selection's includes, from their start.
  virtual Rows& related(size_t include) = 0;

  /// If the rows come from a copy, what an answer says of its age under "mirror". Otherwise null.
  virtual Json mirror() const { return {}; }
};

using RowReader = std::function<Status(Rows&)>;

using EditWork = std::function<Status(Editor&)>;

/// Runs plans. Thread-safe.
class Source {
 public:
  virtual ~Source() = default;

  /// Gives `reader` one consistent view of the plan's rows, on any thread, within the plan's time
  /// limit. An Error::message never holds the database's own words.
  virtual Async<Status> read(const Plan& plan, const RowReader& reader) = 0;

  /// Runs `work` in one transaction on the source of the caller's tenant, and commits if it
  /// succeeds. Blocks. OutcomeUnknown if the connection was lost in the commit.
  virtual Status edit(const Publication& publication, const Caller& caller,
                      const EditWork& work) = 0;

  /// Starts whatever a server does between calls. A command that makes one call never starts it.
  virtual void startBackgroundWork() {}
};

}  // namespace postern
