#include "approvals/readable_rows.h"

#include "writes/row_checks.h"

namespace postern {

bool ReadableRows::readsWhole(const std::string& entity) const {
  const auto target = reader_.target(entity);
  return target && target->readable.isConstant(true) && !target->table->meetsRls();
}

Result<bool> ReadableRows::readsAll(const std::vector<Effect>& effects, Stage stage) {
  bool is_readable = false;
  const Status judged = editor_.attempt([&]() -> Result<bool> {
    ASSIGN_OR_RETURN(const bool reads_before, readsSide(effects, &Effect::before, stage));
    if (!reads_before) return false;
    ASSIGN_OR_RETURN(is_readable, readsSide(effects, &Effect::after, stage));
    return false;
  });
  if (!judged && isTransient(judged.error())) return fail(judged.error());
  return is_readable;
}

Result<bool> ReadableRows::readsSide(const std::vector<Effect>& effects, Side side, Stage stage) {
  kept_relatives_.clear();
  const bool is_after = side == &Effect::after;
  const bool is_stored = is_after == (stage == Stage::Applied || stage == Stage::Handled);
  for (const Effect& effect : effects) {
    const std::optional<RowImage>& row = effect.*side;
    if (!row || (is_after && effect.before && stage == Stage::Waiting)) continue;
    if (!targets_.contains(effect.entity)) targets_[effect.entity] = reader_.target(effect.entity);
    const std::optional<Target>& target = targets_.at(effect.entity);
    if (!target) return false;
    const Entity& table = *target->table;
    if (target->readable.isConstant(true) && !table.meetsRls()) continue;
    if (is_stored && (effect.before || stage != Stage::Handled)) {
      ASSIGN_OR_RETURN(const auto now,
                       editor_.find(*target, cellsOf(row->cells, table.key), target->readable));
      if (now.empty()) return false;
      if (now[0].cells == row->cells) continue;
    }
    const bool is_absent =
        !(effect.before && effect.after) && (!is_stored || stage == Stage::Handled);
    ASSIGN_OR_RETURN(const bool passes,
                     wouldPass(table, row->cells, target->readable, effects, side, is_absent));
    if (!passes) return false;
  }
  return true;
}

// Tests a rule on a recorded row. If the rule follows a relation to another row of the same change,
// that row's recorded values count. If the row `is_absent` from the source, rows that point to its
// key there belong to some other row, and do not count.
Result<bool> ReadableRows::wouldPass(const Entity& table, const Cells& row, const Filter& rule,
                                     const std::vector<Effect>& effects, Side side,
                                     bool is_absent) {
  const auto judge = [&](const Filter& related) -> Result<Filter> {
    const Relation& relation = *related.relation;
    const Cells link = renamedCells(row, relation.local, relation.remote);
    const std::pair question(&related, encodeCells(link));
    if (!kept_relatives_.contains(question)) {
      bool passes = false;
      for (const Effect& other : effects) {
        const std::optional<RowImage>& kept = other.*side;
        if (passes || !kept || other.entity != related.target->name || hasNull(link) ||
            cellsOf(kept->cells, relation.remote) != link)
          continue;
        ASSIGN_OR_RETURN(passes, wouldPass(*related.target, kept->cells, related.children[0],
                                           effects, side, is_absent));
      }
      kept_relatives_[question] = passes;
    }
    if (kept_relatives_.at(question)) return Filter::constant(true);
    const bool is_by_own_key =
        relation.origin != Relation::Origin::OwnKey && relation.local == table.key;
    return is_absent && is_by_own_key ? Filter::constant(false) : related;
  };
  ASSIGN_OR_RETURN(const Filter rest, withRelatedJudged(rule, judge));
  return editor_.wouldShow(table, row, rest);
}

}  // namespace postern
