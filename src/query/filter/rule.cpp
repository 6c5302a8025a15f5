#include "query/filter/rule.h"

#include "query/catalog/decimal.h"
#include "query/catalog/instant.h"
#include "query/catalog/wire_value.h"

namespace postern {

std::string_view userValue(const Caller& caller, std::string_view path) {
  if (path == "tenant") return caller.tenant.id;
  if (!caller.user) return {};
  if (path == "id") return caller.user->id;
  if (path == "email") return caller.user->email;
  if (path == "role") return caller.user->role;
  const auto found = caller.user->data.find(std::string(path.substr(path.find('.') + 1)));
  return found == caller.user->data.end() ? std::string_view() : found->second;
}

namespace {

// Whether the source would compare a user's text as the value that it is, without coercing it.
bool comparesFaithfully(const std::string& text, const Field& field, Filter::Op op) {
  if (op == Filter::Op::Contains) return true;
  if (op != Filter::Op::In && field.type == Type::Any) {
    return isNumberText(text) || instantOf(std::string_view(text)).has_value();
  }
  if (!field.coerces || parseInteger(text)) return true;
  // "007" and "7e0" would be taken for someone else's 7.
  const std::string bare(trim(text));
  char* end = nullptr;
  std::strtod(bare.c_str(), &end);
  return *end != '\0' || bare.find_first_not_of("0123456789+-.eE") != std::string::npos;
}

// Moves the caller's values into `values`. If any is unusable, `user_values` stays filled, which
// lacksValue later finds.
void resolveUserValues(Filter& filter, const Field& field, const Caller& caller) {
  for (const UserValue& wanted : filter.user_values) {
    const std::string_view text = userValue(caller, wanted.path);
    const Strings items = wanted.is_list ? split(text, ',') : Strings{std::string(text)};
    if (items.empty()) return;
    for (const std::string& item : items) {
      if (trim(item).empty()) return;
      const std::string one(wanted.is_list ? trim(item) : item);
      auto value = valueFromJson(one, field);
      if (!value || !comparesFaithfully(one, field, filter.op)) return;
      filter.values.push_back(std::move(*value));
    }
  }
  filter.user_values.clear();
}

bool passesUserTest(Filter test, const Caller& caller, bool negated) {
  const std::string_view value = userValue(caller, test.subject);
  if (test.op == Filter::Op::Exists) return !value.empty();
  resolveUserValues(test, {test.subject, Type::Text}, caller);
  if (value.empty() || !test.user_values.empty()) return negated;
  return contains(test.values, Value(std::string(value)));
}

// Returns a test for a document that is malformed or encoded twice. Such a document is read as one
// string, which starts as a list or an object does, and no other test finds anything in it.
Filter holdsUnreadJson(const Field& field) {
  const auto starts_with = [](char mark) {
    const auto bound = [](Filter::Op op, int letter) {
      return Filter{.kind = Filter::Kind::Compare,
                    .field = &Filter::jsonValue(),
                    .op = op,
                    .values = {std::string(1, char(letter))}};
    };
    return Filter::all(
        {bound(Filter::Op::GreaterOrEqual, mark), bound(Filter::Op::Less, mark + 1)});
  };
  return {.kind = Filter::Kind::Within,
          .children = {Filter::any({starts_with('['), starts_with('{')})},
          .field = &field};
}

// Whether the test reads the stored value as a date or a number, which it may fail to be.
bool needsReadableValue(const Filter& test) {
  return test.field->isTemporal() ? test.isOrdering() || test.op == Filter::Op::In
                                  : test.isOrdering() && test.field->isNumeric();
}

bool lacksValue(const Filter& filter) {
  return !filter.user_values.empty() || std::ranges::any_of(filter.children, lacksValue);
}

Filter bindNode(const Filter& rule, const Caller& caller, bool negated) {
  std::vector<Filter> children;
  children.reserve(rule.children.size());
  for (const Filter& child : rule.children) {
    children.push_back(bindNode(child, caller, negated != (rule.kind == Filter::Kind::Not)));
  }
  switch (rule.kind) {
    case Filter::Kind::All:
    case Filter::Kind::Guarded:
      return Filter::all(std::move(children));
    case Filter::Kind::Any:
      return Filter::any(std::move(children));
    case Filter::Kind::Not:
      return Filter::negation(std::move(children[0]));
    case Filter::Kind::Related:
      // A caller who lacks a value that the parent's rule needs can read no parent, which closes
      // only this branch. Under a negation that would open rows, so there the whole rule fails.
      if (rule.is_via && !negated && lacksValue(children[0])) children[0] = Filter::constant(false);
      return {rule.kind, std::move(children), rule.relation, rule.target, rule.owner};
    case Filter::Kind::Within: {
      Filter place{.kind = rule.kind,
                   .children = std::move(children),
                   .field = rule.field,
                   .path = rule.path,
                   .spreads = rule.spreads};
      if (!negated || rule.field == nullptr || rule.field->type != Type::Document) return place;
      return Filter::any({std::move(place), holdsUnreadJson(*rule.field)});
    }
    case Filter::Kind::User:
      return Filter::constant(passesUserTest(rule, caller, negated));
    case Filter::Kind::Compare:
      break;
  }
  Filter bound = rule;
  resolveUserValues(bound, *rule.field, caller);
  if (!negated || !needsReadableValue(rule)) return bound;
  // A value that cannot be read fails every comparison, which must not let its row through.
  return Filter::any(
      {std::move(bound),
       {.kind = Filter::Kind::Compare, .field = rule.field, .op = Filter::Op::Unreadable}});
}

bool dependsOnCaller(const Filter& rule) {
  return rule.is_via || !rule.user_values.empty() ||
         std::ranges::any_of(rule.children, dependsOnCaller);
}

void addTies(const Filter& rule, const Caller* caller, bool is_in_choice, TiedFields& ties) {
  if (rule.kind == Filter::Kind::All || rule.kind == Filter::Kind::Any) {
    if (caller != nullptr && bindRule(rule, *caller).isConstant(true)) return;
    for (const Filter& child : rule.children)
      addTies(child, caller, is_in_choice || rule.kind == Filter::Kind::Any, ties);
    return;
  }
  if (!is_in_choice || !dependsOnCaller(rule)) return;
  const Filter test = caller != nullptr ? bindRule(rule, *caller) : rule;
  if (rule.kind == Filter::Kind::Compare || rule.kind == Filter::Kind::Within) {
    ties[rule.field->name].push_back(test);
  } else if (rule.kind == Filter::Kind::Related &&
             rule.relation->origin != Relation::Origin::TargetKey &&
             rule.relation->local != rule.owner->key) {
    for (const std::string& field : rule.relation->local) ties[field].push_back(test);
  }
}

}  // namespace

Filter bindRule(const Filter& rule, const Caller& caller) {
  Filter bound = bindNode(rule, caller, false);
  return lacksValue(bound) ? Filter::constant(false) : std::move(bound);
}

TiedFields tiedFieldsOf(const Filter& rule, const Caller* caller) {
  TiedFields ties;
  addTies(rule, caller, false, ties);
  return ties;
}

bool confinesTo(const Filter& rule, std::string_view path) {
  const auto& parts = rule.children;
  const auto confines = [&](const Filter& part) { return confinesTo(part, path); };
  switch (rule.kind) {
    case Filter::Kind::All:
      return std::ranges::any_of(parts, confines);
    case Filter::Kind::Any:
      return std::ranges::all_of(parts, confines);
    case Filter::Kind::Related:
      // A join that neither side's key pins down, such as by a code, may reach several tenants.
      return confines(parts[0]) &&
             (!rule.relation->many || rule.relation->origin == Relation::Origin::TargetKey ||
              rule.owner->key == rule.relation->local);
    case Filter::Kind::Compare:
      return rule.op == Filter::Op::In && rule.values.empty() && rule.user_values.size() == 1 &&
             rule.user_values[0].path == path;
    default:
      return false;
  }
}

}  // namespace postern
