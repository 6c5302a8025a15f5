#include "writable_app.h"

namespace postern {
namespace {

using RowRules = WritableApp;

TEST_F(RowRules, AnswerForAnothersRowExactlyAsForAnAbsentOne) {
  openLists(Writes::Direct);
  const std::string before = allLists();
  const auto refusals = [&](int id) {
    return Strings{update("list", id, R"({"title": "x"})"), remove("list", id),
                   create("item", fmt::format(R"({{"list_id": {}, "name": "x"}})", id)),
                   update("item", 1, fmt::format(R"({{"list_id": {}}})", id))};
  };
  EXPECT_EQ(refusals(2), refusals(77));
  for (const std::string& text : refusals(2)) EXPECT_EQ(codeOf(text), "NOT_FOUND");
  EXPECT_EQ(allLists(), before);
}

TEST_F(RowRules, HoldAKeyToAReadableParentEvenIfNoRuleLooksAtIt) {
  openLists(Writes::Direct);
  const std::string no_parent =
      "NOT_FOUND: item_id names no row that you can read. Find the right one with a query.";
  EXPECT_EQ(create("pin", R"({"item_id": 3})"), no_parent);
  EXPECT_EQ(update("pin", 1, R"({"item_id": 3})"), no_parent);
  EXPECT_EQ(create("pin", R"({"item_id": 1}, {"item_id": null})"), "applied");
  EXPECT_EQ(select("SELECT owner, item_id FROM pin"), "ann|2 ann|1 ann|");
}

TEST_F(RowRules, AreMetBeforeTheChangeAndAfterIt) {
  openLists(
      Writes::Direct,
      R"({"list": {"rows": {"update": {"locked": {"$lt": 1}}, "delete": {"locked": 0}, "create": {"title": {"$ne": "No"}}}}})");
  const std::string before = allLists();
  for (const std::string& outcome :
       {update("list", 3, R"({"locked": 0})"), update("list", 1, R"({"locked": 1})"),
        remove("list", 3), update("list", 1, R"({"owner": "bo"})"),
        create("list", R"({"title": "Gift", "owner": "bo"})"),
        create("list", R"({"title": "No"})")})
    EXPECT_EQ(codeOf(outcome), "NOT_ALLOWED");
  EXPECT_EQ(allLists(), before);
}

TEST_F(RowRules, ReachNoFurtherThanTheReadRule) {
  openLists(Writes::Direct, R"({"list": {"rows": {"update": {}}}})");
  EXPECT_EQ(codeOf(update("list", 2, R"({"title": "x"})")), "NOT_FOUND");
}

TEST_F(RowRules, DenyWhereAUserValueIsMissing) {
  openLists(Writes::Direct,
            R"({"list": {"rows": {"delete": {"code": {"$ne": "{{user.data.code}}"}}}}})");
  EXPECT_EQ(codeOf(remove("list", 1)), "NOT_ALLOWED");
}

TEST_F(RowRules, FollowTheOperationsOfTheCallersRole) {
  openLists(Writes::Direct, R"({"list": {"roles": {"lead": {"operations": ["read"]}}}})",
            "UPDATE list SET owner = 'lee';");
  const std::string before = allLists();
  user_ = "lee";
  EXPECT_EQ(codeOf(remove("list", 2)), "NOT_ALLOWED");
  EXPECT_EQ(allLists(), before);
}

TEST_F(RowRules, TreatAHiddenFieldAsAnAbsentOneAndRefuseAMaskedOne) {
  openLists(Writes::Direct);
  const std::string before = allLists();
  const auto refusals = [&](const std::string& name) {
    Strings texts{update("list", 1, toJson(Json{{name, "x"}})),
                  create("list", toJson(Json{{"title", "a"}, {name, "x"}}))};
    for (std::string& text : texts) text.replace(text.find(name), name.size(), "X");
    return texts;
  };
  EXPECT_EQ(refusals("secret"), refusals("secrat"));
  EXPECT_EQ(refusals("contact"),
            Strings(2, "NOT_ALLOWED: list.X is masked, so it cannot be written."));
  EXPECT_EQ(allLists(), before);
}

class SharedSource : public WritableApp {
 protected:
  // Project 1 is the default tenant's, and project 2 is north's. Projects are not published.
  void openAsNorth(const char* entities) {
    open(R"(CREATE TABLE project (id INTEGER PRIMARY KEY, org TEXT, live INTEGER);
        CREATE TABLE task (id INTEGER PRIMARY KEY, org TEXT, project_id INTEGER REFERENCES project,
          copied_from INTEGER REFERENCES project);
        INSERT INTO project VALUES (1, 'default', 1), (2, 'north', 1); INSERT INTO task VALUES (1, 'default', 1, NULL);)",
         entities);
    must(store_->write(
        [&](Transaction& writing) { return addTenant(writing, "north", "", clock_.now()); }));
    addPerson({.name = "cy", .tenant = "north", .role = "user"});
    user_ = "cy";
  }
};

TEST_F(SharedSource, StampsANewRowWithTheCallersTenantAndKeepsOutOfAnothers) {
  openAsNorth(
      R"({"task": {"tenant": {"org": "{{user.tenant}}"}, "fields": {"*": "show", "org": "hide"}}})");
  EXPECT_EQ(create("task", "{}"), "applied");
  EXPECT_EQ(codeOf(remove("task", 1)), "NOT_FOUND");
  EXPECT_EQ(select("SELECT org FROM task"), "default north");
}

TEST_F(SharedSource, RefusesACreateUnderAnUnpublishedParentOfAnotherTenant) {
  openAsNorth(
      R"({"project": {"operations": [], "tenant": {"org": "{{user.tenant}}"}, "rows": {"read": {"live": 1}}},
      "task": {"tenant": {"org": "{{user.tenant}}"}, "rows": {"read": {"$via": "project_via_project_id"}}}})");
  EXPECT_EQ(codeOf(create("task", R"({"project_id": 1})")), "NOT_FOUND");
  EXPECT_EQ(codeOf(create("task", R"({"project_id": 2, "copied_from": 1})")), "NOT_FOUND");
  EXPECT_EQ(create("task", R"({"project_id": 2})"), "applied");
}

TEST_F(SharedSource, RefusesACreateUnderAnUnpublishedParentWhoseRuleKnowsNoTenant) {
  openAsNorth(R"({"project": {"operations": [], "rows": {"read": {"live": 1}}},
      "task": {"tenant": {"org": "{{user.tenant}}"}, "rows": {"read": {"$via": "project_via_project_id"}}}})");
  EXPECT_EQ(codeOf(create("task", R"({"project_id": 1})")), "NOT_FOUND");
  EXPECT_EQ(select("SELECT id FROM task"), "1");
}

using Cascades = WritableApp;

TEST_F(Cascades, AreCountedInTheAnswer) {
  openLists(Writes::Direct);
  EXPECT_EQ(remove("list", 1), "applied");
  EXPECT_EQ(toJson(answer_["count"]) + " " + toJson(answer_["cascaded"]), "1 3");
  EXPECT_EQ(select("SELECT name FROM item") + ", " + select("SELECT * FROM pin"),
            "Kite Saw, 1|ann|");
}

TEST_F(Cascades, MayNotResetAnothersKey) {
  openLists(Writes::Direct, "{}", "INSERT INTO pin VALUES (2, 'bo', 1);");
  const std::string before = allLists();
  EXPECT_EQ(remove("item", 1), kReachesOthers);
  EXPECT_EQ(allLists(), before);
}

TEST_F(Cascades, MayNotReachAClosedTable) {
  openLists(Writes::Direct, "{}",
            "CREATE TABLE ledger (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list ON "
            "DELETE CASCADE); INSERT INTO ledger VALUES (1, 3);");
  EXPECT_EQ(remove("list", 3), kReachesOthers);
  EXPECT_EQ(select("SELECT * FROM ledger"), "1|3");
}

TEST_F(Cascades, MayNotDeleteARowThatItsDeleteRuleProtects) {
  openLists(Writes::Direct, R"({"item": {"rows": {"delete": {"name": {"$ne": "Rice"}}}}})");
  EXPECT_EQ(remove("list", 1), kReachesOthers);
}

TEST_F(Cascades, MayNotCarryAResetKeyIntoAClosedTable) {
  openLists(Writes::Direct, "{}", R"(CREATE UNIQUE INDEX one_pin ON pin (item_id);
      CREATE TABLE label (id INTEGER PRIMARY KEY, item_id INTEGER REFERENCES pin (item_id) ON UPDATE CASCADE);
      INSERT INTO label VALUES (1, 2);)");
  EXPECT_EQ(remove("item", 2), kReachesOthers);
  EXPECT_EQ(select("SELECT item_id FROM label"), "2");
}

TEST_F(Cascades, MayNotCarryAnUpdateIntoAClosedTable) {
  openLists(Writes::Direct, "{}",
            "CREATE TABLE label (id INTEGER PRIMARY KEY, code TEXT REFERENCES list (code) ON "
            "UPDATE CASCADE); INSERT INTO label VALUES (1, 'g');");
  EXPECT_EQ(update("list", 1, R"({"code": "h"})"), kReachesOthers);
  EXPECT_EQ(update("list", 3, R"({"code": "h"})"), "applied");
}

TEST_F(Cascades, MayNotResetAnothersKeyThatMatchesOnlyByItsParentsCollation) {
  open(R"(CREATE TABLE tag (name TEXT COLLATE NOCASE PRIMARY KEY);
      CREATE TABLE mark (id INTEGER PRIMARY KEY, owner TEXT, tag TEXT REFERENCES tag ON DELETE SET NULL);
      INSERT INTO tag VALUES ('red'); INSERT INTO mark VALUES (1, 'ann', 'red'), (2, 'bo', 'RED');)",
       R"({"tag": {}, "mark": {"rows": {"read": {"owner": "{{user.id}}"}}}})");
  EXPECT_EQ(write("delete", "tag", R"([{"id": "red"}])"), kReachesOthers);
  execute("DELETE FROM mark WHERE id = 2");
  EXPECT_EQ(write("delete", "tag", R"([{"id": "red"}])"), "applied");
  EXPECT_EQ(toJson(answer_["cascaded"]), "1");
}

TEST_F(Cascades, TurnADirectDeleteIntoAProposalIfTheyReachRowsThatNeedOne) {
  openLists(Writes::Direct, R"({"item": {"writes": {}}})");
  const std::string before = allLists();
  EXPECT_EQ(remove("list", 1), "proposed");
  EXPECT_EQ(allLists(), before);
}

using Constraints = WritableApp;

TEST_F(Constraints, AreWordedWithNoHiddenFieldAndNoValue) {
  openLists(
      Writes::Direct, R"({"badge": {"fields": {"*": "show", "token": "hide"}}})",
      R"(CREATE TABLE loan (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list); INSERT INTO loan VALUES (1, 3);
      CREATE TABLE badge (id INTEGER PRIMARY KEY, name TEXT, token TEXT NOT NULL);)");
  EXPECT_EQ(update("list", 1, R"({"code": "p"})"),
            "CONSTRAINT: Another list row already has the same code. Look for it with a query, or "
            "use another value.");
  EXPECT_EQ(create("list", "{}"), "CONSTRAINT: title needs a value.");
  EXPECT_EQ(update("item", 1, R"({"amount": 10})"), "CONSTRAINT: item requires amount < 10.");
  EXPECT_EQ(update("list", 1, R"({"title": "hunter2"})"),
            "CONSTRAINT: list does not accept that title.");
  EXPECT_EQ(create("badge", R"({"name": "x"})"),
            "CONSTRAINT: A value that you cannot set is required. This has to be done in the "
            "application.");
  EXPECT_EQ(remove("list", 3),
            "CONSTRAINT: Other records refer to it. Remove or change those first.");
}

TEST_F(Constraints, TellNothingOfAnothersRowsThroughAKeyThatIncludesTheOwner) {
  open(R"(CREATE TABLE page (id INTEGER PRIMARY KEY, owner TEXT, title TEXT, UNIQUE (owner, title));
      INSERT INTO page VALUES (1, 'ann', 'Mine'), (2, 'bo', 'Secret');)",
       R"({"page": {}})");
  const auto refusals = [&](const char* title) {
    const std::string row = toJson(Json{{"owner", "bo"}, {"title", title}});
    return Strings{create("page", row), update("page", 1, row)};
  };
  for (const std::string owner : {R"("{{user.id}}")", R"({"$in": ["{{user.id}}", "everyone"]})"}) {
    publish(R"({"page": {"rows": {"read": {"owner": )" + owner + "}}}}");
    EXPECT_EQ(refusals("Secret"), refusals("Absent"));
    EXPECT_THAT(create("page", R"({"owner": "ann", "title": "Mine"})"),
                StartsWith("CONSTRAINT: Another page row already has the same owner and title"));
    EXPECT_EQ(create("page", R"({"owner": "ann", "title": "Secret"})"), "applied");
    execute("DELETE FROM page WHERE id > 2");
  }
}

TEST_F(Constraints, LeaveNothingOfACallBehindAndSayWhichRecordFailed) {
  openLists(Writes::Direct, R"({"item": {"daily_ceiling": 3}})");
  const std::string before = allLists();
  const std::string two = R"({"list_id": 1, "name": "a"}, {"list_id": 1, "name": "b"}, )";
  EXPECT_EQ(create("item", two + R"({"list_id": 1, "name": "c", "amount": 99})"),
            "CONSTRAINT: item requires amount < 10. This is record 3 of 3; none was written.");
  EXPECT_EQ(write("update", "item",
                  R"([{"id": 1, "set": {"amount": 5}}, {"id": 3, "set": {"amount": 5}}])"),
            "NOT_FOUND: No item has that id. Find it with a query first. This is record 2 of 2; "
            "none was written.");
  EXPECT_EQ(codeOf(write("delete", "item", R"([{"id": 1}, {"id": 3}])")), "NOT_FOUND");
  EXPECT_EQ(allLists(), before);
  EXPECT_EQ(toJson(desk("ann", RecordQuery::Stage::Past)), "[]");
  EXPECT_EQ(create("item", two + R"({"list_id": 1, "name": "c"})"), "applied");
}

TEST_F(Constraints, AreMetByATrialEvenWhenDeferred) {
  openLists(Writes::Proposed, "{}",
            "CREATE TABLE loan (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list DEFERRABLE "
            "INITIALLY DEFERRED); INSERT INTO loan VALUES (1, 3);");
  EXPECT_EQ(remove("list", 3),
            "CONSTRAINT: Other records refer to it. Remove or change those first.");
}

TEST_F(Constraints, RefuseAValueForAGeneratedColumn) {
  open(
      "CREATE TABLE box (id INTEGER PRIMARY KEY, side INTEGER, area INTEGER GENERATED ALWAYS AS "
      "(side * side) STORED)",
      R"({"box": {}})");
  EXPECT_EQ(create("box", R"({"side": 2, "area": 5})"),
            "CONSTRAINT: The database sets area itself. Leave it out.");
  EXPECT_EQ(create("box", R"({"side": 2})"), "applied");
  EXPECT_EQ(toJson(answer_["rows"]), R"([{"area":4,"id":1,"side":2}])");
}

TEST_F(Constraints, ThatSayReplaceDeleteNobodysRow) {
  open(
      R"(CREATE TABLE handle (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, owner TEXT, name TEXT UNIQUE ON CONFLICT REPLACE);
      INSERT INTO handle VALUES (1, 'ann', 'a'), (2, 'bo', 'b');)",
      R"({"handle": {"rows": {"read": {"owner": "{{user.id}}"}}}})");
  for (const std::string& outcome :
       {create("handle", R"({"name": "b"})"), create("handle", R"({"id": 2})"),
        update("handle", 1, R"({"name": "b"})")})
    EXPECT_EQ(codeOf(outcome), "CONSTRAINT");
  EXPECT_EQ(select("SELECT * FROM handle"), "1|ann|a 2|bo|b");
}

using Answers = WritableApp;

TEST_F(Answers, SayWhenNotEveryWrittenRowFits) {
  openLists(Writes::Direct, "{}", "", R"("limits": {"reply_bytes": 2000},)");
  EXPECT_EQ(create("item", join(Strings(60, R"({"list_id": 1, "name": "Item"})"), ",")), "applied");
  EXPECT_LT(answer_["rows"].size(), 60U);
  EXPECT_EQ(toJson(answer_["count"]) + " " + toJson(answer_["truncated"]), "60 true");
  EXPECT_EQ(select("SELECT count(*) FROM item"), "64");
}

TEST_F(Answers, GiveOnlyTheSizeOfBytesThatTheCallDidNotName) {
  open("CREATE TABLE scan (id INTEGER PRIMARY KEY, name TEXT, raw BLOB)", R"({"scan": {}})");
  EXPECT_EQ(create("scan", R"({"raw": {"base64": "AP8="}})"), "applied");
  EXPECT_EQ(toJson(answer_["rows"][0]["raw"]), R"({"base64":"AP8="})");
  EXPECT_EQ(update("scan", 1, R"({"name": "x"})"), "applied");
  EXPECT_EQ(toJson(answer_["rows"][0]["raw"]), R"({"bytes":2})");
}

}  // namespace
}  // namespace postern
