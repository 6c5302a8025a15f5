#include "sources/driver.h"

#include "sources/loading.h"
#include "sources/sources.h"
#include "support/sample_app.h"

namespace postern {
namespace {

constexpr const char* kBaseUrl = "airtable:appAAAAAAAAAAAAAA";

TEST(Driver, IsFoundByTheSchemeOfAUrl) {
  EXPECT_EQ(driverFor("sqlite:app.db").description(), "an SQLite database");
  EXPECT_EQ(driverFor("postgres:///app").description(), "a PostgreSQL database");
  EXPECT_EQ(driverFor("postgresql:///app").description(), "a PostgreSQL database");
  EXPECT_EQ(driverFor(kBaseUrl).description(), "a local copy of an Airtable base");
}

TEST(Driver, SaysHowToWriteAUrlThatNoneRecognises) {
  EXPECT_EQ(readSourceCatalog("oracle://db", "", {}).error().message,
            "Write the URL as sqlite:PATH or postgres://USER@HOST/DATABASE.");
}

TEST(Driver, OfAPublicationIsItsDialectsUnlessTheTenantIsMirrored) {
  const Driver& sqlite = driverFor("sqlite:app.db");
  const Catalog published{.dialect = sqlite.dialect()};

  EXPECT_EQ(&driverOf(published, "postgres:///app"), &sqlite);
  EXPECT_EQ(&driverOf(published, kBaseUrl), &driverFor(kBaseUrl));
}

TEST(Driver, NamesTheDatabaseOfAUrl) {
  EXPECT_EQ(driverFor("sqlite:x").databaseName("sqlite:data/shop.db"), "shop");
  EXPECT_EQ(driverFor("postgres://").databaseName("postgres:///shop?sslmode=require"), "shop");
}

TEST(Driver, GivesAllPathsToOneFileTheSameIdentity) {
  const SampleApp app("CREATE TABLE t (id)");
  std::filesystem::create_symlink("app.db", app.folder() / "link.db");
  std::filesystem::copy_file(app.folder() / "app.db", app.folder() / "copy.db");
  const auto identity = [&](const char* url) { return must(sourceIdentity(url, app.folder())); };

  EXPECT_EQ(identity("sqlite:link.db"), identity("sqlite:app.db"));
  EXPECT_NE(identity("sqlite:copy.db"), identity("sqlite:app.db"));
}

TEST(Driver, RefusesToEditAMirroredSource) {
  SampleApp app("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  const PublicationPtr live = app.publish(R"("entities": {"t": {"operations": ["read"]}})");

  const Status edited =
      editSource(app.folder(), *live, {"north", kBaseUrl}, [](Editor&) { return Status(); });

  EXPECT_EQ(edited.error().message,
            "An Airtable source is read-only. Make the change in Airtable.");
}

TEST(Driver, CreatesProposalTablesOnceAndRefusesANewerFormat) {
  SampleApp app("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  const PublicationPtr live = app.publish(R"("entities": {"t": {"operations": ["read"]}})");
  const auto open = [&] {
    return editSource(app.folder(), *live, {}, [&](Editor& editor) {
      return openProposalTables(editor, live->surface().catalog);
    });
  };

  EXPECT_EQ(refusal(open()), "ok");
  EXPECT_EQ(refusal(open()), "ok");
  EXPECT_EQ(must(readSqliteCatalog(app.database())).names(), Strings{"t"});
  must(app.database().execute("UPDATE ai_postern_format SET number = 2"));
  EXPECT_EQ(open().error().message,
            "A newer Postern keeps its proposals in this database. Use that one.");
}

TEST(OwnerTransaction, KeepsNothingOfAFailedAttemptOrWithoutACommit) {
  const SampleApp app("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  auto owner = must(beginAsOwner("sqlite:app.db", app.folder()));
  must(owner->run("INSERT INTO t VALUES (1)"));

  const Status attempted = owner->attempt(
      [&] { return owner->runScript("INSERT INTO t VALUES (2); INSERT INTO t VALUES (1)"); });

  EXPECT_EQ(attempted.error().code, Code::Constraint);
  EXPECT_EQ(must(owner->query("SELECT id FROM t")), std::vector<Strings>{{"1"}});
  owner.reset();
  EXPECT_EQ(
      must(must(beginAsOwner("sqlite:app.db", app.folder()))->query("SELECT id FROM t")).size(), 0);
}

TEST(SqliteSchema, TracesAViewsFieldsToTheirColumns) {
  SampleApp app(R"(CREATE TABLE t (a TEXT, b TEXT, c TEXT);
                   CREATE VIEW v AS SELECT a AS same, upper(b) AS loud, "word" AS text FROM t)");

  const Entity view = must(readSqliteCatalog(app.database())).entities.at("v");

  EXPECT_TRUE(view.inputs.fields.at("same").is_copy);
  EXPECT_TRUE(view.inputs.fields.at("same").columns == (std::set<ColumnName>{{"t", "a"}}));
  EXPECT_FALSE(view.inputs.fields.at("loud").is_copy);
  EXPECT_TRUE(view.inputs.fields.at("loud").columns == (std::set<ColumnName>{{"t", "b"}}));
  EXPECT_EQ(view.quoted_strings, Strings{R"("word")"});
}

TEST(SqliteSchema, FindsTheWritesThatAViewsTriggersAccept) {
  SampleApp app(R"(CREATE TABLE t (a); CREATE VIEW Plain AS SELECT a FROM t;
                   CREATE VIEW Writable AS SELECT a FROM t;
                   CREATE TRIGGER d INSTEAD OF DELETE ON writable BEGIN DELETE FROM t; END)");

  const Catalog catalog = must(readSqliteCatalog(app.database()));

  EXPECT_EQ(catalog.find("Plain")->view_writes, Strings());
  EXPECT_EQ(catalog.find("Writable")->view_writes, Strings{"delete"});
}

}  // namespace
}  // namespace postern
