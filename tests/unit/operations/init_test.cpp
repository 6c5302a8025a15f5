#include "operations/init/init.h"

#include <cstdlib>

#include "shop_deployment.h"

namespace postern {
namespace {

struct Init : testing::Test, ShopDeployment {
  Init() { std::filesystem::remove(app.folder() / kConfigName); }

  std::string attempt(const InitRequest& request) {
    return refusal(initDeployment(deployment, owner, request));
  }

  std::string text(std::string_view file = kConfigName) const {
    return must(readFile(app.folder() / file, 1 << 20));
  }

  Strings files() const {
    Strings names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(app.folder())) {
      if (entry.is_regular_file()) names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }
};
using DemoSetUp = Init;

TEST_F(Init, NeedsASourceOrAnApp) {
  EXPECT_EQ(attempt({}), "BAD_REQUEST: init needs --source URL, or --app NAME.");
}

TEST_F(Init, StartsEveryEntityClosed) {
  EXPECT_THAT(must(initDeployment(deployment, owner, {.source = "sqlite:app.db"})),
              HasSubstr("with 2 entities. All are closed"));
  EXPECT_TRUE(must(compileDraft(deployment)).surface.exposures.empty());
}

TEST_F(Init, OpensReadsWithCredentialsHiddenAndContactDetailsMasked) {
  EXPECT_EQ(attempt({.source = "sqlite:app.db", .exposes_reads = true}), "ok");
  const auto fields =
      must(compileDraft(deployment)).surface.exposures.at("Customer").everyone.fields;
  EXPECT_EQ(fields.at("name"), Visibility::Show);
  EXPECT_EQ(fields.at("email"), Visibility::Mask);
  EXPECT_FALSE(fields.contains("password"));
}

TEST_F(Init, OverwritesNoConfig) {
  must(writeFile(app.folder() / kConfigName, "mine"));
  EXPECT_THAT(attempt({.source = "sqlite:app.db"}), HasSubstr("exists already"));
  EXPECT_EQ(text(), "mine");
}

TEST_F(Init, PointsEditorsAtTheSchemaAndKeepsOneThatIsThere) {
  must(writeFile(app.folder() / "postern.schema.json", "mine"));
  EXPECT_EQ(attempt({.source = "sqlite:app.db"}), "ok");
  EXPECT_THAT(text(), HasSubstr(R"("$schema": "./postern.schema.json")"));
  EXPECT_EQ(text("postern.schema.json"), "mine");
}

TEST_F(Init, NamesTheDeploymentAfterItsFileAndKeepsAVariableAsWritten) {
  setenv("POSTERN_TEST_SOURCE", "sqlite:app.db", 1);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(attempt({.source = "${POSTERN_TEST_SOURCE}"}), "ok");
  const Json written = must(readConfigFile(app.folder())).root;
  EXPECT_EQ(textMember(written, "name"), "app");
  EXPECT_EQ(textMember(written, "source"), "${POSTERN_TEST_SOURCE}");
}

TEST_F(Init, NamesTheFaultInASourceAndWritesNothing) {
  must(writeFile(app.folder() / "notes.txt", std::string(500, 'x')));
  EXPECT_THAT(attempt({.source = "sqlite:gone.db"}), testing::ContainsRegex("no file .*gone.db"));
  const Error error = initDeployment(deployment, owner, {.source = "sqlite:notes.txt"}).error();
  EXPECT_THAT(error.message + error.detail, HasSubstr("not a database"));
  EXPECT_THAT(attempt({.source = "sqlite:${POSTERN_UNSET}"}), HasSubstr("POSTERN_UNSET"));
  EXPECT_EQ(files(), (Strings{"app.db", "notes.txt"}));
}

TEST_F(Init, RefusesASourceWithoutTables) {
  sql("DROP TABLE Sale; DROP TABLE Customer");
  EXPECT_EQ(attempt({.source = "sqlite:app.db"}), "NOT_FOUND: sqlite:app.db has no tables yet.");
}

TEST_F(Init, RefusesOptionsThatDoNotGoWithTheSource) {
  EXPECT_THAT(attempt({.source = "sqlite:app.db", .records = "sqlite:r.db"}),
              StartsWith("BAD_REQUEST: --records goes with"));
  EXPECT_THAT(attempt({.source = "base44:app", .exposes_reads = true}),
              StartsWith("BAD_REQUEST: A Base44 folder says itself"));
}

TEST_F(Init, SuggestsTheAppThatWasMeant) {
  EXPECT_THAT(attempt({.app = "shopp"}),
              testing::ContainsRegex(R"(no built-in app "shopp".*"shop")"));
}

TEST_F(Init, InstallsAnAppThatCanBePublishedAsItIs) {
  EXPECT_EQ(attempt({.app = "shop"}), "ok");
  EXPECT_EQ(refusal(publish(deployment, owner, {})), "ok");
  EXPECT_FALSE(holdsSampleOf("shop", app.folder()));
}

TEST_F(Init, LeavesNoFileOfAnAppWhoseDatabaseIsTaken) {
  EXPECT_THAT(attempt({.source = "sqlite:app.db", .app = "supporters"}),
              HasSubstr("app.db exists already"));
  EXPECT_EQ(files(), Strings{"app.db"});
}

TEST_F(Init, KeepsATenantsNewDatabaseOnlyIfTheTenantIsAdded) {
  const auto add = [&](const Status& outcome) {
    return refusal(
        addTenantWithAppDatabase(deployment, "shop", "sqlite:north.db", [&] { return outcome; }));
  };
  EXPECT_EQ(add(fail(Code::Conflict, "No.")), "CONFLICT: No.");
  EXPECT_EQ(files(), Strings{"app.db"});
  EXPECT_EQ(add({}), "ok");
  EXPECT_EQ(files(), (Strings{"app.db", "north.db"}));
}

TEST_F(DemoSetUp, RecordsItsActorAndGivesTheSameKeysAgain) {
  const Demo first = must(setUpDemo(deployment, owner, "shop", ""));
  EXPECT_EQ(trail(),
            (Strings{"publish cli:olga postern demo", "user-add cli:olga", "user-add cli:olga"}));
  EXPECT_THAT(first.users.at(1).access_key, StartsWith("pst_user_"));
  EXPECT_EQ(must(setUpDemo(deployment, owner, "shop", "")).users.at(1).access_key,
            first.users.at(1).access_key);
}

TEST_F(DemoSetUp, LeavesADeploymentThatIsNoDemoAlone) {
  configure("{}");
  EXPECT_THAT(refusal(setUpDemo(deployment, owner, "shop", "")), HasSubstr("exists already"));
  EXPECT_EQ(liveNumber(), 0);
}

}  // namespace
}  // namespace postern
