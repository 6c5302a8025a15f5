#include "query/plan/write_plan.h"

#include "query/catalog/decimal.h"
#include "query/catalog/wire_value.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"
#include "query/plan/field_inputs.h"
#include "query/plan/planner.h"

namespace postern {
namespace {

// In a blind create, the rule for creating takes the place of the rule for reading.
bool isBlindCreate(const Exposure& exposure, const Policy& policy, WriteOperation operation) {
  return operation == WriteOperation::Create && exposure.blind_create &&
         policy.rows.contains("create");
}

// A rule that never refers to the caller says which rows may be written, but not whose they are.
bool refersToCaller(const Json& rule) {
  const std::string text = toJson(rule);
  return std::ranges::any_of(std::array{"{{user.", "\"$user\"", "\"$via\""}, [&](const char* mark) {
    return text.find(mark) != std::string::npos;
  });
}

// Collects the fields in which the filter allows only one value.
void collectPins(const Filter& filter, Cells& pins) {
  if (filter.kind == Filter::Kind::All) {
    for (const Filter& child : filter.children) collectPins(child, pins);
  } else if (filter.kind == Filter::Kind::Compare && filter.op == Filter::Op::In &&
             filter.values.size() == 1 && !filter.field->isStructured()) {
    pins.emplace(filter.field->name, filter.values[0]);
  }
}

Status checkDecimal(const std::string& digits, const Field& field, const Dialect& dialect) {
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
  if (!dialect.has_exact_decimals && shortest != "-0" &&
      formatDecimal(viewOf(numberFromText(digits)), Field::kNoScale) != shortest) {
    return fail(Code::InvalidArgument, "{} cannot hold so many digits exactly.", field.name);
  }
  return {};
}

// Bytes, or text that continues after a NUL, would pass a rule or a schema as one value and reach
// the application as another.
bool isPlainText(const Value& value, const Dialect& dialect) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return value == Value();
  return isUtf8(*text) && (!dialect.text_may_hold_nul || !contains(*text, '\0'));
}

Result<Cells> valuesToStore(const Json& values, const Target& target, bool is_new,
                            const Dialect& dialect) {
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
    // AUTOINCREMENT continues from the largest key ever used, and fails once that is the maximum.
    const auto* number = std::get_if<int64_t>(&cells[field->name]);
    if (dialect.keys_can_run_out && target.table->key == Strings{field->name} &&
        number != nullptr && *number > INT64_MAX - int64_t{UINT32_MAX})
      return fail(Code::InvalidArgument, "That {} would use up the table's keys. Leave it out.",
                  field->name);
  }
  return cells;
}

// Gives a new row the values that the rules dictate, such as its owner and its tenant. Any other
// value is refused here, before a constraint could reveal someone else's rows.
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

Result<Value> valueToStore(const Json& json, const Field& field, const Dialect& dialect) {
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
  if (field.type == Type::Blob && !dialect.has_flexible_types &&
      !std::holds_alternative<Blob>(value))
    return fail(Code::InvalidArgument, R"({} takes bytes, as {{"base64": "..."}}.)", field.name);
  if (field.type == Type::Decimal && text != nullptr)
    RETURN_IF_ERROR(checkDecimal(*text, field, dialect));
  return value;
}

Filter WritePlanner::bound(const Json& rule, const Entity& table) const {
  // Publish has checked that it parses.
  const auto parsed = publication_.surface().parseRule(rule, table.name, view_.role);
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
  const Json* rules = surface.followedRules(std::string(entity), view_.role);
  if (rules == nullptr) return {};
  const Entity& table = *surface.catalog.find(entity);
  if (rules->empty() && !table.meetsRls()) return {};
  std::vector<Filter> parts;
  bool keeps_tenant = !caller_.tenant.shares_source;
  for (const Json& rule : *rules) {
    const Filter parsed =
        surface.parseRule(rule, table.name, view_.role).value_or(Filter::constant(false));
    keeps_tenant |= confinesToTenant(parsed);
    parts.push_back(bindRule(parsed, caller_));
  }
  if (!keeps_tenant) return {};
  return Target{&table, &table, {}, Filter::all(std::move(parts))};
}

Filter WritePlanner::tenantRule(const Exposure& exposure, const Entity& table) const {
  return exposure.tenant.is_object() ? bound(exposure.tenant, table) : Filter::constant(true);
}

std::optional<Target> WritePlanner::ownRows(std::string_view entity,
                                            WriteOperation operation) const {
  const Surface& surface = publication_.surface();
  std::optional<Target> own = parent(entity);
  const auto published = surface.exposures.find(std::string(entity));
  if (published == surface.exposures.end()) return own;
  const Exposure& exposure = published->second;
  if (!exposure.summarizes.empty()) return {};
  const Entity& table = *surface.catalog.find(entity);
  const Policy& policy = exposure.policyFor(view_.role);
  if (!own) {
    // The entity is for other roles. Triggers may still keep totals in it, if nobody owns its rows.
    const bool has_owners = exposure.tenant.is_object() ||
                            std::ranges::any_of(exposure.policies(), [](const auto& named) {
                              return named.second->limitsRows();
                            });
    if (!has_owners && operation == WriteOperation::Update) return {};
    return Target{&table,
                  &table,
                  {},
                  policy.limitsRows() ? Filter::all({tenantRule(exposure, table),
                                                     bound(policy.rows.at("read"), table)})
                                      : Filter::constant(false)};
  }
  // If the caller lacks the operation, the rule of the next one tells whose a row is.
  for (const WriteOperation next :
       {operation, WriteOperation::Update, WriteOperation::Delete, WriteOperation::Create}) {
    const auto rule = policy.rows.find(operationName(next));
    if (rule != policy.rows.end() && refersToCaller(rule->second)) {
      own->readable = Filter::all({std::move(own->readable), bound(rule->second, table)});
      break;
    }
    if (contains(policy.operations, operationName(next))) break;
  }
  return own;
}

std::optional<Permit> WritePlanner::permit(std::string_view entity,
                                           WriteOperation operation) const {
  auto found = target(entity);
  if (!found || !caller_.user) return {};
  const Entity& table = *found->table;
  const Exposure& exposure = publication_.surface().exposures.at(table.name);
  const Policy& policy = exposure.policyFor(caller_.user->role);
  const std::string& name = operationName(operation);
  if (!contains(policy.operations, name)) return {};
  Permit right(operation, std::move(*found), exposure);
  for (const Check& check : exposure.checks) {
    if (check.rule.is_null() || !contains(check.operations, name)) continue;
    right.conditions_.push_back({bound(check.rule, table),
                                 {Code::NotAllowed, check.message, "", check.code},
                                 check.before,
                                 check.after});
  }
  std::vector<Filter> rules{isBlindCreate(exposure, policy, operation) ? tenantRule(exposure, table)
                                                                       : right.target().readable};
  if (policy.rows.contains(name)) rules.push_back(bound(policy.rows.at(name), table));
  right.conditions_.push_back(
      {Filter::all(std::move(rules)),
       fail(Code::NotAllowed, "This person may not {} that {} row{}.", name, table.name,
            operation == WriteOperation::Delete ? "" : ", or not with those values")
           .value()});
  return right;
}

Permit WritePlanner::undoPermit(Permit permit) const {
  permit.is_for_undo_ = true;
  return permit;
}

// A field is set only in rows in which it may be both read and written.
Status WritePlanner::addFieldConditions(const WriteRequest& request, Permit& right) const {
  const Entity& shown = *right.target().shown;
  const Policy& policy = right.exposure().policyFor(view_.role);
  for (const Field& field : shown.fields) {
    if (std::ranges::none_of(request.items, [&](const WriteRequest::Item& item) {
          return item.values.contains(field.name);
        }))
      continue;
    if (field.masked && !field.ruled) continue;  // valuesToStore refuses it.
    if (!right.exposure().letsSet(view_.role, field, operationName(request.operation)))
      return fail(Code::NotAllowed, "{}.{} cannot be set. Leave it out.", shown.name, field.name);
    for (const std::string& operation : Strings{"read", operationName(request.operation)}) {
      const Json& rule = policy.fieldRule(field.name, operation);
      if (rule.is_null()) continue;
      right.conditions_.insert(right.conditions_.end() - 1,
                               {bound(rule, right.table()),
                                fail(Code::NotAllowed, "This person may not set {} in that {} row.",
                                     field.name, shown.name)
                                    .value()});
    }
  }
  return {};
}

// A rule does not pin a field that it tests in only one branch of an `$or`, so a row that passes by
// another branch could be handed to another person or account. This adds conditions against that,
// and returns the value for a new row that leaves such a field out.
Cells WritePlanner::addTieConditions(const WriteRequest& request, Permit& right) const {
  const Policy& policy = right.exposure().policyFor(view_.role);
  const std::string& operation = operationName(request.operation);
  const auto tied = policy.tied_fields.find(operation);
  if (tied == policy.tied_fields.end()) return {};
  const Entity& table = right.table();
  const bool is_new = request.operation == WriteOperation::Create;
  // The unbound rules are used, because binding drops the branches for other roles.
  std::vector<Filter> rules;
  if (!isBlindCreate(right.exposure(), policy, request.operation))
    rules.push_back(view_.rules.at(table.name));
  if (policy.rows.contains(operation)) {
    rules.push_back(publication_.surface()
                        .parseRule(policy.rows.at(operation), table.name, view_.role)
                        .value_or(Filter::constant(false)));
  }
  TiedFields ties = tiedFieldsOf(Filter::all(std::move(rules)), &caller_);
  // If several fields are tied, there is no telling which of them a new row should have.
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
      } else if (auto row = matchId(*right.target().shown, item.id); row) {
        allowed.push_back(std::move(*row));
      }
    }
    if (!is_set) continue;
    right.conditions_.insert(
        right.conditions_.end() - 1,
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
                operationName(request.operation), request.entity);
  RETURN_IF_ERROR(addFieldConditions(request, *right));
  const Cells tie_defaults = addTieConditions(request, *right);
  const Dialect& dialect = publication_.surface().catalog.dialect;
  const FieldInputs inputs(right->exposure(), *right->target().shown, right->table(), caller_,
                           dialect);
  WritePlan plan(std::move(*right));
  const Target& subject = plan.permit_.target();
  const Condition& rules = plan.permit_.conditions().back();
  const bool is_new = request.operation == WriteOperation::Create;
  for (const WriteRequest::Item& item : request.items) {
    WritePlan::Step& step = plan.steps_.emplace_back();
    Status planned = [&]() -> Status {
      if (!is_new) {
        ASSIGN_OR_RETURN(step.id, matchId(*subject.shown, item.id));
      }
      ASSIGN_OR_RETURN(step.values, valuesToStore(item.values, subject, is_new, dialect));
      if (request.operation == WriteOperation::Delete) return {};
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
