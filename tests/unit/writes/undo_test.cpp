#include "writable_app.h"

namespace postern {
namespace {

using Undoing = WritableApp;

TEST_F(Undoing, RestoresHiddenFieldsAndTheRowsThatACascadeTook) {
  openLists(Writes::Direct);
  const Strings states{
      allLists(),
      idOf(create("item", R"({"list_id": 1, "name": "a"}, {"list_id": 1, "name": "b"})")),
      allLists(),
      idOf(update("item", 1, R"({"name": "Oat milk"})")),
      allLists(),
      idOf(remove("list", 1))};
  for (const size_t step : {4U, 2U, 0U}) {
    EXPECT_EQ(undo(states[step + 1]), "undone");
    EXPECT_EQ(allLists(), states[step]);
  }
}

TEST_F(Undoing, SetsNoFieldThatThePersonMayNoLongerSet) {
  openLists(Writes::Direct);
  const std::string id = idOf(update("item", 1, R"({"name": "Oat milk"})"));
  const auto undo_under = [&](const std::string& name) {
    publish(R"({"item": {"fields": {"*": "show", "name": )" + name + "}}}");
    return codeOf(undo(id));
  };
  for (const char* name :
       {R"("hide")", R"("mask")", R"({"update": false})", R"({"update": {"amount": 9}})"})
    EXPECT_EQ(undo_under(name), "NOT_ALLOWED") << name;
  EXPECT_EQ(undo_under(R"({"update": {"amount": 2}})"), "undone");
  EXPECT_EQ(select("SELECT name FROM item WHERE id = 1"), "Milk");
}

TEST_F(Undoing, NeitherOverwritesNorDeletesLaterWork) {
  openLists(Writes::Direct);
  const auto expect_stale = [&](const std::string& outcome, const char* edit) {
    const std::string id = idOf(outcome);
    execute(edit);
    const std::string before = allLists();
    EXPECT_EQ(codeOf(undo(id)), "STALE") << edit;
    EXPECT_EQ(allLists(), before);
  };
  expect_stale(update("item", 1, R"({"name": "Oat milk"})"),
               "UPDATE item SET name = 'Soy milk' WHERE id = 1");
  expect_stale(create("list", R"({"id": 50, "title": "Trip"})"),
               "INSERT INTO item VALUES (51, 50, 'Tent', 1, 1)");
  expect_stale(create("item", R"({"id": 52, "list_id": 1, "name": "Tea"})"),
               "INSERT INTO pin VALUES (53, 'bo', 52)");
  expect_stale(remove("item", 2), "UPDATE pin SET item_id = 1 WHERE id = 1");
  expect_stale(remove("list", 3), "UPDATE list SET code = 't' WHERE id = 2");
}

TEST_F(Undoing, RestoresRowsThatReferToEachOtherInACircle) {
  openLists(Writes::Direct,
            R"({"list": {"rows": null}, "item": {"rows": null}, "pin": {"rows": null}})",
            "ALTER TABLE list ADD favourite INTEGER REFERENCES item ON DELETE SET NULL; UPDATE "
            "list SET favourite = 2 WHERE id = 1;");
  const std::string before = allLists();
  EXPECT_EQ(undo(idOf(remove("list", 1))), "undone");
  EXPECT_EQ(allLists(), before);
}

TEST_F(Undoing, NeedsTheRightToMakeTheChangeAsItStandsNow) {
  openLists(
      Writes::Direct,
      R"({"item": {"checks": [{"code": "LOCKED", "message": "Unlock it.", "rule": {"list.locked": 0}}]}})");
  const Strings ids{idOf(create("item", R"({"list_id": 1, "name": "a"})")),
                    idOf(update("item", 1, R"({"name": "b"})")), idOf(remove("item", 2))};
  execute("UPDATE list SET locked = 1");
  std::string before = allLists();
  for (const std::string& id : ids) EXPECT_EQ(undo(id), "LOCKED: Unlock it.");
  EXPECT_EQ(allLists(), before);
  execute("UPDATE list SET locked = 0, owner = 'bo'");
  before = allLists();
  for (const std::string& id : ids)
    EXPECT_TRUE(contains(Strings{"NOT_ALLOWED", "STALE"}, codeOf(undo(id))));
  EXPECT_EQ(allLists(), before);
}

TEST_F(Undoing, EndsAfterSevenDaysWhenTheKeptRowsAreDeleted) {
  openLists(Writes::Direct);
  const std::string id = idOf(remove("list", 1));
  execute("UPDATE ai_change_details SET purge_at = purge_at - 7 * 86400000");
  EXPECT_EQ(undo(id), "NOT_ALLOWED: The time to undo this has passed.");
  EXPECT_EQ(select("SELECT count(*) FROM ai_change_details"), "0");
}

TEST_F(Undoing, IsSaidToBeImpossibleBeforeApprovalIfATriggerWritesElsewhere) {
  openLists(Writes::Proposed, "{}",
            "CREATE TABLE outbox (name TEXT); CREATE TRIGGER mails AFTER UPDATE ON item BEGIN "
            "INSERT INTO outbox VALUES (NEW.name); END;");
  const std::string id = idOf(update("item", 1, R"({"name": "Oat milk"})"));
  EXPECT_EQ(textMember(desk().at(0), "cannot_undo"),
            "The database's triggers change other records too.");
  EXPECT_EQ(approve(id), "applied");
  EXPECT_THAT(undo(id), StartsWith("NOT_ALLOWED: This cannot be undone."));
  EXPECT_EQ(select("SELECT * FROM outbox"), "Oat milk");
}

TEST_F(Undoing, IsSaidToBeImpossibleBeforeApprovalIfATriggerWouldRefuseIt) {
  openLists(Writes::Proposed, "{}",
            "CREATE TRIGGER stays BEFORE DELETE ON pin BEGIN SELECT RAISE(ABORT, 'never'); END;");
  const std::string id = idOf(create("pin", R"({"item_id": 1})"));
  EXPECT_EQ(textMember(desk().at(0), "cannot_undo"),
            "The database would not let this person put the rows back as they were.");
  EXPECT_EQ(approve(id), "applied");
  EXPECT_THAT(undo(id), StartsWith("NOT_ALLOWED: This cannot be undone."));
}

TEST_F(Undoing, IsPossibleIfATriggerOnlyStampsTheRowItself) {
  open(
      R"(CREATE TABLE page (id INTEGER PRIMARY KEY, owner TEXT, body TEXT, edits INTEGER); INSERT INTO page VALUES (1, 'ann', 'old', 0);
      CREATE TRIGGER stamps AFTER UPDATE OF body ON page BEGIN UPDATE page SET edits = OLD.edits + 1 WHERE id = NEW.id; END;)",
      R"({"page": {"rows": {"read": {"owner": "{{user.id}}"}}}})", Writes::Proposed);
  const std::string id = idOf(update("page", 1, R"({"body": "new"})"));
  EXPECT_EQ(approve(id), "applied");
  EXPECT_EQ(select("SELECT body, edits FROM page"), "new|1");
  EXPECT_EQ(undo(id), "undone");
  EXPECT_EQ(select("SELECT body FROM page"), "old");
}

TEST_F(Undoing, IsRefusedIfAViewWouldPutBackOnlyPartOfATime) {
  open(
      R"(CREATE TABLE task (id INTEGER PRIMARY KEY, due_at TIMESTAMP); INSERT INTO task VALUES (1, '2026-03-01 14:30:00');
      CREATE VIEW card AS SELECT id, date(due_at) AS due FROM task;
      CREATE TRIGGER put INSTEAD OF UPDATE ON card BEGIN UPDATE task SET due_at = NEW.due WHERE id = OLD.id; END;)",
      R"({"card": {"key": ["id"], "operations": ["read", "update"]}})");
  EXPECT_EQ(codeOf(undo(idOf(update("card", 1, R"({"due": "2026-04-01"})")))), "NOT_ALLOWED");
}

// Invoice 1 belongs to customer 2, who has the highest key.
class ReusedKeys : public WritableApp {
 protected:
  void openShop(Writes writes, const std::string& key_option = "") {
    open("CREATE TABLE customer (id INTEGER PRIMARY KEY " + key_option +
             R"(, name TEXT, city TEXT, note TEXT);
        CREATE TABLE invoice (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer, total INTEGER);
        INSERT INTO customer VALUES (1, 'first', 'Oslo', 'a'), (2, 'other', 'Rome', 'b'); INSERT INTO invoice VALUES (1, 2, 90);)",
         R"({"customer": {}, "invoice": {}})", writes);
  }

  void replaceCustomer() {
    execute(
        "DELETE FROM customer WHERE id = 2; INSERT INTO customer VALUES (NULL, 'second', 'Bern', "
        "'b')");
  }
};

TEST_F(ReusedKeys, MakeTheUndoOfADeleteOrAnUpdateStale) {
  openShop(Writes::Direct);
  execute("INSERT INTO invoice VALUES (2, 2, 5)");
  const Strings ids{idOf(remove("invoice", 1)),
                    idOf(update("invoice", 2, R"({"customer_id": 1})"))};
  replaceCustomer();
  for (const std::string& id : ids) EXPECT_EQ(codeOf(undo(id)), "STALE");
  EXPECT_EQ(select("SELECT * FROM invoice"), "2|1|5");
}

TEST_F(ReusedKeys, MakeAProposalStale) {
  openShop(Writes::Proposed);
  execute("DELETE FROM invoice");
  const std::string id = idOf(create("invoice", R"({"id": 5, "customer_id": 2})"));
  replaceCustomer();
  EXPECT_EQ(codeOf(approve(id)), "STALE");
  EXPECT_EQ(select("SELECT count(*) FROM invoice"), "0");
}

TEST_F(ReusedKeys, AreNotSuspectedUnderAutoincrement) {
  openShop(Writes::Direct, "AUTOINCREMENT");
  const std::string id = idOf(remove("invoice", 1));
  execute("UPDATE customer SET name = 'x', city = 'y', note = 'z'");
  EXPECT_EQ(undo(id), "undone");
}

TEST_F(ReusedKeys, AreNotSuspectedWhileAHigherKeyIsUnchanged) {
  openShop(Writes::Direct);
  execute("UPDATE invoice SET customer_id = 1");
  const std::string id = idOf(remove("invoice", 1));
  execute("UPDATE customer SET note = 'z' WHERE id = 1");
  EXPECT_EQ(undo(id), "undone");
}

class Migrations : public WritableApp {
 protected:
  Strings updateDeleteAndCreate() {
    open(
        "CREATE TABLE note (id INTEGER PRIMARY KEY, title TEXT, body TEXT); INSERT INTO note "
        "VALUES (1, 'a', 'b'), (2, 'c', 'd');",
        R"({"note": {}})");
    return {idOf(update("note", 1, R"({"body": "new"})")), idOf(remove("note", 2)),
            idOf(create("note", R"({"id": 3})"))};
  }
};

TEST_F(Migrations, ThatAddAColumnStopOnlyAnUndoThatWouldDeleteWhatWasPutThere) {
  const Strings ids = updateDeleteAndCreate();
  const std::string filled = idOf(create("note", R"({"id": 4})"));
  execute(
      "ALTER TABLE note ADD tag TEXT; ALTER TABLE note ADD stars INTEGER NOT NULL DEFAULT 3; "
      "UPDATE note SET stars = 5 WHERE id IN (1, 4)");
  publish("{}");
  for (const std::string& id : ids) EXPECT_EQ(undo(id), "undone");
  EXPECT_EQ(codeOf(undo(filled)), "STALE");
  EXPECT_EQ(select("SELECT * FROM note"), "1|a|b||5 2|c|d||3 4||||5");
}

TEST_F(Migrations, ThatRenameAColumnAreNamedInTheRefusal) {
  const Strings ids = updateDeleteAndCreate();
  execute("ALTER TABLE note RENAME body TO text");
  publish("{}");
  for (const std::string& id : ids)
    EXPECT_THAT(undo(id), StartsWith("CONFLICT: A migration has changed the database's schema "
                                     "since: a column of note was renamed or dropped."));
}

TEST_F(Migrations, ThatRenameATableAreNamedInTheRefusal) {
  const Strings ids = updateDeleteAndCreate();
  execute("ALTER TABLE note RENAME TO memo");
  publish(R"({"note": null, "memo": {}})");
  for (const std::string& id : ids)
    EXPECT_THAT(undo(id), StartsWith("CONFLICT: A migration has changed the database's schema "
                                     "since: the table note was renamed or dropped."));
}

}  // namespace
}  // namespace postern
