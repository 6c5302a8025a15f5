#include "web/admin/rule_words.h"

namespace postern {
namespace {

std::string valueInWords(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return "“" + *text + "”";
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::format("{}", *real);
  return "a given value";
}

std::string comparisonInWords(const Filter& test) {
  static const std::map<Filter::Op, std::string_view> verbs{
      {Filter::Op::In, "is"},
      {Filter::Op::Greater, "is over"},
      {Filter::Op::GreaterOrEqual, "is at least"},
      {Filter::Op::Less, "is under"},
      {Filter::Op::LessOrEqual, "is at most"},
      {Filter::Op::Contains, "contains"},
      {Filter::Op::Exists, "is set"},
      {Filter::Op::Size, "is a list"}};
  Strings values;
  for (const Value& value : test.values) values.push_back(valueInWords(value));
  std::string words = fmt::format(
      "{} {}", test.field == &Filter::jsonValue() ? "it" : test.field->name, verbs.at(test.op));
  if (values.empty()) return words;
  if (test.op == Filter::Op::Size) words += " of";
  if (values.size() > 1) words += " one of";
  return words + " " + join(values, ", ");
}

std::string partInWords(const Filter& part) {
  return part.children.size() > 1 ? "(" + ruleInWords(part) + ")" : ruleInWords(part);
}

}  // namespace

std::string ruleInWords(const Filter& rule) {
  using Kind = Filter::Kind;
  if (rule.isConstant(true)) return "anything holds";
  if (rule.isConstant(false)) return "nothing holds";
  if (rule.kind == Kind::Compare && rule.op == Filter::Op::Unreadable)
    return rule.field->name + " cannot be read";
  if (rule.kind == Kind::Compare) return comparisonInWords(rule);
  if (rule.kind == Kind::Not) return "not (" + ruleInWords(rule.children.at(0)) + ")";
  if (rule.kind == Kind::Related || rule.kind == Kind::Within) {
    Strings place = rule.path;
    if (rule.kind == Kind::Related) place = {rule.relation->name};
    if (rule.kind == Kind::Within && rule.field != nullptr)
      place.insert(place.begin(), rule.field->name);
    return fmt::format("in {} ({})", place.empty() ? "it" : join(place, "."),
                       ruleInWords(rule.children.at(0)));
  }
  Strings parts;
  for (const Filter& child : rule.children) parts.push_back(partInWords(child));
  return join(parts, rule.kind == Kind::Any ? " or " : " and ");
}

}  // namespace postern
