#include "operations/backup/backup.h"

#include "shop_deployment.h"

namespace postern {
namespace {

struct Backup : testing::Test, ShopDeployment {
  Backup() {
    publishWith();
    must(backUpState(deployment, owner, saved));
  }

  Restored restore() {
    reopen();
    return must(restoreState(deployment, owner, saved));
  }

  const Path saved = app.folder() / "saved.db";
  const Path state = app.folder() / ".postern/state.db";
};

TEST_F(Backup, IsRecordedWithItsActor) { EXPECT_EQ(trail().back(), "state-backup cli:olga"); }

TEST_F(Backup, BringsBackWhatWasLiveAndContinuesTheLaterTrail) {
  publishWith(kCloseSales);
  EXPECT_TRUE(restore().continues_trail);
  EXPECT_EQ(liveNumber(), 1);
  EXPECT_EQ(trail().at(2), "publish cli:olga");
  EXPECT_EQ(trail().at(3), "state-restore cli:olga Restored from a backup");
}

TEST_F(Backup, ReplacesADamagedStateAndKeepsItAside) {
  reopen();
  const std::string ruined(6000, 'x');
  must(writeFile(state, ruined));
  const Restored restored = restore();
  EXPECT_FALSE(restored.continues_trail);
  EXPECT_EQ(must(readFile(restored.replaced, 1 << 20)), ruined);
  EXPECT_EQ(liveNumber(), 1);
}

TEST_F(Backup, ReplacesTheEmptyStateThatACommandMade) {
  reopen();
  std::filesystem::remove(state);
  EXPECT_EQ(liveNumber(), 0);
  EXPECT_FALSE(restore().continues_trail);
  EXPECT_EQ(liveNumber(), 1);
}

TEST(MovingTheState, TakesOnlyASharedDatabase) {
  const ShopDeployment shop;
  EXPECT_EQ(refusal(moveStateTo(shop.deployment, shop.owner, "sqlite:other.db")),
            "BAD_REQUEST: state move takes a postgres:// URL.");
}

}  // namespace
}  // namespace postern
