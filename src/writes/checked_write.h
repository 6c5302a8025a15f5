#pragma once

#include <memory>

#include "writes/ceilings.h"
#include "writes/handler_call.h"

namespace postern {

/// The reason why a change that a handler carries out cannot be undone.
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

  /// Returns whether the application's handler carries it out. Its record is then committed as
  /// Unconfirmed before `dispatch`, so that nothing is ever sent twice.
  bool isHandled() const { return !call_.handler.empty(); }

  /// Counts its new records against the day's ceiling.
  Status charge(Transaction& tables, const ConnectionKey& connection, Time now) const;

  /// Refuses with NotFound if a database policy hides one of the named rows from the assistant. The
  /// dry run cannot tell, because it runs as the person.
  Status checkAssistantCanRead(Editor& editor) const;

  /// Returns what the write would do. Nothing stays written.
  Result<Outcome> dryRun(Editor& editor);

  /// Makes the write, or only a dry run if it is handled. Call it within Editor::attempt.
  Result<Outcome> apply(Editor& editor, bool as_assistant);

  /// Sends the request to its handler, and updates the record with the answer. Returns a function's
  /// result. `action` goes into the activity log. Call it outside any transaction.
  Result<Json> dispatch(WriteContext& context, WriteRecord& record, const std::string& action);

 private:
  LocalDay dayAt(Time time) const { return {publication_.settings().time_zone, time}; }
  Status checkCall(const WriteRequest& request);
  Status checkWrite(const WriteRequest& request);
  Json handlerBody() const;
  void readBack(Editor& editor, const Json& reply, Json& diff) const;
  Status recordAnswer(Editor& editor, WriteRecord& record, const Result<Json>& reply) const;

  const Publication& publication_;
  const Caller caller_;
  const WritePlanner planner_{publication_, caller_};
  std::optional<WritePlan> plan_;  // A function's call has no plan.
  bool is_direct_ = false;
  HandlerCall call_;
  std::vector<Effect> dry_run_;
};

/// Returns the function of that name, or null if the caller may not use it.
const AppFunction* functionFor(const Publication& publication, const Caller& caller,
                               std::string_view name);

/// Refuses arguments that are too large, or that do not match the function's schema.
Status checkFunctionArguments(const AppFunction& function, const Json& arguments);

}  // namespace postern
