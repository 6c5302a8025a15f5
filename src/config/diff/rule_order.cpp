#include <span>

#include "base/json.h"
#include "config/diff/facts.h"

namespace postern {
namespace {

using RuleKind = Filter::Kind;

std::span<const Filter> partsOf(const Filter& rule, RuleKind kind) {
  return rule.kind == kind ? std::span<const Filter>(rule.children) : std::span(&rule, 1);
}

// Whether two nodes are alike in all but their values and children.
bool testsTheSame(const Filter& a, const Filter& b) {
  const auto subject = [](const Filter& rule) {
    Json all{int(rule.kind), int(rule.op), rule.subject, rule.path, rule.spreads, rule.is_via};
    if (rule.field != nullptr)
      all.push_back(
          Strings{rule.field->name, rule.field->native, std::string(typeName(rule.field->type))});
    if (const Relation* relation = rule.relation)
      all.push_back(Json::array({relation->target, relation->local, relation->remote}));
    for (const UserValue& value : rule.user_values)
      all.push_back(Json::array({value.path, value.is_list}));
    return all;
  };
  return subject(a) == subject(b);
}

bool isSameRule(const Filter& a, const Filter& b) {
  return testsTheSame(a, b) && a.values == b.values &&
         std::ranges::equal(a.children, b.children, isSameRule);
}

bool isAmong(const Filter& rule, std::span<const Filter> others) {
  return std::ranges::any_of(others, [&](const Filter& other) { return isSameRule(rule, other); });
}

// Whether a rule needs a value of the user. It admits nothing to a caller who lacks one, so
// removing the branch that needs it can let that caller in by another.
bool needsUserValue(const Filter& rule) {
  return rule.is_via || (rule.kind == RuleKind::Compare && !rule.user_values.empty()) ||
         std::ranges::any_of(rule.children, needsUserValue);
}

template <typename Number>
bool boundIsTighter(const Filter& rule, const Filter& wider) {
  const Number* own = rule.values.size() == 1 ? std::get_if<Number>(&rule.values.front()) : nullptr;
  const Number* other =
      wider.values.size() == 1 ? std::get_if<Number>(&wider.values.front()) : nullptr;
  if (own == nullptr || other == nullptr || !rule.field->isNumeric()) return false;
  if (rule.op == Filter::Op::Greater || rule.op == Filter::Op::GreaterOrEqual)
    return *own >= *other;
  return (rule.op == Filter::Op::Less || rule.op == Filter::Op::LessOrEqual) && *own <= *other;
}

bool testIsTighter(const Filter& rule, const Filter& wider) {
  if ((rule.kind != RuleKind::Compare && rule.kind != RuleKind::User) || !testsTheSame(rule, wider))
    return false;
  if (rule.op == Filter::Op::In) return isSubset(rule.values, wider.values);
  return rule.kind == RuleKind::Compare &&
         (boundIsTighter<int64_t>(rule, wider) || boundIsTighter<double>(rule, wider));
}

bool keepsSomeBranches(const Filter& rule, const Filter& wider) {
  const auto kept = partsOf(rule, RuleKind::Any);
  // A `$user` test that passes decides the whole rule, whatever value another branch lacks.
  return std::ranges::all_of(
             kept, [&](const Filter& branch) { return isAmong(branch, wider.children); }) &&
         (std::ranges::all_of(kept,
                              [](const Filter& branch) { return branch.kind == RuleKind::User; }) ||
          std::ranges::all_of(wider.children, [&](const Filter& branch) {
            return !needsUserValue(branch) || isAmong(branch, kept);
          }));
}

}  // namespace

bool admitsNoMore(const Filter& rule, const Filter& wider) {
  const auto is_within_wider = [&](const Filter& part) { return admitsNoMore(part, wider); };
  const auto holds_rule = [&](const Filter& part) { return admitsNoMore(rule, part); };
  if (rule.isConstant(false) || isSameRule(rule, wider)) return true;
  if (wider.kind == RuleKind::All) return std::ranges::all_of(wider.children, holds_rule);
  if (rule.kind == RuleKind::All && std::ranges::any_of(rule.children, is_within_wider))
    return true;
  if (wider.kind == RuleKind::Any && needsUserValue(wider)) return keepsSomeBranches(rule, wider);
  if (rule.kind == RuleKind::Any) return std::ranges::all_of(rule.children, is_within_wider);
  if (wider.kind == RuleKind::Any) return std::ranges::any_of(wider.children, holds_rule);
  if (rule.kind == RuleKind::Not && wider.kind == RuleKind::Not)
    return testIsTighter(wider.children[0], rule.children[0]);
  return testIsTighter(rule, wider);
}

Strings newlyPinned(const Filter& rule, const Filter& earlier) {
  if (isAmong(rule, partsOf(earlier, RuleKind::All))) return {};
  if (rule.kind == RuleKind::Compare && rule.op == Filter::Op::In) return {rule.field->name};
  Strings fields;
  // A choice may come down to one branch, once the caller is known.
  if (rule.kind != RuleKind::All && rule.kind != RuleKind::Any) return fields;
  for (const Filter& part : rule.children) {
    for (std::string& field : newlyPinned(part, earlier)) fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace postern
