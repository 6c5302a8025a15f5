#include "query/plan/write_plan.h"

#include "query/catalog/decimal.h"
#include "query/catalog/wire_value.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"
#include "query/plan/field_inputs.h"
#include "query/plan/planner.h"

namespace postern {
namespace {

// Then the rule for creating takes the place of the one for reading.
bool isBlindCreate(const Exposure& exposure, const Policy& policy, const std::string& operation) {
  return operation == "create" && exposure.blind_create && policy.rows.contains(operation);
}

// The fields that every row which passes has one value in.
void collectPins(const Filter& filter, Cells& pins) {
  if (filter.kind == Filter::Kind::All) {
    for (const Filter& child : filter.children) collectPins(child, pins);
  } else if (filter.kind == Filter::Kind::Compare && filter.op == Filter::Op::In &&
             filter.values.size() == 1 && !filter.field->isStructured()) {
    pins.emplace(filter.field->name, filter.values[0]);
  }
}

Status checkDecimal(const std::string& digits, const Field& field, Dialect dialect) {
  if (digits.find_first_of("eE") != std::string::npos)
    return fail(Code::InvalidArgument, "{} takes plain digits in a string, such as \"0.05\".",
                field.name);
  std::string shortest = digits;
  if (contains(shortest, '.')) shortest.erase(shortest.find_last_not_of('0') + 1);
  const size_t places = shortest.size() - std::min(shortest.find('.'), shortest.size() - 1) - 1;
  if (field.scale != Field::kNoScale && places > size_t(field.scale))
    return fail(Code::InvalidArgument, "{} has {}. Round the value.", field.name,
                counted(field.scale, "decimal place"));
  if (shortest.ends_with('.')) shortest.pop_back();
  if (dialect == Dialect::Sqlite && shortest != "-0" &&
      formatDecimal(viewOf(numberFromText(digits)), Field::kNoScale) != shortest) {
    return fail(Code::InvalidArgument, "{} cannot hold so many digits exactly.", field.name);
  }
  return {};
}

// Bytes, or text that goes on after a NUL, would pass a rule or a schema as one value and reach
// the application as another. PostgreSQL refuses a NUL itself.
bool isPlainText(const Value& value, Dialect dialect) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return value == Value();
  return isUtf8(*text) && (dialect != Dialect::Sqlite || !contains(*text, '\0'));
}

Result<Cells> valuesToStore(const Json& values, const Target& target, bool is_new,
                            Dialect dialect) {
  Cells cells;
  for (const auto& item : values.items()) {
    const Field* field = target.shown->field(item.key());
    if (field == nullptr) return unknownField(*target.shown, item.key());
    if (field->masked && !field->ruled)
      return fail(Code::NotAllowed, "{}.{} is masked, so it cannot be written.", target.shown->name,
                  field->name);
    if (!is_new && contains(target.table->key, field->name))
      return fail(Code::NotAllowed,
                  "{} identifies the row, so it cannot be changed. Leave it out of set.",
                  field->name);
    ASSIGN_OR_RETURN(cells[field->name], valueToStore(item.value(), *field, dialect));
    if (field->type == Type::Text && !isPlainText(cells[field->name], dialect))
      return fail(Code::InvalidArgument, "{} takes plain text, without bytes or a NUL.",
                  field->name);
    // AUTOINCREMENT goes on from the largest key that there has ever been, and stops at the end.
    const auto* number = std::get_if<int64_t>(&cells[field->name]);
    if (dialect == Dialect::Sqlite && target.table->key == Strings{field->name} &&
        number != nullptr && *number > INT64_MAX - int64_t{UINT32_MAX})
      return fail(Code::InvalidArgument, "That {} would use up the table's keys. Leave it out.",
                  field->name);
  }
  return cells;
}

// A new row gets the values that the rules dictate, such as its owner and its tenant. Another
// value is refused here, before a constraint could tell of someone else's rows.
Status applyPins(const Filter& rule, const Error& refusal, bool is_new, WritePlan::Step& step) {
  Cells pins;
  collectPins(rule, pins);
  for (const auto& [name, value] : pins) {
    if (!is_new && !step.values.contains(name)) continue;
    if (step.values.emplace(name, value).first->second != value) return fail(refusal);
    step.pinned.push_back(name);
  }
  return {};
}

}  // namespace

Result<Value> valueToStore(const Json& json, const Field& field, Dialect dialect) {
  if (json.is_null()) return Value();
  if (field.type == Type::Document)
    return Value(json == Json{{"$json", nullptr}} ? "null" : toJson(json));
  if (field.type == Type::Array) {
    if (!json.is_array()) return fail(Code::InvalidArgument, "{} takes a list.", field.name);
    return Value(toJson(json));
  }
  ASSIGN_OR_RETURN(Value value, valueFromJson(json, field));
  const auto* text = std::get_if<std::string>(&value);
  if (field.type == Type::Integer && !std::holds_alternative<int64_t>(value))
    return fail(Code::InvalidArgument, "{} takes a whole number.", field.name);
  if (field.type == Type::Date && text != nullptr &&
      text->size() != std::string_view("2024-03-31").size())
    return fail(Code::InvalidArgument, "{} takes a date without a time, such as \"2024-03-31\".",
                field.name);
  if (field.type == Type::Blob && dialect != Dialect::Sqlite &&
      !std::holds_alternative<Blob>(value))
    return fail(Code::InvalidArgument, R"({} takes bytes, as {{"base64": "..."}}.)", field.name);
  if (field.type == Type::Decimal && text != nullptr)
    RETURN_IF_ERROR(checkDecimal(*text, field, dialect));
  return value;
}

Filter WritePlanner::bound(const Json& rule, const Entity& table) const {
  const auto parsed =
      publication_.surface().parseRule(rule, table.name, view_.role);  // Checked at publish.
  return parsed ? bindRule(*parsed, caller_) : Filter::constant(false);
}

std::optional<Target> WritePlanner::target(std::string_view entity) const {
  const Entity* shown = view_.catalog.find(entity);
  if (shown == nullptr) return {};
  Target found{publication_.surface().catalog.find(entity),
               shown,
               {},
               bindRule(view_.rules.at(shown->name), caller_)};
  for (const Field& field : shown->fields)
    found.columns.push_back(columnOf(*shown, field, view_, caller_));
  return found;
}

std::optional<Target> WritePlanner::parent(std::string_view entity) const {
  if (auto open = target(entity)) return open;
  const Surface& surface = publication_.surface();
  const auto followed = surface.followed_rules.find(std::string(entity));
  if (followed == surface.followed_rules.end()) return {};
  const Json& rules = followed->second.at(followed->second.contains(view_.role) ? view_.role : "");
  const Entity& table = *surface.catalog.find(entity);
  if (rules.empty() && !table.meetsRls()) return {};
  std::vector<Filter> parts;
  bool keeps_tenant = !caller_.tenant.shares_source;
  for (const Json& rule : rules) {
    const Filter parsed =
        surface.parseRule(rule, table.name, view_.role).value_or(Filter::constant(false));
    keeps_tenant |= confinesToTenant(parsed);
    parts.push_back(bindRule(parsed, caller_));
  }
  if (!keeps_tenant) return {};
  return Target{&table, &table, {}, Filter::all(std::move(parts))};
}

std::optional<Permit> WritePlanner::permit(std::string_view entity,
                                           const std::string& operation) const {
  auto found = target(entity);
  if (!found || !caller_.user) return {};
  const Entity& table = *found->table;
  const Exposure& exposure = publication_.surface().exposures.at(table.name);
  const Policy& policy = exposure.policyFor(caller_.user->role);
  if (!contains(policy.operations, operation)) return {};
  Permit right{std::move(*found), {}, &exposure, exposure.isDirect(operation)};
  for (const Check& check : exposure.checks) {
    if (check.rule.is_null() || !contains(check.operations, operation)) continue;
    right.conditions.push_back({bound(check.rule, table),
                                {Code::NotAllowed, check.message, "", check.code},
                                check.before,
                                check.after});
  }
  const bool is_blind = isBlindCreate(exposure, policy, operation);
  std::vector<Filter> rules{!is_blind                     ? right.target.readable
                            : exposure.tenant.is_object() ? bound(exposure.tenant, table)
                                                          : Filter::constant(true)};
  if (policy.rows.contains(operation)) rules.push_back(bound(policy.rows.at(operation), table));
  right.conditions.push_back(
      {Filter::all(std::move(rules)),
       fail(Code::NotAllowed, "This person may not {} that {} row{}.", operation, table.name,
            operation == "delete" ? "" : ", or not with those values")
           .value()});
  return right;
}

// A field is set only in rows in which it may be both read and written.
Status WritePlanner::addFieldConditions(const WriteRequest& request, Permit& right) const {
  const Entity& shown = *right.target.shown;
  const Policy& policy = right.exposure->policyFor(view_.role);
  for (const Field& field : shown.fields) {
    if (std::none_of(
            request.items.begin(), request.items.end(),
            [&](const WriteRequest::Item& item) { return item.values.contains(field.name); }))
      continue;
    if (field.masked && !field.ruled) continue;  // Refused with the values.
    if (!right.exposure->letsSet(view_.role, field, request.operation))
      return fail(Code::NotAllowed, "{}.{} cannot be set. Leave it out.", shown.name, field.name);
    for (const std::string& operation : Strings{"read", request.operation}) {
      const Json& rule = policy.fieldRule(field.name, operation);
      if (rule.is_null()) continue;
      right.conditions.insert(right.conditions.end() - 1,
                              {bound(rule, *right.target.table),
                               fail(Code::NotAllowed, "This person may not set {} in that {} row.",
                                    field.name, shown.name)
                                   .value()});
    }
  }
  return {};
}

// In a branch of an `$or` a rule does not pin a field, and a row that passed by another branch
// could be handed to another person or account. Gives the value for a new row that leaves such a
// field out.
Cells WritePlanner::addTieConditions(const WriteRequest& request, Permit& right) const {
  const Policy& policy = right.exposure->policyFor(view_.role);
  const auto tied = policy.tied_fields.find(request.operation);
  if (tied == policy.tied_fields.end()) return {};
  const Entity& table = *right.target.table;
  const bool is_new = request.operation == "create";
  // Not from the bound rules, which have lost the branches that are for other roles.
  std::vector<Filter> rules;
  if (!isBlindCreate(*right.exposure, policy, request.operation))
    rules.push_back(view_.rules.at(table.name));
  if (policy.rows.contains(request.operation)) {
    rules.push_back(publication_.surface()
                        .parseRule(policy.rows.at(request.operation), table.name, view_.role)
                        .value_or(Filter::constant(false)));
  }
  Ties ties = tiesOf(Filter::all(std::move(rules)), &caller_);
  // With several, there is no telling which of them a new row is meant to have.
  Cells defaults;
  if (is_new && ties.size() == 1 && contains(tied->second, ties.begin()->first))
    collectPins(ties.begin()->second.front(), defaults);
  for (auto& [name, allowed] : ties) {
    if (!contains(tied->second, name)) continue;
    bool is_set = false;
    for (const WriteRequest::Item& item : request.items) {
      if (item.values.contains(name) && !(is_new && item.values[name].is_null())) {
        is_set = true;
      } else if (is_new) {
        allowed.push_back(Filter::negation(
            {.kind = Filter::Kind::Compare, .field = table.field(name), .op = Filter::Op::Exists}));
      } else if (auto row = matchId(*right.target.shown, item.id); row) {
        allowed.push_back(std::move(*row));
      }
    }
    if (!is_set) continue;
    right.conditions.insert(
        right.conditions.end() - 1,
        {Filter::any(std::move(allowed)),
         fail(Code::NotAllowed,
              "{}.{} takes only this person's own value. Give that, or leave it out.", table.name,
              name)
             .value(),
         false, true});
  }
  return defaults;
}

Result<WritePlan> WritePlanner::plan(const WriteRequest& request) const {
  if (view_.catalog.find(request.entity) == nullptr)
    return unknownEntity(view_.catalog, request.entity);
  auto right = permit(request.entity, request.operation);
  if (!right)
    return fail(Code::NotAllowed, "There is no {} for {}. It has to be done in the application.",
                request.operation, request.entity);
  RETURN_IF_ERROR(addFieldConditions(request, *right));
  const Cells tie_defaults = addTieConditions(request, *right);
  const FieldInputs inputs(*right->exposure, *right->target.shown, *right->target.table, caller_,
                           publication_.surface().catalog.dialect);
  WritePlan plan(request.operation, std::move(*right));
  const Target& subject = plan.permit_.target;
  const Condition& rules = plan.permit_.conditions.back();
  const bool is_new = request.operation == "create";
  for (const WriteRequest::Item& item : request.items) {
    WritePlan::Step& step = plan.steps_.emplace_back();
    Status planned = [&]() -> Status {
      if (!is_new) {
        ASSIGN_OR_RETURN(step.id, matchId(*subject.shown, item.id));
      }
      ASSIGN_OR_RETURN(step.values, valuesToStore(item.values, subject, is_new,
                                                  publication_.surface().catalog.dialect));
      if (request.operation == "delete") return {};
      RETURN_IF_ERROR(inputs.checkAndStamp(item.values, is_new, step.values));
      RETURN_IF_ERROR(applyPins(rules.filter, rules.refusal, is_new, step));
      for (const auto& [name, value] : tie_defaults) {
        if (step.values[name] == Value()) step.values[name] = value;
      }
      RETURN_IF_ERROR(inputs.complete(is_new, step.values));
      for (const auto& [name, value] : step.values) {
        if (!item.values.contains(name) && !contains(step.pinned, name))
          step.pinned.push_back(name);
      }
      return {};
    }();
    if (!planned)
      return inRecord(std::move(planned.error()), plan.steps_.size() - 1, request.items.size());
  }
  return plan;
}

Failure inRecord(Error error, size_t index, size_t count) {
  if (count > 1)
    error.message += fmt::format(" This is record {} of {}; none was written.", index + 1, count);
  return fail(std::move(error));
}

}  // namespace postern
