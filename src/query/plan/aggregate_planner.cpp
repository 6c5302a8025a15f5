#include "query/plan/planner.h"

namespace postern {
namespace {

constexpr size_t kMostGroups = 8;
constexpr size_t kMostMeasures = 20;
constexpr size_t kLongestMeasureName = 128;

// Returns an output field with the operand's type and the given name.
Field outputOf(const Operand& operand, std::string name) {
  Field output = operand.json_path.empty() ? *operand.field : Field{.type = Type::Document};
  output.name = std::move(name);
  return output;
}

}  // namespace

Result<GroupKey> Planner::group(const Entity& entity, std::string_view name) const {
  const size_t colon = name.rfind(':');
  const std::string_view unit = colon == std::string_view::npos ? "" : name.substr(colon + 1);
  const auto bucket = enumNamed<Bucket>(kBucketNames, unit);
  Result<Operand> whole = operand(entity, name);
  if (colon == std::string_view::npos || (whole && (whole->json_path.empty() || !bucket)))
    return std::move(whole).map([](Operand found) { return GroupKey{std::move(found)}; });
  ASSIGN_OR_RETURN(Operand dated, operand(entity, name.substr(0, colon)));
  if (!bucket)
    return fail(Code::InvalidArgument, "A date bucket is year, quarter, month, week or day.");
  const Field& field = *dated.field;
  if (!publication_->surface().catalog.mayHoldTimes(field)) {
    return fail(Code::InvalidArgument, "{} is {}, so it has no {}. Group by it whole.", field.name,
                field.typeInWords(), unit);
  }
  return GroupKey{std::move(dated), bucket};
}

Status Planner::addMeasure(Aggregation& aggregation, const MeasureRequest& request) const {
  const auto op = enumNamed<Measure::Op>(Measure::kNames, request.op);
  if (!op) {
    return fail(Code::InvalidArgument,
                "A measure's op is count, count_distinct, sum, avg, min or max.");
  }
  if (request.name.size() > kLongestMeasureName) {
    return fail(Code::OverLimit, "A measure's name has at most {} bytes.", kLongestMeasureName);
  }
  Measure measure{*op};
  Field output{.name = request.op, .type = Type::Integer};
  if (measure.op != Measure::Op::Count || !(request.field.empty() || request.field == "*")) {
    if (request.field.empty()) return fail(Code::InvalidArgument, "{} needs a field.", request.op);
    ASSIGN_OR_RETURN(measure.operand, operand(*aggregation.entity, request.field));
    output.name += "_" + request.field;
  }
  if (measure.adds() || measure.picksOne()) output = outputOf(measure.operand, output.name);
  if (measure.adds() && !measure.operand.json_path.empty()) output.type = Type::Real;
  if (measure.adds() && !output.isNumeric() && !output.isDuration() && output.type != Type::Any) {
    return fail(Code::InvalidArgument, "{} needs numbers, and {} is {}. Use count, min or max.",
                request.op, request.field, output.typeInWords());
  }
  if (!request.name.empty()) output.name = request.name;
  aggregation.measures.push_back(std::move(measure));
  aggregation.outputs.push_back(std::move(output));
  return {};
}

// Orders by the terms that were asked for and then by every group, so that no two rows tie.
Status Planner::addOrder(Aggregation& aggregation, const Strings& sort) const {
  using By = OrderTerm::By;
  Strings names;
  for (const Field& output : aggregation.outputs) {
    if (contains(names, output.name)) {
      return fail(Code::InvalidArgument,
                  R"(Two results are named {}. Give each measure its own "as".)",
                  inQuotes(output.name));
    }
    names.push_back(output.name);
  }
  const auto order_by = [&](size_t output, bool descending) {
    auto& order = aggregation.order;
    if (std::ranges::any_of(order, [&](const auto& one) { return one.output == output; })) return;
    order.push_back({output, descending, By::Meaning});
    const Operand* stored = aggregation.storedOperand(output);
    if (stored == nullptr) return;
    // Values that cannot be read all sort as null, but each is a group of its own.
    const bool may_be_unreadable =
        dialect().has_flexible_types && (stored->field->isNumeric() || stored->field->isTemporal());
    if (may_be_unreadable || contains(orderOf(*stored), By::Identity))
      order.push_back({output, descending, By::Identity});
  };
  for (const std::string& term : sort) {
    const auto [name, descending] =
        splitSortTerm(term, [&](auto whole) { return contains(names, whole); });
    if (!contains(names, name)) {
      return fail(Code::UnknownField,
                  "sort takes the names of groups and measures, and {} is neither. {}",
                  inQuotes(name), suggestion(name, names));
    }
    order_by(std::ranges::find(names, name) - names.begin(), descending);
  }
  for (size_t output = 0; output < aggregation.groups.size(); ++output) order_by(output, false);
  return {};
}

Result<Plan> Planner::aggregate(const AggregateRequest& request) const {
  Aggregation aggregation;
  ASSIGN_OR_RETURN(aggregation.entity, entityOf(request));
  if (request.group_by.size() > kMostGroups || request.measures.size() > kMostMeasures) {
    return fail(Code::OverLimit, "aggregate takes at most {} groups and {} measures.", kMostGroups,
                kMostMeasures);
  }
  ASSIGN_OR_RETURN(Filter asked, askedRows(*aggregation.entity, request.where));
  aggregation.filter = admitted(*aggregation.entity, asked);
  for (const std::string& name : request.group_by) {
    ASSIGN_OR_RETURN(GroupKey grouping, group(*aggregation.entity, name));
    aggregation.outputs.push_back(grouping.bucket ? Field{name, Type::Text}
                                                  : outputOf(grouping.operand, name));
    aggregation.groups.push_back(std::move(grouping));
  }
  Json measured = Json::array();
  for (const MeasureRequest& measure : request.measures) {
    RETURN_IF_ERROR(addMeasure(aggregation, measure));
    measured.push_back(Strings{measure.op, measure.field, measure.name});
  }
  if (request.measures.empty()) RETURN_IF_ERROR(addMeasure(aggregation, {"count"}));
  RETURN_IF_ERROR(addOrder(aggregation, request.sort));

  std::string context = cursorContext(
      {"aggregate", request.entity, request.where, request.group_by, measured, request.sort});
  if (!request.cursor.empty()) {
    ASSIGN_OR_RETURN(aggregation.after, cursors_.decode(request.cursor, context));
  }
  Plan plan(publication_, caller_, std::move(aggregation), request.limit, std::move(context));
  plan.asked_ = std::move(asked);
  return plan;
}

}  // namespace postern
