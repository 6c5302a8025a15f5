#pragma once

#include "writes/checked_write.h"
#include "writes/connections.h"

namespace postern {

/// Where a person sees and decides what assistants have asked for. `person` must be acting
/// themselves: by a page sign-in, a first-party token or the operator's terminal. Calls block.
class Desk {
 public:
  static constexpr int64_t kPageSize = 25;

  Desk(WriteContext& context, const Publication& publication, const Caller& person)
      : context_(context), publication_(publication), person_(person) {}

  /// {"proposals": [...], "more": bool}, as in docs/approvals-api.md. With an `id`, that one.
  Result<Json> list(RecordQuery::Stage stage, const std::string& id, int64_t page);

  /// `action` is "approve", "reject" or "undo". An approval is of the proposal that has this
  /// `hash`, if one is given. Gives the proposal as it then stands.
  Result<Json> decide(const std::string& action, const std::string& id,
                      const std::optional<std::string>& hash);

 private:
  /// A record that the person may see.
  struct Entry {
    int64_t place = 0;  // Among those that were looked at.
    WriteRecord record;
    Status derived;             // Why its details could not be worked out.
    std::vector<Effect> trial;  // Of a proposal whose own are not kept.
  };

  Status checkPerson() const;
  RecordQuery reach() const;
  Result<WriteRecord> find(Editor& editor, const std::string& id) const;
  bool seesEveryRow() const;
  bool needsJudging(const WriteRecord& record) const;
  Result<std::vector<Entry>> entriesAmong(std::vector<WriteRecord> records) const;
  Result<bool> maySee(Editor& editor, const Entry& entry) const;
  Result<std::optional<std::string>> hashOfAnothers(const std::string& id) const;
  Result<Outcome> dryRun(Editor& editor, const WriteRecord& record) const;
  Result<Caller> proposerOf(const WriteRecord& record) const;
  Status deriveDetails(Editor& editor, WriteRecord& record) const;
  Status checkSwitchesOf(const WriteRecord& record) const;
  /// Leaves in `unsent` what a handler has still to carry out.
  Status approve(Editor& editor, WriteRecord& record, const std::optional<std::string>& hash,
                 std::unique_ptr<CheckedWrite>& unsent) const;
  Status undo(Editor& editor, WriteRecord& record) const;
  Json describe(const WriteRecord& record) const;

  WriteContext& context_;
  const Publication& publication_;
  const Caller& person_;
  const ApprovalSettings& settings_ = publication_.settings().approvals;
  const Time now_ = context_.clock.now();
  std::map<std::pair<RecordQuery::Stage, int64_t>, int64_t>
      page_starts_;  // In the tenant's records.
};

}  // namespace postern
