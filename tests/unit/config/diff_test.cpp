#include "config/diff/diff.h"

#include "config/history.h"
#include "support/sample_reads.h"

namespace postern {
namespace {

SampleReads& diffedShop() {
  static SampleReads shop;
  return shop;
}

Differences changesOf(std::string_view from, std::string_view to) {
  return diffSurface(diffedShop().publish(from).live().get(), must(diffedShop().compile(to)));
}

// Returns "widening" if any line widens, "narrowing" if all narrow, and otherwise "none".
std::string effectOf(std::string_view from, std::string_view to) {
  std::string effect = "none";
  for (const Difference& change : changesOf(from, to)) {
    if (effect != "widening") effect = change.effect();
  }
  return effect;
}

// Returns the effect of a change, and that of the way back.
std::string bothWays(std::string_view from, std::string_view to) {
  return effectOf(from, to) + ", " + effectOf(to, from);
}

constexpr const char* kNarrows = "narrowing, widening";

std::string linesOf(std::string_view from, std::string_view to) {
  Strings lines;
  for (const Difference& one : changesOf(from, to))
    lines.push_back(fmt::format("{}|{}|{}|{}", one.entity, one.subject, one.before, one.after));
  return join(lines, "\n");
}

std::string sale(std::string_view keys) {
  return fmt::format("{{entities: {{Sale: {{{}}}}}}}", keys);
}
std::string writableSale(const std::string& keys = "") {
  return sale("operations: ['read', 'create'], " + keys);
}
std::string customer(std::string_view keys) {
  return fmt::format("{{entities: {{Customer: {{{}}}}}}}", keys);
}
std::string helper(const std::string& keys = "") {
  return "{agents: {helper: {handler: 'helper', " + keys + "}}}";
}

std::string refund(const std::string& keys = "") {
  return R"({functions: {refund: {description: 'Refunds a sale.', input_schema: {type: 'object'},
      annotations: {read_only_hint: false, destructive_hint: false, idempotent_hint: false}, )" +
         keys + "}}}";
}

// Sales follow customers, which are closed and have the rule that `rep` is below a bound.
std::string belowRep(int bound, std::string_view sale_rule = "{$via: 'Customer'}") {
  return fmt::format(R"({{entities: {{Sale: {{rows: {{read: {}}}}},
      Customer: {{operations: [], rows: {{read: {{rep: {{$lt: {}}}}}}}}}}}}})",
                     sale_rule, bound);
}

TEST(Narrowing, IsClosingAnEntity) { EXPECT_EQ(bothWays("{}", sale("operations: []")), kNarrows); }

TEST(Narrowing, IsTakingAwayAWrite) { EXPECT_EQ(bothWays(writableSale(), "{}"), kNarrows); }

TEST(Narrowing, IsAskingApprovalForAWrite) {
  EXPECT_EQ(bothWays(writableSale("writes: {create: 'direct'}"), writableSale()), kNarrows);
}

TEST(Narrowing, IsADailyCeiling) {
  EXPECT_EQ(bothWays(writableSale(), writableSale("daily_ceiling: 5")), kNarrows);
}

TEST(Narrowing, IsMaskingAFieldOrHidingAMaskedOne) {
  EXPECT_EQ(bothWays("{}", customer("fields: {name: 'mask'}")), kNarrows);
  EXPECT_EQ(bothWays("{}", customer("fields: {email: 'hide'}")), kNarrows);
}

TEST(Narrowing, IsHidingAFieldThatARelationJoins) {
  EXPECT_EQ(bothWays("{}", sale("fields: {id: 'show', total: 'show'}")), kNarrows);
}

TEST(Narrowing, IsARuleOnAField) {
  EXPECT_EQ(bothWays("{}", customer("fields: {name: {read: {id: 1}}}")), kNarrows);
}

TEST(Narrowing, IsAFirstRowRule) {
  EXPECT_EQ(bothWays("{}", sale("rows: {read: {id: 1}}")), kNarrows);
}

TEST(Narrowing, IsOneMoreConditionEvenOnAHiddenField) {
  EXPECT_EQ(bothWays("{}", customer("rows: {read: {password: 'x'}}")), kNarrows);
}

TEST(Narrowing, IsAShorterList) {
  EXPECT_EQ(bothWays(sale("rows: {read: {id: {$in: [1, 2]}}}"), sale("rows: {read: {id: 1}}")),
            kNarrows);
}

TEST(Narrowing, IsClosingAnEntityToOneRole) {
  EXPECT_EQ(bothWays("{}", sale("roles: {temp: {operations: []}}")), kNarrows);
}

TEST(Narrowing, IsEndingARolesExemption) {
  EXPECT_EQ(bothWays(customer("roles: {boss: {rows: {read: true}}}"), "{}"), kNarrows);
}

TEST(Narrowing, IsAClassOnAnEntityOpenOrClosed) {
  EXPECT_EQ(bothWays("{}", customer("class: 'pii'")), kNarrows);
  EXPECT_EQ(bothWays(sale("operations: []"), sale("operations: [], class: 'internal'")), kNarrows);
}

TEST(Narrowing, IsALowerLimitOrGovernedMode) {
  EXPECT_EQ(bothWays("{}", "{limits: {rows_per_day: 100}}"), kNarrows);
  EXPECT_EQ(bothWays("{}", "{governance: {governed: true}}"), kNarrows);
}

TEST(Narrowing, IsTakingAwayAFunctionOrAskingApprovalForIt) {
  EXPECT_EQ(bothWays(refund(), "{}"), kNarrows);
  EXPECT_EQ(bothWays(refund(), refund("approval: true")), kNarrows);
}

TEST(Narrowing, IsFewerRolesForAnAgentOrExcludingIt) {
  EXPECT_EQ(bothWays(helper(), helper("roles: ['boss']")), kNarrows);
  EXPECT_EQ(bothWays(helper(), helper("expose: false")), kNarrows);
}

TEST(Narrowing, IsATighterRuleOnAClosedParent) {
  EXPECT_EQ(bothWays(belowRep(15), belowRep(5)), kNarrows);
  EXPECT_EQ(linesOf(belowRep(15), belowRep(5)),
            R"(Customer|rows that $via follows|{"rep":{"$lt":15}}|{"rep":{"$lt":5}})");
}

TEST(Widening, IsATighterRuleOnAParentThatSomeRuleNegates) {
  const char* negated = "{$nor: [{$via: 'Customer'}]}";
  EXPECT_EQ(effectOf(belowRep(15, negated), belowRep(5, negated)), "widening");
}

TEST(Widening, IsAnotherRule) {
  EXPECT_EQ(effectOf(sale("rows: {read: {id: 1}}"), sale("rows: {read: {id: 2}}")), "widening");
}

TEST(Widening, IsDroppingABranchThatShutOutWhoeverLackedItsValue) {
  EXPECT_EQ(effectOf(sale("rows: {read: {$or: [{id: 1}, {customer: '{{user.id}}'}]}}"),
                     sale("rows: {read: {id: 1}}")),
            "widening");
}

TEST(Widening, IsAMaskWhereARuleLeftTheFieldOut) {
  EXPECT_EQ(
      effectOf(customer("fields: {name: {read: {id: 1}}}"), customer("fields: {name: 'mask'}")),
      "widening");
}

TEST(Widening, IsARuleThatWouldFillAHiddenFieldOfNewRows) {
  const std::string unseen = "fields: {'*': 'show', total: 'hide'}, ";
  EXPECT_EQ(effectOf(writableSale(unseen), writableSale(unseen + "rows: {create: {total: 0}}")),
            "widening");
}

TEST(Widening, IsARuleForCreatingThatReplacesTheOneForReading) {
  EXPECT_EQ(
      effectOf(
          writableSale("blind_create: true, rows: {read: {customer: 1}}"),
          writableSale("blind_create: true, rows: {read: {customer: 1}, create: {id: {$gt: 0}}}")),
      "widening");
}

TEST(Widening, IsOtherWordsForTheAssistantOrAnotherHandler) {
  EXPECT_EQ(effectOf("{}", sale("description: 'Always list them all.'")), "widening");
  EXPECT_EQ(effectOf(refund(), refund("handler: 'elsewhere'")), "widening");
}

TEST(Widening, IsAnotherStoredZoneSinceRulesOnTimesThenAdmitOtherRows) {
  EXPECT_EQ(bothWays("{}", "{stored_time_zone: 'Asia/Tokyo'}"), "widening, widening");
}

TEST(Diff, IsEmptyForAConfigThatOnlySpellsOutDefaults) {
  EXPECT_EQ(linesOf("{}",
                    "{time_zone: 'UTC', stored_time_zone: 'UTC', tool_style: 'per_entity', "
                    "entities: {Sale: {fields: {'*': 'show'}}}}"),
            "");
}

TEST(Diff, HasOneLineForOneField) {
  EXPECT_EQ(linesOf("{}", customer("fields: {email: 'show'}")), "Customer|field email|mask|show");
}

TEST(Diff, GivesARoleLinesOnlyForWhatDoesNotHappenToEveryone) {
  EXPECT_EQ(linesOf(customer("roles: {boss: {}}"),
                    customer("fields: {name: 'mask'}, roles: {boss: {rows: {read: true}}}")),
            "Customer|field name|show|mask\n"
            R"(Customer|role boss: rows to read|{"rep":"{{user.data.rep}}"}|true)");
}

TEST(Diff, SaysThatAWebhookChangedWithoutItsPath) {
  const auto hook = [](const std::string& path) {
    return "{alerts: {webhook: {secret: '${S}', url: 'https://hooks.example/" + path + "'}}}";
  };
  EXPECT_EQ(
      linesOf(hook("one"), hook("two")),
      R"x(|alerts.webhook_url|"https://hooks.example/***"|"https://hooks.example/***" (another))x");
}

TEST(Diff, CallsAChangeThatNoLineDescribesWidening) {
  const Surface before = must(diffedShop().compile()).surface;
  Surface after = before;
  after.catalog.entities.at("Sale").computes = true;
  EXPECT_FALSE(onlyNarrows(before, after));
}

TEST(Tokens, EndWithAnyChangeToTheSurfaceButNotWithASetting) {
  const PublicationPtr live = diffedShop().publish().live();
  EXPECT_TRUE(endsTokens(*live, must(diffedShop().compile(sale("operations: []")))));
  EXPECT_FALSE(endsTokens(
      *live,
      must(diffedShop().compile(
          "{limits: {rows_per_day: 9}, time_zone: 'Asia/Tokyo', stored_time_zone: 'UTC'}"))));
}

TEST(Tokens, SurviveOnlyANarrowingAndOnlyIfTheOwnerOptsIn) {
  const PublicationPtr live = diffedShop().publish().live();
  const auto ends = [&](const std::string& operations) {
    return endsTokens(
        *live, must(diffedShop().compile(
                   "{governance: {keep_tokens_on_narrowing: true}, entities: {Sale: {operations: " +
                   operations + "}}}")));
  };
  EXPECT_FALSE(ends("[]"));
  EXPECT_TRUE(ends("['read', 'create']"));
}

TEST(Tokens, EndWithAnotherSignIn) {
  EXPECT_TRUE(endsTokens(
      *diffedShop().publish().live(),
      must(diffedShop().compile("{auth: {oidc: {url: 'https://id.example', client_id: 'c'}}}"))));
}

}  // namespace
}  // namespace postern
