#include "query/plan/planner.h"

#include "base/text.h"
#include "query/catalog/sensitivity.h"
#include "query/catalog/wire_value.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"

namespace postern {
namespace {

using Op = Filter::Op;

Result<Filter> matchKeyPart(const Entity& entity, const std::string& name, const Json& value) {
  Filter test{.kind = Filter::Kind::Compare, .field = entity.field(name)};
  ASSIGN_OR_RETURN(test.values.emplace_back(), valueFromJson(value, *test.field));
  // An id names one row, and a day alone would match every time in it.
  const auto moment = test.field->isTemporal() ? momentOf(viewOf(test.values[0])) : std::nullopt;
  if (moment && moment->kind == Moment::Kind::Day)
    test.values[0] = bucketOf(moment->written, Bucket::Day) + "T00:00:00";
  return test;
}

bool isDayText(const Value& value) {
  const auto moment = momentOf(viewOf(value));
  return std::holds_alternative<std::string>(value) && moment && moment->kind == Moment::Kind::Day;
}

// Makes a date alone stand for its whole day in JSON, where times are text. The times of a day
// start with its date and then "T" or a space, so they all rank below that date plus "U".
void widenDaysInJson(Filter& filter) {
  for (Filter& child : filter.children) widenDaysInJson(child);
  if (filter.field != &Filter::jsonValue()) return;
  const auto bound = [&](Op op, const Value& day, const char* suffix) {
    return Filter{.kind = Filter::Kind::Compare,
                  .field = filter.field,
                  .op = op,
                  .values = {std::get<std::string>(day) + suffix}};
  };
  if (filter.op == Op::In) {
    std::vector<Filter> choices{filter};
    for (const Value& value : filter.values) {
      if (!isDayText(value)) continue;
      choices.push_back(
          Filter::all({bound(Op::GreaterOrEqual, value, " 0"), bound(Op::Less, value, " 3")}));
      choices.push_back(
          Filter::all({bound(Op::GreaterOrEqual, value, "T0"), bound(Op::Less, value, "T3")}));
    }
    filter = Filter::any(std::move(choices));
  } else if ((filter.op == Op::Greater || filter.op == Op::LessOrEqual) &&
             isDayText(filter.values[0])) {
    filter = bound(filter.op == Op::Greater ? Op::GreaterOrEqual : Op::Less, filter.values[0], "U");
  }
}

// Marks the tests of text columns whose operands are all dates, since programs keep dates there if
// the source has no type for them. Rules are not marked: they must admit no more than they say.
void markDatesInText(Filter& filter) {
  if (filter.kind == Filter::Kind::Within) return;
  for (Filter& child : filter.children) markDatesInText(child);
  if (filter.kind != Filter::Kind::Compare || filter.op == Filter::Op::Contains ||
      (filter.field->type != Type::Text && filter.field->type != Type::Any))
    return;
  filter.as_dates =
      !filter.values.empty() && std::ranges::all_of(filter.values, [](const Value& value) {
        return std::holds_alternative<std::string>(value) && momentOf(viewOf(value));
      });
}

}  // namespace

std::pair<std::string_view, bool> splitSortTerm(
    std::string_view term, const std::function<bool(std::string_view)>& is_name) {
  if (is_name(term) || !(term.starts_with('-') || term.starts_with('+'))) return {term, false};
  return {term.substr(1), term.starts_with('-')};
}

Status checkLimit(int64_t limit) {
  if (limit < 1) return fail(Code::InvalidArgument, "limit must be from 1 to {}.", kLargestLimit);
  if (limit <= kLargestLimit) return {};
  return fail(Code::OverLimit, "limit is at most {}. Page with cursor, or ask for totals.",
              kLargestLimit);
}

Column columnOf(const Entity& entity, const Field& field, const RoleView& view,
                const Caller& caller) {
  Column column{&field, !field.masked || field.ruled ? Mask::None
                        : looksLikeEmail(field)      ? Mask::Email
                                                     : Mask::Whole};
  if (!field.masked) return column;
  const auto rule = view.field_rules.find({entity.name, field.name});
  if (rule != view.field_rules.end()) column.shown_if = bindRule(rule->second, caller);
  return column;
}

Result<Filter> matchId(const Entity& entity, Json id) {
  if (entity.key.empty()) {
    return fail(Code::InvalidArgument, "{} has no key to look up. Use where instead of id.",
                entity.name);
  }
  if (entity.key.size() == 1 && !id.contains(entity.key[0]))
    return matchKeyPart(entity, entity.key[0], id);
  if (id.is_string()) id = parseJson(id.get<std::string>()).value_or(Json());
  std::vector<Filter> parts;
  for (const std::string& name : entity.key) {
    if (!id.contains(name) || id.size() != entity.key.size()) {
      return fail(Code::InvalidArgument, "The id of {} is an object with {}.", entity.name,
                  join(entity.key, " and "));
    }
    ASSIGN_OR_RETURN(parts.emplace_back(), matchKeyPart(entity, name, id[name]));
  }
  return Filter::all(std::move(parts));
}

std::string Planner::cursorContext(const Json& subject) const {
  return boundToCaller(toJson(subject));
}

// The time zone is part of the context because a cursor may hold a moment that was read in it.
std::string Planner::boundToCaller(std::string_view subject) const {
  return concat(std::to_string(publication_->edition()), " ",
                publication_->settings().time_zone.name(), "\n", caller_.tenant.id, "\n", subject,
                "\n", caller_.subject);
}

Result<const Entity*> Planner::entityOf(const ReadRequest& request) const {
  const Entity* entity = view_.catalog.find(request.entity);
  if (entity == nullptr) return unknownEntity(view_.catalog, request.entity);
  RETURN_IF_ERROR(checkLimit(request.limit));
  return entity;
}

Filter Planner::ruleFor(const Entity& entity) const {
  return bindRule(view_.rules.at(entity.name), caller_);
}

void Planner::addRulesToRelations(Filter& filter) const {
  for (Filter& child : filter.children) addRulesToRelations(child);
  if (filter.kind != Filter::Kind::Related) return;
  filter.children[0] = Filter::guarded(ruleFor(*filter.target), std::move(filter.children[0]));
}

Result<Filter> Planner::askedRows(const Entity& entity, const Json& where) const {
  if (where.is_null()) return Filter::constant(true);
  ASSIGN_OR_RETURN(Filter filter, parseWhere(where, entity, view_.catalog));
  widenDaysInJson(filter);
  if (dialect().has_flexible_types) markDatesInText(filter);
  return filter;
}

Filter Planner::admitted(const Entity& entity, Filter asked) const {
  addRulesToRelations(asked);
  return Filter::guarded(ruleFor(entity), std::move(asked));
}

Result<Operand> Planner::operand(const Entity& entity, std::string_view name) const {
  Operand found;
  const Entity* owner = &entity;
  while (owner->field(name) == nullptr) {
    const auto [relation, rest] = splitRelationPath(*owner, name);
    if (relation == nullptr) break;
    if (relation->many) {
      return fail(Code::InvalidArgument,
                  "{} has many {}, so it cannot be sorted, grouped or measured by one. Aggregate "
                  "{} instead.",
                  owner->name, relation->name, relation->target);
    }
    if (found.path.size() == kLongestPath)
      return fail(Code::OverLimit, "A path goes at most {} relations deep.", kLongestPath);
    owner = view_.catalog.find(relation->target);
    found.path.push_back({relation, owner, ruleFor(*owner)});
    name = rest;
  }
  if (const Field* start = owner->field(name.substr(0, name.find('.')));
      owner->field(name) == nullptr && start != nullptr && start->type == Type::Document) {
    found.json_path = split(name.substr(start->name.size()), '.');
    if (found.json_path.size() > kMostFilterDepth)
      return fail(Code::OverLimit, "A path goes at most {} keys into JSON.", kMostFilterDepth);
    name = start->name;
  }
  ASSIGN_OR_RETURN(found.field, comparableField(*owner, name));
  return found;
}

std::vector<OrderTerm::By> orderOf(const Operand& sorted) {
  using By = OrderTerm::By;
  if (sorted.json_path.empty() && sorted.field->type != Type::Any) return {By::Meaning};
  return {By::Meaning, By::Identity};
}

}  // namespace postern
