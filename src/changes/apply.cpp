#include "changes/apply.h"

#include "changes/deletion.h"
#include "changes/revert.h"
#include "changes/row_checks.h"
#include "changes/side_effects.h"
#include "changes/violations.h"

namespace postern {
namespace {

// The refusal of a constraint, once it is put in words. Others are in words already.
Error explained(Error error, Editor& editor, const ChangePlan& plan) {
  const auto violation = std::exchange(editor.violation, {});
  const auto shape = editor.shapeOf(*plan.permit().target.table);
  if (error.code != Code::Constraint || !violation || !shape) return error;
  return explainViolation(*violation, plan.permit(), **shape, plan.operation() == "delete");
}

// Creates or updates.
class Writing {
 public:
  Writing(Editor& editor, const ChangePlanner& planner, const ChangePlan& plan)
      : editor_(editor),
        plan_(plan),
        permit_(plan.permit()),
        table_(*permit_.target.table),
        checks_(editor, planner) {}

  Result<Outcome> run() {
    RETURN_IF_ERROR(side_effects_.start(editor_));
    for (size_t i = 0; i < plan_.steps().size(); ++i) {
      if (Status written = write(plan_.steps()[i]); !written)
        return inRecord(explained(std::move(written.error()), editor_, plan_), i,
                        plan_.steps().size());
    }
    ASSIGN_OR_RETURN(outcome_.lasting, side_effects_.finish(editor_));
    return std::move(outcome_);
  }

 private:
  Status write(const ChangePlan::Step& step) {
    Effect effect{table_.name};
    Cells values;
    for (const auto& [name, value] : step.values) {
      values[name] = editor_.stored(*table_.field(name), value);
      effect.given.push_back(name);
    }
    Cells old;
    if (plan_.operation() == "update") {
      ASSIGN_OR_RETURN(effect.before, checks_.findById(permit_, step.id));
      old = effect.before->cells;
      if (!updated_.insert(encodeCells(cellsOf(old, table_.key))).second)
        return fail(Code::InvalidArgument, "That id is given twice.");
    }
    Cells row = values;
    row.insert(old.begin(), old.end());
    Strings chosen = effect.given;
    std::erase_if(chosen, [&](const std::string& name) {
      return contains(step.pinned, name) || (old.contains(name) && old.at(name) == row.at(name));
    });
    RETURN_IF_ERROR(checks_.checkParents(permit_.target, row, chosen));
    ASSIGN_OR_RETURN(const auto tests, checks_.prepareTests(permit_, row));

    std::vector<Cells> written;
    const auto store = [&]() -> Result<bool> {
      ASSIGN_OR_RETURN(written, effect.before ? editor_.update(table_, *effect.before, values)
                                              : editor_.insert(table_, values));
      return true;
    };
    if (conditionOn(permit_, chosen) == nullptr) {
      RETURN_IF_ERROR(store());
    } else if (Status stored = editor_.attempt(store); !stored) {
      if (const auto clash = editor_.violation; clash && clash->kind == Violation::Kind::Taken)
        RETURN_IF_ERROR(checks_.checkClash(permit_, row, chosen, *clash));
      return stored;
    }
    if (written.size() != 1)
      return effect.before ? whyUnwritten(editor_, permit_.target, *effect.before)
                           : fail(permit_.conditions.back().refusal);
    ASSIGN_OR_RETURN(effect.after, checks_.findWritten(permit_, written[0], tests));
    // Now with the parts of a key that were left to their defaults.
    if (!effect.before)
      RETURN_IF_ERROR(checks_.checkParents(permit_.target, effect.after->cells, chosen));
    if (!effect.before && permit_.exposure->blind_create)
      RETURN_IF_ERROR(withholdIfUnreadable(effect));
    RETURN_IF_ERROR(account(effect, written[0]));
    outcome_.effects.push_back(std::move(effect));
    return {};
  }

  // What the database adds to a new row is for those who can read it.
  Status withholdIfUnreadable(Effect& effect) {
    RowImage& row = effect.after.value();
    ASSIGN_OR_RETURN(const bool is_readable, editor_.exists(table_, cellsOf(row.cells, table_.key),
                                                            permit_.target.readable));
    if (is_readable) return {};
    for (const Field& field : permit_.target.shown->fields) {
      if (!contains(effect.given, field.name) && !contains(table_.key, field.name))
        row.shown.erase(field.name);
    }
    return {};
  }

  Status account(const Effect& effect, const Cells& written) {
    side_effects_.expect(table_.name, effect.before ? Updated : Inserted);
    if (effect.after.value().cells != written) side_effects_.tolerateUpdate(table_.name);
    if (!effect.before) return {};
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table_));
    for (const ForeignKey& key : shape->dependents) {
      if (cellsOf(effect.before->cells, key.parent_columns) != cellsOf(written, key.parent_columns))
        side_effects_.watch(key, false);
    }
    return {};
  }

  Editor& editor_;
  const ChangePlan& plan_;
  const Permit& permit_;
  const Entity& table_;
  RowChecks checks_;
  SideEffects side_effects_;
  Outcome outcome_;
  std::set<std::string> updated_;
};

}  // namespace

Result<Outcome> applyChange(Editor& editor, const ChangePlanner& planner, const ChangePlan& plan) {
  editor.violation.reset();
  RETURN_IF_ERROR(editor.shapeOf(*plan.permit().target.table));  // While it can still be asked for.
  auto outcome = plan.operation() == "delete" ? applyDeletion(editor, planner, plan)
                                              : Writing(editor, planner, plan).run();
  if (outcome) return outcome;
  return fail(explained(std::move(outcome.error()), editor, plan));
}

Result<Outcome> tryChange(Editor& editor, const ChangePlanner& planner, const ChangePlan& plan) {
  Outcome outcome;
  RETURN_IF_ERROR(editor.attempt([&]() -> Result<bool> {
    ASSIGN_OR_RETURN(outcome, applyChange(editor, planner, plan));
    if (outcome.lasting.empty() && !revertChange(editor, planner, plan, outcome.effects))
      outcome.lasting = "The database would not let this person put the rows back.";
    return false;
  }));
  return outcome;
}

}  // namespace postern
