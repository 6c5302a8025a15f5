#include "operations/publish/review.h"

#include "shop_deployment.h"

namespace postern {
namespace {

struct Reviewing : testing::Test, ShopDeployment {
  Review review() {
    const Draft draft = must(compileDraft(deployment));
    return must(deployment.read(
        [&](Transaction& reading) { return reviewDraft(reading, draft, owner.now()); }));
  }

  Strings findings() {
    Strings lines;
    for (const ReviewItem& item : review().items) {
      lines.push_back(fmt::format("{} {} {}", item.needs_decision ? "decide" : "advice",
                                  findingName(item.finding), item.subject));
    }
    return lines;
  }

  std::string signOff(const std::string& signer = "") {
    const Draft draft = must(compileDraft(deployment));
    return refusal(deployment.write(
        [&](Transaction& writing) { return signOffReview(writing, owner, {signer}, draft); }));
  }

  Result<std::string> report() {
    return deployment.read(
        [&](Transaction& reading) { return governanceReport(reading, owner.now()); });
  }

  void passDays(int days) { clock.advance(std::chrono::days(days)); }
};
using GovernanceReport = Reviewing;

TEST_F(Reviewing, FindsNothingWhereAllIsDecidedByName) { EXPECT_EQ(findings(), Strings{}); }

TEST_F(Reviewing, AsksForADecisionOnWhatADefaultOpensOrHoldsBack) {
  publishWith(
      R"({"default_operations": ["read", "delete"], "entities": {"Sale": {"operations": null}}})");
  sql("CREATE TABLE Refund (id INTEGER PRIMARY KEY); CREATE TABLE audit_log (id INTEGER PRIMARY "
      "KEY)");
  EXPECT_EQ(findings(),
            (Strings{"decide default Refund", "decide default Sale", "decide closed audit_log"}));
  EXPECT_THAT(
      review().items.at(0).advice,
      StartsWith(R"(It is new. Only a default gives it read, delete. "operations": ["read"])"));
  EXPECT_EQ(signOff(), R"(NOT_ALLOWED: Not signed off: "Refund" lacks a decision.)");

  configure(R"({"entities": {"Sale": {"operations": []}, "Refund": {"operations": ["read"]},
                             "audit_log": {"class": "internal"}}})");
  EXPECT_EQ(findings(), Strings{});
}

TEST_F(Reviewing, AdvisesOnSensitiveFieldsUntilEachIsNamed) {
  sql("ALTER TABLE Sale ADD COLUMN details JSON");
  configure(R"({"entities": {"Customer": {"fields": null}}})");
  EXPECT_EQ(findings(), (Strings{"advice personal Customer.email",
                                 "advice secret Customer.password", "advice json Sale.details"}));
  configure(
      R"({"entities": {"Customer": {"fields": {"*": "show", "email": "show", "password": "hide"}},
                             "Sale": {"fields": {"*": "show", "details": "hide"}}}})");
  EXPECT_EQ(findings(), Strings{});
}

TEST_F(Reviewing, NeedsADecisionOnANewClosedTableOnlyInGovernedMode) {
  publishWith();
  sql("CREATE TABLE Refund (id INTEGER PRIMARY KEY)");
  EXPECT_EQ(findings(), Strings{"advice closed Refund"});
  configure(R"({"governance": {"governed": true}})");
  EXPECT_EQ(findings(), Strings{"decide closed Refund"});
}

TEST_F(Reviewing, AdvisesOnARoleThatReadsAcrossAccountsUntilItIsSignedOff) {
  publishWith(R"({"entities": {"Customer": {"roles": {"boss": {"rows": {"read": true}}}}}})");
  EXPECT_EQ(findings(), Strings{"advice role Customer"});
  EXPECT_EQ(signOff(), "ok");
  EXPECT_EQ(findings(), Strings{});
}

TEST_F(Reviewing, FallsDueNinetyDaysAfterTheFirstPublishAndAfterEachSignOff) {
  EXPECT_FALSE(review().due.has_value());
  publishWith();
  passDays(89);
  EXPECT_EQ(findings(), Strings{});
  passDays(2);
  EXPECT_EQ(findings(), Strings{"decide overdue review"});
  EXPECT_EQ(signOff(), "ok");
  EXPECT_EQ(findings(), Strings{});
  passDays(91);
  EXPECT_EQ(findings(), Strings{"decide overdue review"});
}

TEST_F(Reviewing, AdvisesOnWhatWasOpenedAfterTheSignOff) {
  publishWith(kCloseSales);
  EXPECT_EQ(signOff(), "ok");
  configure(kOpenSales);
  EXPECT_EQ(findings(), Strings{"advice unreviewed Sale"});
}

TEST_F(Reviewing, SignsOffOnlyWhatIsLive) {
  EXPECT_THAT(signOff(), HasSubstr("a review is of what is live"));
  publishWith();
  configure(kCloseSales);
  EXPECT_THAT(signOff(), HasSubstr("the config or the schema differs"));
}

TEST_F(Reviewing, RecordsTheSignerAndTheNote) {
  publishWith();
  addPerson("ann");
  owner.reason = "Q4";
  EXPECT_EQ(signOff("ann"), "ok");
  const SignOff last = review().last_sign_off.value();
  EXPECT_EQ(fmt::format("{} {} {}", last.publication, last.signer, last.note), "1 default/ann Q4");
  EXPECT_EQ(trail().back(), "sign-off default/ann Q4");
}

TEST_F(Reviewing, InGovernedModeTakesASignOffOnlyFromAnAdmin) {
  publishWith(R"({"governance": {"governed": true}, "admin": {"roles": ["admin"]}})");
  addPerson("ann", "admin");
  addPerson("cy");
  EXPECT_THAT(signOff(), StartsWith("BAD_REQUEST: In governed mode an admin signs off."));
  EXPECT_THAT(signOff("cy"), HasSubstr("default/cy is not an admin"));
  EXPECT_EQ(signOff("ann"), "ok");
}

TEST_F(GovernanceReport, NeedsAPublish) { EXPECT_THAT(refusal(report()), StartsWith("NOT_FOUND")); }

TEST_F(GovernanceReport, SaysWhatIsLiveAndNotWhatTheConfigSays) {
  publishWith(R"({"limits": {"rows_per_day": 500}, "entities": {"Customer": {"class": "pii"},
                  "Sale": {"class": "internal", "operations": null, "rows": null}}})");
  configure(R"({"limits": {"rows_per_day": 7}, "entities": {"Customer": {"class": null}}})");
  const std::string text = must(report());
  for (
      const char* line :
      {"| `Customer` | Read-only | pii | not served to them | by name |",
       "| `Sale` | Hidden | internal |  | by name |",
       R"(| `Customer` | everyone | read | read: `{"rep":"{{user.data.rep}}"}` | `id`, `name`, `rep` | `email` (masked), `password` |)",
       "| Rows a day, for each person or key | 500 |", "Postern reads an SQLite database",
       "passes through that assistant's provider", "Governed mode is off", "| 30 days |"})
    EXPECT_THAT(text, HasSubstr(line));
}

TEST_F(GovernanceReport, MarksAnOverdueReview) {
  publishWith();
  EXPECT_THAT(must(report()), Not(HasSubstr("overdue")));
  passDays(91);
  EXPECT_THAT(must(report()), HasSubstr("**overdue**"));
}

TEST_F(GovernanceReport, CountsTenantsWithoutNamingThem) {
  publishWith();
  insertTenant("acme", "sqlite:other.db");
  const std::string text = must(report());
  EXPECT_THAT(text, HasSubstr("| Tenants | 2, of which 0 share a database"));
  EXPECT_THAT(text, Not(HasSubstr("acme")));
}

}  // namespace
}  // namespace postern
