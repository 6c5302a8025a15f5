#include "operations/import/load_operations.h"

#include "shop_deployment.h"

namespace postern {
namespace {

struct AuditedLoad : testing::Test, ShopDeployment {
  std::string importSales(const std::string& csv) {
    const Path file = app.folder() / "sales.csv";
    must(writeFile(file, csv));
    return refusal(importRecords(deployment, owner, {},
                                 {.entity = "Sale", .file = file, .encoding = "UTF-8"}));
  }

  Strings loads() { return trail({"event", "method", "tool", "tenant", "rows", "by", "reason"}); }
};

TEST_F(AuditedLoad, RecordsItsIntentAndItsOutcomeWithTheActor) {
  owner.reason = "March";
  EXPECT_EQ(importSales("id,total\n1,5\n2,7\n"), "ok");
  EXPECT_EQ(loads(), (Strings{"intent import default cli:olga March",
                              "import Sale default 2 cli:olga March"}));
}

TEST_F(AuditedLoad, RecordsAFailureAndSaysThatNothingChanged) {
  EXPECT_THAT(importSales("id,total\none,5\n"), testing::EndsWith(" Nothing was changed."));
  EXPECT_EQ(trail({"event", "rows"}), (Strings{"intent", "import"}));
  EXPECT_NE(trail({"code"}).back(), "");
}

TEST_F(AuditedLoad, WritesNothingIfItsIntentCannotBeRecorded) {
  owner.reason = "two\nlines";
  EXPECT_NE(importSales("id,total\n1,5\n"), "ok");
  sql("INSERT INTO Sale (id) VALUES (1)");  // This would conflict with an imported row.
  EXPECT_EQ(loads(), Strings{});
}

}  // namespace
}  // namespace postern
