#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "audit/trail.h"
#include "base/worker_pool.h"
#include "plan/cursor.h"
#include "source/source.h"
#include "tools/page.h"
#include "tools/toolbox.h"

namespace postern {

/// Runs tools for every door: MCP, the pages and the command line. So each call meets the planner,
/// the row limit and the trail. The rate limit is the door's job. Thread-safe.
class ToolRunner {
 public:
  ToolRunner(Store& store, const Clock& clock, Trail& trail, Source& source, WorkerPool& workers,
             CursorCodec cursors)
      : store_(store),
        clock_(clock),
        trail_(trail),
        source_(source),
        workers_(workers),
        cursors_(std::move(cursors)) {}

  std::shared_ptr<const Toolbox> toolsFor(const PublicationPtr& publication, const Caller& caller);

  /// The answer as the text of a JSON object, once its audit record is written. The arguments must
  /// outlive the coroutine.
  Async<Result<std::string>> run(const PublicationPtr& publication, const Caller& caller,
                                 std::string_view name, const Json& arguments);

 private:
  Async<Result<Page>> read(const PublicationPtr& publication, const Caller& caller,
                           const Tool& tool, const Json& arguments);

  Store& store_;
  const Clock& clock_;
  Trail& trail_;
  Source& source_;
  WorkerPool& workers_;
  const CursorCodec cursors_;
  std::mutex mutex_;
  PublicationPtr toolboxes_for_;
  std::map<const RoleView*, std::shared_ptr<const Toolbox>> toolboxes_;
};

/// A refusal as an assistant reads it: "CODE: what to do instead".
std::string refusalText(const Error& error);

}  // namespace postern
