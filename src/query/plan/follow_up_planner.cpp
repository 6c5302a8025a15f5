// The reads that follow a query or an aggregate, to find what its reply should warn of. They run
// under the caller's rules, so a warning draws only on rows that the caller may read.
#include <cctype>

#include "query/plan/planner.h"

namespace postern {
namespace {

constexpr int64_t kFollowUpMilliseconds = 1000;
constexpr int64_t kMostFollowUpRows = 20;
constexpr size_t kMostSpelledFields = 4;

Filter unreadableTest(const Field& field, bool as_dates) {
  return {.kind = Filter::Kind::Compare,
          .field = &field,
          .op = Filter::Op::Unreadable,
          .as_dates = as_dates};
}

// Gathers the fields whose values a request reads as numbers or as dates.
class ReliedOnFields {
 public:
  // The counts for one entity: over the request's own rows, or all readable rows of a related one.
  struct Batch {
    const Entity* entity;
    bool is_own;
    std::vector<Measure> counts;
  };

  ReliedOnFields(const Entity& own, const Dialect& dialect) : own_(own), dialect_(dialect) {}

  // Adds the fields that `filter` compares, and widens it to the rows that might pass if their
  // values could be read.
  void addFilter(Filter& filter, const Entity* related = nullptr, bool is_negated = false) {
    if (filter.kind == Filter::Kind::Within) return;
    for (Filter& child : filter.children) {
      addFilter(child, filter.kind == Filter::Kind::Related ? filter.target : related,
                is_negated != (filter.kind == Filter::Kind::Not));
    }
    if (filter.kind != Filter::Kind::Compare || !dialect_.has_flexible_types) return;
    const Field& field = *filter.field;
    // A whole number that is tested for equality is most often a key, and has one spelling.
    const bool reads_value =
        filter.isOrdering()
            ? field.isTemporal() || field.isNumeric() || filter.as_dates
            : filter.op == Filter::Op::In &&
                  (field.isTemporal() || (field.isNumeric() && field.type != Type::Integer));
    if (!reads_value) return;
    const bool as_dates = field.isTemporal() || filter.as_dates;
    if (add(related, {&field}, as_dates) && !is_negated)
      filter = Filter::any({filter, unreadableTest(field, as_dates)});
  }

  // Adds an operand that is sorted or told apart by its declared type.
  void addTyped(const Operand& operand) {
    if (operand.field->isTemporal() || operand.field->isNumeric())
      addAs(operand, operand.field->isTemporal());
  }

  void addAs(const Operand& operand, bool as_dates) {
    add(operand.path.empty() ? nullptr : operand.path.back().target,
        {operand.field, {}, operand.json_path}, as_dates);
  }

  void addWork(const Selection& selection) {
    for (const OrderTerm& term : selection.order) {
      if (term.by == OrderTerm::By::Meaning) addTyped(term.operand);
    }
  }

  void addWork(const Aggregation& aggregation) {
    // Numbers are grouped as stored, so the reply itself shows any text among them.
    for (const GroupKey& group : aggregation.groups) {
      if (group.bucket || group.operand.field->isTemporal()) addAs(group.operand, true);
    }
    for (const Measure& measure : aggregation.measures) {
      if (measure.adds()) {
        addAs(measure.operand, false);
      } else if (measure.op != Measure::Op::Count) {
        addTyped(measure.operand);
      }
    }
  }

  std::vector<Batch>& batches() { return batches_; }

 private:
  // Adds a count if the source can hold an unreadable value there, and returns whether it can.
  bool add(const Entity* related, Operand operand, bool as_dates) {
    const Entity& entity = related != nullptr ? *related : own_;
    const Field& field = *operand.field;
    if (entity.isSerialKey(field) && !as_dates) return false;
    if (!dialect_.has_flexible_types && operand.json_path.empty()) return false;
    auto batch = std::ranges::find_if(batches_, [&](const Batch& one) {
      return one.entity == &entity && one.is_own == (related == nullptr);
    });
    if (batch == batches_.end()) batch = batches_.insert(batch, {&entity, related == nullptr, {}});
    if (std::ranges::none_of(batch->counts, [&](const Measure& one) {
          return one.operand.field == &field && one.operand.json_path == operand.json_path;
        })) {
      batch->counts.push_back(
          {as_dates ? Measure::Op::UnreadableDates : Measure::Op::UnreadableNumbers,
           std::move(operand)});
    }
    return true;
  }

  const Entity& own_;
  const Dialect& dialect_;
  std::vector<Batch> batches_;
};

bool mayHaveOtherCases(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && isUtf8(*text) && std::ranges::any_of(*text, [](unsigned char c) {
           return std::isalpha(c) != 0 || c >= 0x80;
         });
}

// Turns a filter's tests of equality into tests in any letter case.
struct CaseLoosener {
  // `path` is the prefix that names the filter's entity in a request. It is empty inside JSON.
  void loosen(Filter& filter, const std::optional<std::string>& path) {
    if (filter.kind == Filter::Kind::Not) return;
    std::optional<std::string> inner = filter.kind == Filter::Kind::Within ? std::nullopt : path;
    if (inner && filter.kind == Filter::Kind::Related) *inner += filter.relation->name + ".";
    for (Filter& child : filter.children) loosen(child, inner);
    if (filter.kind != Filter::Kind::Compare || filter.op != Filter::Op::In || filter.as_dates)
      return;
    const Field& field = *filter.field;
    if (!contains(std::array{Type::Text, Type::Any, Type::Array}, field.type) ||
        !field.choices.empty() || field.isRange() ||
        std::ranges::none_of(filter.values, mayHaveOtherCases))
      return;
    Filter alike = filter;
    alike.op = Filter::Op::InAnyCase;
    std::erase_if(alike.values, [](const Value& value) { return !mayHaveOtherCases(value); });
    for (const Value& value : alike.values)
      folded.push_back(foldCase(std::get<std::string>(value)));
    if (path && field.type != Type::Array && !contains(names, *path + field.name))
      names.push_back(*path + field.name);
    filter = Filter::any({filter, std::move(alike)});
  }

  Strings names;
  Strings folded;
};

const Entity& entityReadBy(const Plan& plan) {
  return plan.selection() != nullptr ? *plan.selection()->entity : *plan.aggregation()->entity;
}

}  // namespace

Plan Planner::followUp(Aggregation aggregation) const {
  Plan plan(publication_, caller_, std::move(aggregation), kMostFollowUpRows, "");
  plan.most_ms_ = kFollowUpMilliseconds;
  return plan;
}

std::vector<Plan> Planner::unreadableCounts(const Plan& plan) const {
  ReliedOnFields fields(entityReadBy(plan), dialect());
  Filter widened = plan.asked_;
  fields.addFilter(widened);
  plan.selection() != nullptr ? fields.addWork(*plan.selection())
                              : fields.addWork(*plan.aggregation());
  std::vector<Plan> plans;
  for (ReliedOnFields::Batch& batch : fields.batches()) {
    Aggregation counts{.entity = batch.entity, .measures = std::move(batch.counts)};
    std::vector<Filter> tests;  // These let an index find the rows.
    for (const Measure& count : counts.measures) {
      const Operand& counted_values = count.operand;
      Strings name{counted_values.field->name};
      if (!batch.is_own) name.insert(name.begin(), batch.entity->name);
      name.insert(name.end(), counted_values.json_path.begin(), counted_values.json_path.end());
      counts.outputs.push_back({join(name, "."), Type::Integer});
      tests.push_back(
          counted_values.json_path.empty()
              ? unreadableTest(*counted_values.field, count.op == Measure::Op::UnreadableDates)
              : Filter::constant(true));
    }
    counts.filter =
        admitted(*batch.entity, Filter::all({batch.is_own ? widened : Filter::constant(true),
                                             Filter::any(std::move(tests))}));
    plans.push_back(followUp(std::move(counts)));
  }
  return plans;
}

std::optional<Planner::CaseSearch> Planner::searchInAnyCase(const Plan& plan) const {
  Filter loosened = plan.asked_;
  CaseLoosener loosener;
  loosener.loosen(loosened, "");
  if (loosener.folded.empty()) return {};
  Aggregation search{.entity = &entityReadBy(plan)};
  search.filter =
      admitted(*search.entity, Filter::all({std::move(loosened), Filter::negation(plan.asked_)}));
  for (const std::string& name : loosener.names) {
    // A field behind a relation to many rows cannot be grouped by.
    auto spelled = operand(*search.entity, name);
    if (!spelled || search.groups.size() == kMostSpelledFields) continue;
    search.outputs.push_back(*spelled->field);
    search.outputs.back().name = name;
    search.groups.push_back({std::move(*spelled)});
  }
  search.measures.push_back({Measure::Op::Count});
  search.outputs.push_back({"count", Type::Integer});
  return CaseSearch{followUp(std::move(search)), std::move(loosener.folded)};
}

}  // namespace postern
