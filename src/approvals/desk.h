#pragma once

#include "admission/admission.h"
#include "writes/checked_write.h"
#include "writes/connections.h"

namespace postern {

enum class DeskDecision { Approve, Reject, Undo };

/// These convert a decision to and from its name in forms, addresses and the audit trail.
std::string decisionName(DeskDecision decision);
std::optional<DeskDecision> decisionNamed(std::string_view name);

/// Lists what assistants have asked for, and carries out a person's decisions. `person` must be
/// acting for themselves: by a page sign-in, a first-party token or the operator's terminal. Calls
/// block.
class Desk {
 public:
  static constexpr int64_t kPageSize = 25;

  Desk(WriteContext& context, Admission& admission, const Publication& publication,
       const Caller& person)
      : context_(context), admission_(admission), publication_(publication), person_(person) {}

  /// Returns {"proposals": [...], "more": bool}, as the approvals API documents it. With an `id`,
  /// the list holds only that proposal.
  Result<Json> list(RecordQuery::Stage stage, const std::string& id, int64_t page);

  /// Carries out a decision, and returns the proposal as it then stands. If `hash` is given, an
  /// approval is refused unless the proposal still has it. `by` names, for the audit trail, an
  /// operator who decides in the person's name.
  Result<Json> decide(DeskDecision decision, const std::string& id,
                      const std::optional<std::string>& hash, std::string by = {});

 private:
  /// A record that the person may see.
  struct Entry {
    int64_t place = 0;  // Its index among the records that were fetched.
    WriteRecord record;
    Status derived;             // Fails if its details could not be worked out.
    std::vector<Effect> trial;  // Fresh effects, for a proposal that has none stored.
  };

  /// What came of one decision.
  struct Decided {
    WriteRecord record;
    Status outcome;
    std::unique_ptr<CheckedWrite> unsent;  ///< Set if a handler has yet to carry the change out.
  };

  Status checkPerson() const;
  RecordQuery recordsInScope() const;
  Result<WriteRecord> find(Editor& editor, const std::string& id) const;
  bool seesEveryRow() const;
  bool needsRowCheck(const WriteRecord& record) const;
  Result<std::vector<Entry>> visibleEntries(std::vector<WriteRecord> records) const;
  Result<bool> maySee(Editor& editor, const Entry& entry) const;
  Result<std::optional<std::string>> hashIfVisible(const std::string& id) const;
  Result<Outcome> dryRun(Editor& editor, const WriteRecord& record) const;
  Result<Caller> proposerOf(const WriteRecord& record) const;
  Status deriveDetails(Editor& editor, WriteRecord& record) const;
  Status checkSwitchesOf(const WriteRecord& record) const;
  Status decideIn(Editor& editor, DeskDecision decision, const std::optional<std::string>& hash,
                  Decided& decided) const;
  Status approve(Editor& editor, const std::optional<std::string>& hash, Decided& decided) const;
  Status undo(Editor& editor, WriteRecord& record) const;
  Json describe(const WriteRecord& record) const;

  WriteContext& context_;
  Admission& admission_;
  const Publication& publication_;
  const Caller& person_;
  const ApprovalSettings& settings_ = publication_.settings().approvals;
  const Time now_ = context_.clock.now();
  // Where each page starts among the tenant's records, of which the person may see only some.
  std::map<std::pair<RecordQuery::Stage, int64_t>, int64_t> page_starts_;
};

}  // namespace postern
