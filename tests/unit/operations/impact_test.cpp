#include "operations/publish/markdown.h"
#include "shop_deployment.h"

namespace postern {
namespace {

constexpr const char* kHideEmail = R"({"entities": {"Customer": {"fields": {"email": "hide"}}}})";

struct ImpactOfAnEdit : testing::Test, ShopDeployment {
  ImpactOfAnEdit() { publishWith(); }

  Impact impact(const std::string& patch = "{}") {
    configure(patch);
    return must(prepareCandidate(deployment)).impact;
  }
};

TEST_F(ImpactOfAnEdit, IsNothingIfNothingChanged) { EXPECT_EQ(impact().summary(), "No changes."); }

TEST_F(ImpactOfAnEdit, EndsConnectionsEvenIfItOnlyNarrows) {
  EXPECT_EQ(impact(kHideEmail).summary(),
            "1 change: 0 widening, 1 narrowing. 0 connections must re-authorize.");
}

TEST_F(ImpactOfAnEdit, SparesConnectionsOnNarrowingIfTheOwnerOptedIn) {
  publishWith(R"({"governance": {"keep_tokens_on_narrowing": true}})");
  EXPECT_FALSE(impact(kHideEmail).ends_connections);
}

TEST_F(ImpactOfAnEdit, SparesConnectionsIfOnlyALimitChanges) {
  EXPECT_EQ(impact(R"({"limits": {"calls_per_minute": 9999}})").summary(),
            "1 change: 1 widening, 0 narrowing. No connection must re-authorize.");
}

TEST_F(ImpactOfAnEdit, EndsConnectionsIfTheAddressChanges) {
  EXPECT_TRUE(impact(R"({"mcp_path": "/api/mcp"})").ends_connections);
  EXPECT_TRUE(impact(R"({"mcp_path": null, "url": "https://shop.example"})").ends_connections);
}

TEST_F(ImpactOfAnEdit, MarksWhatTheSchemaChangedAsDrift) {
  sql("ALTER TABLE Sale ADD COLUMN note TEXT");
  Strings kinds;
  for (const Difference& one : impact(kHideEmail).changes)
    kinds.push_back(one.entity + " " + one.kind);
  EXPECT_EQ(kinds, (Strings{"Customer field", "Sale drift"}));
}

TEST_F(ImpactOfAnEdit, ListsDriftThatStaysOutsideTheSurface) {
  sql("CREATE TABLE Refund (id INTEGER PRIMARY KEY)");
  EXPECT_EQ(impact().unseen_drift, Strings{"Refund is new, and stays hidden."});
  publishWith();
  sql("DROP TABLE Refund");
  EXPECT_EQ(impact().unseen_drift, Strings{"Refund is gone."});
}

TEST_F(ImpactOfAnEdit, CanBeReadBackFromTheHistory) {
  publishWith(kHideEmail);
  publishWith(kCloseSales);
  const Impact past =
      must(deployment.read([](Transaction& reading) { return impactOfPublish(reading, 2); }));
  EXPECT_EQ(past.summary(),
            "1 change: 0 widening, 1 narrowing. Every connection must re-authorize.");
  EXPECT_EQ(past.changes.at(0).subject, "field email");
}

TEST(Markdown, KeepsUntrustedTextInsideOneCodeSpan) {
  EXPECT_EQ(markdownCode("a\n# b"), "`a # b`");
  EXPECT_EQ(markdownCode("a`b``c"), "``` a`b``c ```");
  EXPECT_EQ(markdownCode(""), "");
}

TEST(Markdown, KeepsABarInsideItsCell) {
  EXPECT_EQ(markdownTable({{"A", "B"}, {"x|y", ""}}), "| A | B |\n|---|---|\n| x\\|y |  |\n\n");
}

}  // namespace
}  // namespace postern
