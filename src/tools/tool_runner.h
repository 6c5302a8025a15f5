#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "admission/alerts/anomaly_detector.h"
#include "admission/alerts/pause_list.h"
#include "admission/row_quota.h"
#include "base/worker_pool.h"
#include "query/plan/cursor.h"
#include "tools/outside_work.h"
#include "tools/page.h"
#include "tools/toolbox.h"
#include "writes/context.h"

namespace postern {

/// What a call came through.
struct Channel {
  /// For an agent, which outlasts the guards: whether the caller still waits and the credential
  /// still stands, with room for so many more calls. Blocks.
  std::function<Status(int64_t calls)> recheck;
  /// Set where the door is an agent's loop: its tool's name, and all that it may call.
  std::string_view agent;
  std::shared_ptr<const Toolbox> toolbox;
};

/// What `readmit` gives once the caller has hung up or cancelled.
Failure stoppedByCaller();

/// Runs tools for every door: MCP, the pages and the command line. So each call meets the planner,
/// the row limit, alerts and the trail. The rate limit is the door's job. Thread-safe.
class ToolRunner {
 public:
  ToolRunner(WriteContext& context, WorkerPool& workers, CursorCodec cursors, Path folder)
      : context_(context),
        workers_(workers),
        cursors_(std::move(cursors)),
        folder_(std::move(folder)) {}

  AnomalyDetector& detector() { return detector_; }

  /// Those of the caller's role and scope, or of the role with or without the write scope.
  std::shared_ptr<const Toolbox> toolsFor(const PublicationPtr& publication, const Caller& caller) {
    return toolsFor(publication, caller, publication->mayWrite(caller));
  }
  std::shared_ptr<const Toolbox> toolsFor(const PublicationPtr& publication, const Caller& caller,
                                          bool writes);

  /// The answer as the text of a JSON object, once its audit record is written. The arguments must
  /// outlive the coroutine. `origin` is the address at which this server was reached.
  Async<Result<std::string>> run(const PublicationPtr& publication, const Caller& caller,
                                 std::string_view name, const Json& arguments,
                                 std::string_view origin, const Channel* channel = nullptr);

  /// False if the person has made this connection read-only or paused it, or that is not known.
  Async<bool> modeAllowsWrites(const Publication& publication, const Caller& caller);

  /// Gives up on handlers and models, and waits for the calls that needed them.
  void stop();

 private:
  static constexpr size_t kMostWriters = 16;

  Async<Result<Page>> read(const PublicationPtr& publication, const Caller& caller,
                           const Tool& tool, const Json& arguments);

  Async<Result<std::string>> write(const Publication& publication, const Caller& caller,
                                   const Tool& tool, const Json& arguments, std::string_view origin,
                                   const AuditRecord& record);
  Async<Result<std::string>> message(const Publication& publication, const Caller& caller,
                                     const Tool& tool, const Json& arguments,
                                     std::string_view origin, const AuditRecord& record,
                                     const Channel* channel);
  Result<Page> askFunction(const Publication& publication, const Caller& caller, const Tool& tool,
                           const Json& arguments);
  Result<Json> change(const Publication& publication, const Caller& caller, const Tool& tool,
                      const Json& arguments, std::string_view origin, AuditRecord& record);

  WriteContext& context_;
  WorkerPool& workers_;
  const CursorCodec cursors_;
  const Path folder_;
  RowQuota rows_{context_.store, context_.clock};
  PauseList pauses_{context_.store, workers_};
  AnomalyDetector detector_{context_.store, context_.clock, workers_, context_.webhook};
  std::mutex mutex_;
  PublicationPtr toolboxes_for_;
  std::map<std::pair<const RoleView*, bool>, std::shared_ptr<const Toolbox>> toolboxes_;
  // Apart from the workers, which readers need to connect while writers wait for a connection.
  WorkerPool writers_{kMostWriters, 1};
  OutsideWork handlers_{context_.stopping.get_token()};
  OutsideWork agents_{context_.stopping.get_token()};  // They wait for all the others.
};

/// A refusal as an assistant reads it: "CODE: what to do instead".
std::string refusalText(const Error& error);

}  // namespace postern
