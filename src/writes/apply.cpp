#include "writes/apply.h"

#include <set>

#include "writes/effect.h"
#include "writes/row_checks.h"
#include "writes/row_writes.h"

namespace postern {
namespace {

// Words a constraint's refusal for the caller. Any other error is returned as it is.
Error explained(Error error, Editor& editor, const WritePlan& plan) {
  const auto violation = std::exchange(editor.violation, {});
  const auto shape = editor.shapeOf(plan.permit().table());
  if (error.code != Code::Constraint || !violation || !shape) return error;
  return explainViolation(*violation, plan.permit(), **shape,
                          plan.operation() == WriteOperation::Delete);
}

// Runs the steps of a create or an update, and checks each row before and after it is written.
class CreateOrUpdate {
 public:
  CreateOrUpdate(Editor& editor, const WritePlanner& planner, const WritePlan& plan,
                 TriggerCheck& triggers)
      : editor_(editor),
        plan_(plan),
        permit_(plan.permit()),
        table_(permit_.table()),
        checks_(editor, planner),
        side_effects_(triggers.sideEffects()),
        rows_(editor, triggers) {}

  Result<Outcome> run() {
    RETURN_IF_ERROR(side_effects_.start(editor_));
    for (size_t i = 0; i < plan_.steps().size(); ++i) {
      if (Status written = write(plan_.steps()[i]); !written)
        return inRecord(explained(std::move(written.error()), editor_, plan_), i,
                        plan_.steps().size());
    }
    ASSIGN_OR_RETURN(outcome_.cannot_undo, side_effects_.finish(editor_));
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
    if (plan_.operation() == WriteOperation::Update) {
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
      ASSIGN_OR_RETURN(written, effect.before ? rows_.update(permit_, *effect.before, values)
                                              : rows_.insert(permit_, values));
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
    // A foreign key is checked again, now that the database has filled in its defaults.
    if (!effect.before) RETURN_IF_ERROR(checks_.checkParents(table_, effect.after->cells, chosen));
    if (!effect.before && permit_.exposure().blind_create)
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

  // Whoever cannot read a new row is shown only its key and the values that they gave.
  Status withholdIfUnreadable(Effect& effect) {
    RowImage& row = effect.after.value();
    ASSIGN_OR_RETURN(const bool is_readable, editor_.exists(table_, cellsOf(row.cells, table_.key),
                                                            permit_.target().readable));
    if (is_readable) return {};
    for (const Field& field : permit_.target().shown->fields) {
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
        side_effects_.forbidSurplus(key, false);
    }
    return {};
  }

  Editor& editor_;
  const WritePlan& plan_;
  const Permit& permit_;
  const Entity& table_;
  RowChecks checks_;
  SideEffects& side_effects_;
  RowWrites rows_;
  Outcome outcome_;
  std::set<std::string> updated_;
};

// Records the columns' types, so that an undo can tell a migration from an edit.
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

Status tryUndo(Editor& editor, const Surface& surface, const WritePlanner& planner,
               const WritePlan& plan, Outcome& outcome) {
  ASSIGN_OR_RETURN(const TableShape* shape, editor.shapeOf(plan.permit().table()));
  if (!outcome.cannot_undo.empty() || shape->may_end_transaction) return {};
  return editor.attempt([&]() -> Result<bool> {
    if (!undoWrite(editor, surface, planner, plan, outcome.effects))
      outcome.cannot_undo =
          "The database would not let this person put the rows back as they were.";
    return false;
  });
}

Result<Outcome> writeRows(Editor& editor, const Surface& surface, const WritePlanner& planner,
                          const WritePlan& plan) {
  editor.violation.reset();
  // A failed statement may end the transaction, and explaining it needs the shape.
  RETURN_IF_ERROR(editor.shapeOf(plan.permit().table()));
  Outcome outcome;
  TriggerCheck triggers(editor, surface, planner);
  Status written = triggers.run([&]() -> Status {
    ASSIGN_OR_RETURN(outcome, plan.operation() == WriteOperation::Delete
                                  ? applyDeletion(editor, planner, plan, triggers)
                                  : CreateOrUpdate(editor, planner, plan, triggers).run());
    return {};
  });
  if (written) return outcome;
  return fail(explained(std::move(written.error()), editor, plan));
}

}  // namespace

Result<Outcome> applyWrite(Editor& editor, const Surface& surface, const WritePlanner& planner,
                           const WritePlan& plan) {
  ASSIGN_OR_RETURN(Outcome outcome, writeRows(editor, surface, planner, plan));
  RETURN_IF_ERROR(fingerprintParents(editor, planner, outcome.effects, false));
  RETURN_IF_ERROR(noteTypes(editor, planner, outcome.effects));
  // Many views accept an operation but not its opposite, so the undo is tried at once.
  if (plan.permit().table().is_view)
    RETURN_IF_ERROR(tryUndo(editor, surface, planner, plan, outcome));
  return outcome;
}

Result<Outcome> tryWrite(Editor& editor, const Surface& surface, const WritePlanner& planner,
                         const WritePlan& plan, bool tries_undo) {
  Outcome outcome;
  RETURN_IF_ERROR(editor.attempt([&]() -> Result<bool> {
    ASSIGN_OR_RETURN(outcome, writeRows(editor, surface, planner, plan));
    if (tries_undo) RETURN_IF_ERROR(tryUndo(editor, surface, planner, plan, outcome));
    return false;
  }));
  RETURN_IF_ERROR(fingerprintParents(editor, planner, outcome.effects, true));
  return outcome;
}

}  // namespace postern
