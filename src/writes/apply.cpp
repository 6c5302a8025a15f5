#include "writes/apply.h"

#include <set>

#include "writes/deletion.h"
#include "writes/parent_marks.h"
#include "writes/row_checks.h"
#include "writes/row_writes.h"
#include "writes/undo.h"
#include "writes/violations.h"

namespace postern {
namespace {

// The refusal of a constraint, once it is put in words. Others are in words already.
Error explained(Error error, Editor& editor, const WritePlan& plan) {
  const auto violation = std::exchange(editor.violation, {});
  const auto shape = editor.shapeOf(*plan.permit().target.table);
  if (error.code != Code::Constraint || !violation || !shape) return error;
  return explainViolation(*violation, plan.permit(), **shape, plan.operation() == "delete");
}

// Creates or updates.
class Writing {
 public:
  Writing(Editor& editor, const WritePlanner& planner, const WritePlan& plan)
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
  Status write(const WritePlan::Step& step) {
    Effect effect{table_.name};
    Cells values;
    for (const auto& [name, value] : step.values) {
      ASSIGN_OR_RETURN(values[name], editor_.stored(table_, *table_.field(name), value));
      effect.given.push_back(name);
    }
    const Cells none;
    if (plan_.operation() == "update") {
      ASSIGN_OR_RETURN(effect.before, checks_.findById(permit_, step.id));
      if (!updated_.insert(encodeCells(cellsOf(effect.before->cells, table_.key))).second)
        return fail(Code::InvalidArgument, "That id is given twice.");
    }
    const Cells& old = effect.before ? effect.before->cells : none;
    Cells row = values;
    row.insert(old.begin(), old.end());
    Strings chosen = effect.given;
    std::erase_if(chosen, [&](const std::string& name) {
      return contains(step.pinned, name) || (old.contains(name) && old.at(name) == row.at(name));
    });
    RETURN_IF_ERROR(checks_.checkParents(table_, row, chosen));
    ASSIGN_OR_RETURN(const auto tests, checks_.prepareTests(permit_, row));

    Cells written;
    const auto store = [&]() -> Result<bool> {
      ASSIGN_OR_RETURN(written, effect.before ? rows_.update(permit_.target, *effect.before, values)
                                              : rows_.insert(permit_.target, values));
      return true;
    };
    if (conditionOn(permit_, chosen) == nullptr) {
      RETURN_IF_ERROR(store());
    } else if (Status stored = editor_.attempt(store); !stored) {
      if (const auto clash = editor_.violation; clash && clash->kind == Violation::Kind::Taken)
        RETURN_IF_ERROR(checks_.checkClash(permit_, row, chosen, *clash));
      return stored;
    }
    ASSIGN_OR_RETURN(effect.after, checks_.findWritten(permit_, written, tests));
    rows_.noteBasesIn(effect);
    RETURN_IF_ERROR(checkParentsOfBases(cellsOf(row, chosen)));
    // Now with the parts of a key that were left to their defaults.
    if (!effect.before) RETURN_IF_ERROR(checks_.checkParents(table_, effect.after->cells, chosen));
    if (!effect.before && permit_.exposure->blind_create)
      RETURN_IF_ERROR(withholdIfUnreadable(effect));
    RETURN_IF_ERROR(account(effect, written));
    outcome_.effects.push_back(std::move(effect));
    return {};
  }

  // A view may show a foreign key under another name, so its column is found by the value.
  Status checkParentsOfBases(const Cells& chosen) {
    for (const BaseRow& base : rows_.bases()) {
      for (const auto& [field, value] : chosen) {
        Strings set;
        for (const auto& [column, now] : base.after) {
          if (now == value && !base.key.contains(column) &&
              (base.before.empty() || base.before.at(column) != now))
            set.push_back(column);
        }
        const Status checked = checks_.checkParents(*base.table, base.after, set);
        if (!checked && checked.error().code == Code::NotFound) return noReadableParent(field);
        RETURN_IF_ERROR(checked);
      }
    }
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
    if (effect.after.value().cells != written) side_effects_.tolerate(table_.name, Updated);
    if (!effect.before) return {};
    ASSIGN_OR_RETURN(const TableShape* shape, editor_.shapeOf(table_));
    for (const ForeignKey& key : shape->dependents) {
      if (cellsOf(effect.before->cells, key.parent_columns) != cellsOf(written, key.parent_columns))
        side_effects_.watch(key, false);
    }
    return {};
  }

  Editor& editor_;
  const WritePlan& plan_;
  const Permit& permit_;
  const Entity& table_;
  RowChecks checks_;
  SideEffects side_effects_;
  RowWrites rows_{editor_, side_effects_};
  Outcome outcome_;
  std::set<std::string> updated_;
};

// For an undo to tell a migration from an edit.
Status noteTypes(Editor& editor, const WritePlanner& planner, std::vector<Effect>& effects) {
  std::set<std::string> noted;
  for (Effect& effect : effects) {
    if (!noted.insert(effect.entity).second) continue;
    ASSIGN_OR_RETURN(const TableShape* shape,
                     editor.shapeOf(*planner.target(effect.entity).value().table));
    for (const auto& [name, column] : shape->every_column) effect.types[name] = column.type;
  }
  return {};
}

Status tryUndo(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
               Outcome& outcome) {
  ASSIGN_OR_RETURN(const TableShape* shape, editor.shapeOf(*plan.permit().target.table));
  if (!outcome.lasting.empty() || shape->may_end_transaction) return {};
  return editor.attempt([&]() -> Result<bool> {
    if (!revertWrite(editor, planner, plan, outcome.effects))
      outcome.lasting = "The database would not let this person put the rows back as they were.";
    return false;
  });
}

Result<Outcome> writeRows(Editor& editor, const WritePlanner& planner, const WritePlan& plan) {
  editor.violation.reset();
  RETURN_IF_ERROR(editor.shapeOf(*plan.permit().target.table));  // While it can still be asked for.
  auto outcome = plan.operation() == "delete" ? applyDeletion(editor, planner, plan)
                                              : Writing(editor, planner, plan).run();
  if (outcome) return outcome;
  return fail(explained(std::move(outcome.error()), editor, plan));
}

}  // namespace

Result<Outcome> applyWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan) {
  ASSIGN_OR_RETURN(Outcome outcome, writeRows(editor, planner, plan));
  RETURN_IF_ERROR(markParents(editor, planner, outcome.effects, false));
  RETURN_IF_ERROR(noteTypes(editor, planner, outcome.effects));
  // Many views take one operation and not its opposite.
  if (plan.permit().target.table->is_view) RETURN_IF_ERROR(tryUndo(editor, planner, plan, outcome));
  return outcome;
}

Result<Outcome> tryWrite(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                         bool tries_undo) {
  Outcome outcome;
  RETURN_IF_ERROR(editor.attempt([&]() -> Result<bool> {
    ASSIGN_OR_RETURN(outcome, writeRows(editor, planner, plan));
    if (tries_undo) RETURN_IF_ERROR(tryUndo(editor, planner, plan, outcome));
    return false;
  }));
  RETURN_IF_ERROR(markParents(editor, planner, outcome.effects, true));
  return outcome;
}

}  // namespace postern
