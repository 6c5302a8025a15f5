#pragma once

#include <memory>

#include "writes/ceilings.h"
#include "writes/handler_call.h"

namespace postern {

/// Why what a handler carries out cannot be undone.
constexpr const char* kDoneByApplication = "The application's own code carries it out.";

/// A request that has been checked against one person's rights: a write by SQL, a write through a
/// handler, or the call of a function. It must not outlive its publication.
class CheckedWrite {
 public:
  static Result<std::unique_ptr<CheckedWrite>> check(const Publication& publication, Caller caller,
                                                     const WriteRequest& request);
  CheckedWrite(const Publication& publication, Caller caller)
      : publication_(publication), caller_(std::move(caller)) {}
  CheckedWrite(const CheckedWrite&) = delete;

  const Caller& caller() const { return caller_; }
  bool isDirect() const { return is_direct_; }

  /// Whether the application carries it out. Its record is then committed as kUnconfirmed before
  /// `dispatch`, so that nothing is ever sent twice.
  bool isHandled() const { return !call_.handler.empty(); }

  /// Counts its new records against the day's ceiling.
  Status charge(Transaction& tables, const Party& party, Time now) const;

  /// NotFound if a policy keeps one of the named rows from the assistant. A trial would find it,
  /// since that runs as the person.
  Status checkReach(Editor& editor) const;

  /// What it would do. Nothing stays written.
  Result<Outcome> dryRun(Editor& editor);

  /// Writes it, within Editor::attempt. One that is handled is only rehearsed.
  Result<Outcome> apply(Editor& editor, bool as_assistant);

  /// Sends it to its handler, outside any transaction, and settles the record by the answer. Gives
  /// a function's result. `action` is for the activity log.
  Result<Json> dispatch(WriteContext& context, WriteRecord& record, const std::string& action);

 private:
  LocalDay dayAt(Time time) const { return {publication_.settings().time_zone, time}; }
  Status checkCall(const WriteRequest& request);
  Status checkWrite(const WriteRequest& request);
  Json handlerBody() const;
  void readBack(Editor& editor, const Json& reply, Json& diff) const;
  Status settle(Editor& editor, WriteRecord& record, const Result<Json>& reply) const;

  const Publication& publication_;
  const Caller caller_;
  const WritePlanner planner_{publication_, caller_};
  std::optional<WritePlan> plan_;  // Absent for a function.
  bool is_direct_ = false;
  HandlerCall call_;
  std::vector<Effect> dry_run_;
};

/// The function of that name, if the caller has it.
const AppFunction* functionFor(const Publication& publication, const Caller& caller,
                               std::string_view name);

/// Refuses arguments that are too large, or that depart from the function's schema.
Status checkFunctionArguments(const AppFunction& function, const Json& arguments);

}  // namespace postern
