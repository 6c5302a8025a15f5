#include "query/filter/filter.h"

namespace postern {
namespace {

// `neutral` is the constant that leaves the combination unchanged.
Filter combine(bool neutral, std::vector<Filter> parts) {
  std::erase_if(parts, [&](const Filter& part) { return part.isConstant(neutral); });
  if (parts.size() == 1 && parts[0].children.size() != 1) return std::move(parts[0]);
  Filter combined = Filter::constant(neutral);
  for (Filter& part : parts) {
    if (part.isConstant(!neutral)) return std::move(part);
    if (part.kind != combined.kind) {
      combined.children.push_back(std::move(part));
      continue;
    }
    for (Filter& child : part.children) combined.children.push_back(std::move(child));
  }
  return combined.children.size() == 1 ? std::move(combined.children[0]) : std::move(combined);
}

}  // namespace

const Field& Filter::jsonValue() {
  static const Field value{"A value in JSON", Type::Text};
  return value;
}

Filter Filter::all(std::vector<Filter> parts) { return combine(true, std::move(parts)); }
Filter Filter::any(std::vector<Filter> parts) { return combine(false, std::move(parts)); }

Filter Filter::guarded(Filter rule, Filter request) {
  if (rule.isConstant(true)) return request;
  if (rule.isConstant(false) || request.isConstant(true)) return rule;
  Filter both{Kind::Guarded};
  both.children.reserve(2);
  both.children.push_back(std::move(rule));
  both.children.push_back(std::move(request));
  return both;
}

Filter Filter::negation(Filter part) {
  if (part.isConstant(true) || part.isConstant(false)) return constant(part.isConstant(false));
  if (part.kind == Kind::Not) return std::move(part.children[0]);
  Filter negated{Kind::Not};
  negated.children.push_back(std::move(part));
  return negated;
}

}  // namespace postern
