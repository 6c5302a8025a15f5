#include <random>

#include "config/diff/facts.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"
#include "support/basics.h"

namespace postern {
namespace {

using Row = std::map<std::string, std::optional<int64_t>>;

Filter ruleOf(const Json& json) {
  static const Entity entity{.name = "T", .fields = {{"a", Type::Integer}, {"b", Type::Integer}}};
  return must(parseRule(json, entity, Catalog()));
}

bool proves(const char* rule, const char* wider) {
  return admitsNoMore(ruleOf(Json::parse(rule)), ruleOf(Json::parse(wider)));
}

bool passes(const Filter& bound, const Row& row) {
  const auto holds = [&](const Filter& part) { return passes(part, row); };
  const auto& parts = bound.children;
  if (bound.kind == Filter::Kind::All) return std::all_of(parts.begin(), parts.end(), holds);
  if (bound.kind == Filter::Kind::Any) return std::any_of(parts.begin(), parts.end(), holds);
  if (bound.kind == Filter::Kind::Not) return !holds(parts[0]);
  const std::optional<int64_t>& cell = row.at(bound.field->name);
  if (!cell || bound.op == Filter::Op::Unreadable) return false;
  if (bound.op == Filter::Op::In) return contains(bound.values, Value(*cell));
  const int64_t limit = std::get<int64_t>(bound.values.at(0));
  return bound.op == Filter::Op::Greater ? *cell > limit : *cell <= limit;
}

Json randomRule(std::mt19937& random, int depth) {
  static const Json tests = Json::parse(R"([
    {"a": 1}, {"a": {"$in": [1, 2]}}, {"a": {"$ne": 1}}, {"a": {"$nin": [1, 2]}}, {"b": {"$gt": 1}},
    {"b": {"$gt": 2}}, {"b": {"$lte": 1}}, {"b": {"$lte": 2}}, {"a": "{{user.data.x}}"},
    {"b": {"$ne": "{{user.data.x}}"}}, {"$user": {"role": "boss"}},
    {"$user": {"role": {"$in": ["boss", "clerk"]}}}, {"$user": {"role": {"$ne": "boss"}}}])");
  if (depth == 0 || random() % 3 == 0) return tests[random() % tests.size()];
  const std::string joiner = Strings{"$and", "$or", "$or", "$nor"}[random() % 4];
  Json parts = Json::array();
  for (size_t left = 2 + random() % 2; left > 0; --left)
    parts.push_back(randomRule(random, depth - 1));
  return {{joiner, std::move(parts)}};
}

// An edit such as an owner would make: a part taken out, put in or replaced, at any depth.
Json edited(Json rule, std::mt19937& random) {
  Json& parts = rule.front();
  if (!parts.is_array() || parts.size() < 2 || random() % 5 == 0)
    return random() % 2 == 0 ? randomRule(random, 1)
                             : Json{{"$and", Json::array({rule, randomRule(random, 0)})}};
  const size_t at = random() % parts.size();
  random() % 2 == 0 ? parts.erase(at) : void(parts[at] = edited(parts[at], random));
  return rule;
}

std::vector<Caller> everyKindOfCaller() {
  std::vector<Caller> callers(1);
  for (const char* role : {"boss", "clerk", "guest"}) {
    callers.push_back({.user = User{.role = role}});
    callers.push_back({.user = User{.role = role, .data = {{"x", "1"}}}});
  }
  return callers;
}

TEST(RuleOrder, ProvesTheUsualWaysToNarrow) {
  EXPECT_TRUE(proves(R"({"a": 1})", "true"));
  EXPECT_TRUE(proves("false", R"({"a": 1})"));
  EXPECT_TRUE(proves(R"({"a": "{{user.id}}", "b": 2})", R"({"a": "{{user.id}}"})"));
  EXPECT_TRUE(proves(R"({"a": 1})", R"({"a": {"$in": [1, 2]}})"));
  EXPECT_TRUE(proves(R"({"a": {"$nin": [1, 2]}})", R"({"a": {"$ne": 1}})"));
  EXPECT_TRUE(proves(R"({"b": {"$gt": 5}})", R"({"b": {"$gt": 4}})"));
  EXPECT_TRUE(proves(R"({"a": "{{user.id}}"})", R"({"$or": [{"a": "{{user.id}}"}, {"b": 1}]})"));
  EXPECT_FALSE(proves("true", R"({"a": 1})"));
}

TEST(RuleOrder, KnowsThatDroppingABranchCanAdmitWhoeverLacksItsValue) {
  EXPECT_FALSE(proves(R"({"b": 1})", R"({"$or": [{"a": "{{user.id}}"}, {"b": 1}]})"));
}

TEST(RuleOrder, NeverProvesWhatSomeCallerAndRowDisprove) {
  std::mt19937 random(20261225);
  const std::vector<std::optional<int64_t>> cells{std::nullopt, 1, 2, 3};
  int proofs = 0;
  for (int round = 0; round < 1500; ++round) {
    const Json before = randomRule(random, 2);
    const Json after = edited(before, random);
    const Filter wider = ruleOf(before);
    const Filter rule = ruleOf(after);
    if (!admitsNoMore(rule, wider)) continue;
    ++proofs;
    for (const Caller& caller : everyKindOfCaller()) {
      const Filter is = bindRule(rule, caller);
      const Filter was = bindRule(wider, caller);
      for (size_t i = 0; i < cells.size() * cells.size(); ++i) {
        const Row row{{"a", cells[i / cells.size()]}, {"b", cells[i % cells.size()]}};
        ASSERT_TRUE(!passes(is, row) || passes(was, row)) << before << " -> " << after;
      }
    }
  }
  EXPECT_GT(proofs, 250);
}

}  // namespace
}  // namespace postern
