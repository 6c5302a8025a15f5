#include "plan/planner.h"

namespace postern {
namespace {

constexpr size_t kMostGroups = 8;
constexpr size_t kMostMeasures = 20;
constexpr size_t kLongestMeasureName = 128;

template <size_t kCount>
std::optional<size_t> indexOf(const std::array<std::string_view, kCount>& names,
                              std::string_view name) {
  const auto* found = std::find(names.begin(), names.end(), name);
  return found == names.end() ? std::nullopt : std::optional(size_t(found - names.begin()));
}

Status readBucket(const Entity& entity, std::string_view text, Dialect dialect, Group& group) {
  const size_t colon = text.rfind(':');
  const bool has_bucket = entity.field(text) == nullptr && colon != std::string_view::npos;
  ASSIGN_OR_RETURN(group.field, comparableField(entity, has_bucket ? text.substr(0, colon) : text));
  if (!has_bucket) return {};
  const auto bucket = indexOf(kBucketNames, text.substr(colon + 1));
  if (!bucket)
    return fail(Code::InvalidArgument, "A date bucket is year, quarter, month, week or day.");
  // SQLite has no type for dates, so programs keep them in text and in numbers too.
  const bool may_hold_dates =
      dialect == Dialect::Sqlite &&
      contains(std::array{Type::Any, Type::Text, Type::Integer, Type::Real}, group.field->type);
  if (!group.field->isTemporal() && !may_hold_dates) {
    return fail(Code::InvalidArgument, "{} is {}, so it has no {}. Group by it whole.",
                group.field->name, typeName(group.field->type), text.substr(colon + 1));
  }
  group.bucket = Bucket(*bucket);
  return {};
}

Status addMeasure(Aggregation& aggregation, const MeasureRequest& request) {
  const auto index = indexOf(Measure::kNames, request.op);
  if (!index) {
    return fail(Code::InvalidArgument,
                "A measure's op is count, count_distinct, sum, avg, min or max.");
  }
  if (request.name.size() > kLongestMeasureName) {
    return fail(Code::OverLimit, "A measure's name has at most {} bytes.", kLongestMeasureName);
  }
  Measure measure{Measure::Op(*index), nullptr};
  Field output{.name = request.op, .type = Type::Integer};
  if (measure.op != Measure::Op::Count || !(request.field.empty() || request.field == "*")) {
    if (request.field.empty()) return fail(Code::InvalidArgument, "{} needs a field.", request.op);
    ASSIGN_OR_RETURN(measure.field, comparableField(*aggregation.entity, request.field));
    output.name += "_" + request.field;
  }
  if (measure.op != Measure::Op::Count && measure.op != Measure::Op::CountDistinct) {
    output.type = measure.field->type;
    output.scale = measure.field->scale;
    output.native = measure.field->native;
  }
  if (measure.adds() && !measure.field->isNumeric() && measure.field->type != Type::Any) {
    return fail(Code::InvalidArgument, "{} needs numbers, and {} is {}. Use count, min or max.",
                request.op, request.field, typeName(measure.field->type));
  }
  if (!request.name.empty()) output.name = request.name;
  aggregation.measures.push_back(measure);
  aggregation.outputs.push_back(std::move(output));
  return {};
}

// The order asked for, then the groups, which makes it total.
Status addOrder(Aggregation& aggregation, const Strings& sort) {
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
    if (std::none_of(order.begin(), order.end(),
                     [&](const auto& one) { return one.output == output; })) {
      order.push_back({output, descending});
    }
  };
  for (const std::string& term : sort) {
    const auto [name, descending] =
        splitSortTerm(term, [&](auto whole) { return contains(names, whole); });
    if (!contains(names, name)) {
      return fail(Code::UnknownField,
                  "sort takes the names of groups and measures, and {} is neither. {}",
                  inQuotes(name), suggestion(name, names));
    }
    order_by(std::find(names.begin(), names.end(), name) - names.begin(), descending);
  }
  for (size_t group = 0; group < aggregation.groups.size(); ++group) order_by(group, false);
  return {};
}

}  // namespace

Result<Group> Planner::group(const Entity& entity, std::string_view path) const {
  Group grouping;
  const Entity* owner = &entity;
  while (owner->field(path) == nullptr) {
    const auto [relation, rest] = splitRelationPath(*owner, path);
    if (relation == nullptr) break;
    if (relation->many) {
      return fail(Code::InvalidArgument,
                  "{} has many {}, so it cannot be grouped by one. Aggregate {} instead.",
                  owner->name, relation->name, relation->target);
    }
    if (grouping.path.size() == kLongestPath) {
      return fail(Code::OverLimit, "group_by goes at most {} relations deep.", kLongestPath);
    }
    owner = view_.catalog.find(relation->target);
    grouping.path.push_back({relation, owner, ruleFor(*owner)});
    path = rest;
  }
  RETURN_IF_ERROR(readBucket(*owner, path, publication_->surface().catalog.dialect, grouping));
  return grouping;
}

Result<Plan> Planner::aggregate(const AggregateRequest& request) const {
  Aggregation aggregation;
  ASSIGN_OR_RETURN(aggregation.entity, entityOf(request));
  if (request.group_by.size() > kMostGroups || request.measures.size() > kMostMeasures) {
    return fail(Code::OverLimit, "aggregate takes at most {} groups and {} measures.", kMostGroups,
                kMostMeasures);
  }
  ASSIGN_OR_RETURN(Filter wanted, requestedRows(*aggregation.entity, request.where));
  aggregation.filter = Filter::guarded(ruleFor(*aggregation.entity), std::move(wanted));
  for (const std::string& path : request.group_by) {
    ASSIGN_OR_RETURN(Group grouping, group(*aggregation.entity, path));
    aggregation.outputs.push_back(grouping.bucket ? Field{.type = Type::Text} : *grouping.field);
    aggregation.outputs.back().name = path;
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
  return Plan(publication_, caller_, std::move(aggregation), request.limit, std::move(context));
}

}  // namespace postern
