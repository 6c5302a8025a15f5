#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "admission/admission.h"
#include "base/worker_pool.h"
#include "query/plan/cursor.h"
#include "tools/answer.h"
#include "tools/outside_work.h"
#include "tools/toolbox.h"
#include "writes/context.h"

namespace postern {

/// Says whether the caller has hung up or cancelled. It is called from another thread.
using HasLeft = std::function<bool()>;

/// One call of a tool that the caller has, which Admission::checkCall has cleared.
struct ToolCall {
  const Admitted& admitted;
  const Toolbox& toolbox;
  const Tool& tool;
  const Json& arguments;
  const HasLeft& has_left;  ///< Empty if the channel cannot tell.
  Admission::Clearance clearance;
};

/// Runs tools for every channel, so that each call meets admission, the planner and the audit
/// trail. Thread-safe.
class ToolRunner {
 public:
  /// Answers a call of an agent's tool by a deadline. It is passed in, since agents call tools.
  using AgentRunner = std::function<Result<Json>(const ToolCall&, Deadline)>;

  ToolRunner(Admission& admission, WriteContext& context, WorkerPool& workers, CursorCodec cursors,
             AgentRunner run_agent)
      : admission_(admission),
        context_(context),
        workers_(workers),
        cursors_(std::move(cursors)),
        run_agent_(std::move(run_agent)) {}

  /// Returns the tools that this caller may use, given their role and scope.
  std::shared_ptr<const Toolbox> toolsFor(const PublicationPtr& publication, const Caller& caller) {
    return toolsFor(publication, caller, publication->mayWrite(caller));
  }

  /// Returns the tools that this caller's role would have with or without the write scope.
  std::shared_ptr<const Toolbox> toolsFor(const PublicationPtr& publication, const Caller& caller,
                                          bool writes);

  /// Runs the tool, and returns its answer as the text of a JSON object once the audit record is
  /// written. The arguments must outlive the coroutine.
  Async<Result<std::string>> run(const Admitted& admitted, std::string_view name,
                                 const Json& arguments, HasLeft has_left = {}) {
    return dispatch(admitted, toolsFor(admitted.publication(), admitted.caller()), name, arguments,
                    std::move(has_left));
  }

  /// Does the same for an agent's model, which has only the tools in `toolbox`. Blocks.
  Result<std::string> runForAgent(const Admitted& admitted, std::shared_ptr<const Toolbox> toolbox,
                                  std::string_view name, const Json& arguments) {
    return blockOn(dispatch(admitted, std::move(toolbox), name, arguments, {}));
  }

  /// Returns false if the person has paused this connection or made it read-only, or if that cannot
  /// be found out.
  Async<bool> modeAllowsWrites(const Admitted& admitted);

  /// Gives up on handlers and models, and waits for the calls that needed them.
  void stop();

 private:
  static constexpr size_t kMostWriters = 16;

  /// How one kind of tool is run. A call of `read` is recorded once it has an answer. `change`
  /// records its intent before it starts, and its outcome afterwards.
  struct Handler {
    Tool::Kind kind;
    Async<Result<Answer>> (ToolRunner::*read)(const ToolCall&);
    Async<Result<Json>> (ToolRunner::*change)(const ToolCall&, const AuditRecord&);
  };
  static const Handler& handlerFor(Tool::Kind kind);

  Async<Result<std::string>> dispatch(const Admitted& admitted,
                                      std::shared_ptr<const Toolbox> toolbox, std::string_view name,
                                      const Json& arguments, HasLeft has_left);

  // These are in tool_runner.cpp.
  Async<Result<Answer>> readSource(const ToolCall& call);
  Async<Result<Answer>> describeEntities(const ToolCall& call);
  Async<Result<Answer>> describeSelf(const ToolCall& call);

  // These are in tool_runner_writes.cpp. Each blocks, and so hands its work to a thread.
  Async<Status> checkNotPaused(const Admitted& admitted);
  Async<Result<Answer>> listProposals(const ToolCall& call);
  Async<Result<Answer>> askFunction(const ToolCall& call);
  Async<Result<Json>> write(const ToolCall& call, const AuditRecord& record);
  Async<Result<Json>> withdraw(const ToolCall& call, const AuditRecord& record);
  Async<Result<Json>> messageAgent(const ToolCall& call, const AuditRecord& record);
  Result<Json> chargeAndWrite(const ToolCall& call, AuditRecord& record);

  Admission& admission_;
  WriteContext& context_;
  WorkerPool& workers_;
  const CursorCodec cursors_;
  const AgentRunner run_agent_;
  std::mutex mutex_;
  PublicationPtr toolboxes_for_;
  std::map<std::pair<const RoleView*, bool>, std::shared_ptr<const Toolbox>> toolboxes_;
  // Writers have their own threads. They wait for connections, which readers open on `workers_`.
  WorkerPool writers_{kMostWriters, 1};
  OutsideWork handlers_{context_.stopping.get_token()};
  OutsideWork agents_{context_.stopping.get_token()};  // An agent waits for all the other pools.
};

/// Returns a refusal as an assistant reads it: "CODE: what to do instead".
std::string refusalText(const Error& error);

/// Takes the rows out of the answer to a write, which has committed and so cannot be refused.
void withholdRows(Json& answer, const Error& why);

}  // namespace postern
