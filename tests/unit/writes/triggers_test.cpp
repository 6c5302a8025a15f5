#include "writable_app.h"

namespace postern {
namespace {

// Ann owns board 1, and bo board 2. Everyone reads boards, and each person only their own cards.
class Triggers : public WritableApp {
 protected:
  void openBoards(const std::string& triggers, Writes writes = Writes::Direct,
                  const char* changes = "{}") {
    Json entities = Json::parse(R"({
      "board": {"rows": {"read": true, "create": {"owner": "{{user.id}}"},
                         "update": {"owner": "{{user.id}}"}, "delete": {"owner": "{{user.id}}"}}},
      "card": {"rows": {"read": {"owner": "{{user.id}}"}}}})");
    entities.merge_patch(Json::parse(changes));
    open(R"(
      CREATE TABLE board (id INTEGER PRIMARY KEY, owner TEXT, title TEXT, cards INTEGER DEFAULT 0);
      CREATE TABLE card (id INTEGER PRIMARY KEY, board_id INTEGER REFERENCES board, owner TEXT,
        body TEXT, updated_at TEXT);
      INSERT INTO board VALUES (1, 'ann', 'A', 0), (2, 'bo', 'B', 0);
      INSERT INTO card VALUES (1, 1, 'ann', 'mine', NULL), (2, 1, 'bo', 'theirs', NULL);)" +
             triggers,
         toJson(entities).c_str(), writes);
  }

  std::string cards() { return select("SELECT owner, body FROM card"); }

  static constexpr const char* kSweep =
      "CREATE TRIGGER sweep BEFORE DELETE ON board BEGIN DELETE FROM card WHERE board_id = OLD.id; "
      "END;";
};

TEST_F(Triggers, MayNotDeleteAnothersRowInADelete) {
  openBoards(kSweep);
  EXPECT_EQ(remove("board", 1), kReachesOthers);
  EXPECT_EQ(cards(), "ann|mine bo|theirs");
  EXPECT_EQ(select("SELECT id FROM board"), "1 2");
}

TEST_F(Triggers, MayDeleteTheCallersOwnRows) {
  openBoards(std::string(kSweep) + "UPDATE card SET board_id = 2 WHERE id = 2;");
  EXPECT_EQ(remove("board", 1), "applied");
  EXPECT_EQ(cards(), "bo|theirs");
}

TEST_F(Triggers, MayDeleteRowsThatAreTheCallersThroughTheDeletedParent) {
  openBoards(kSweep, Writes::Direct,
             R"({"card": {"rows": {"read": {"owner": null, "board.owner": "{{user.id}}"}}}})");
  EXPECT_EQ(remove("board", 1), "applied");
  EXPECT_EQ(cards(), "");
}

TEST_F(Triggers, MayNotDeleteAReadableRowThatAWriteRuleGivesToAnother) {
  openBoards(kSweep, Writes::Direct, R"({"card": {"operations": ["read", "create"],
      "rows": {"read": true, "create": {"owner": "{{user.id}}"}}}})");
  EXPECT_EQ(remove("board", 1), kReachesOthers);
}

TEST_F(Triggers, MayNotDeleteRowsOfAnEntityThatIsClosedToTheRole) {
  openBoards(kSweep, Writes::Direct,
             R"({"card": {"rows": {"read": true}, "roles": {"user": {"operations": []}}}})");
  EXPECT_EQ(remove("board", 1), kReachesOthers);
}

TEST_F(Triggers, MayNotDeleteAnothersRowInACreate) {
  openBoards(
      "CREATE TRIGGER one AFTER INSERT ON card BEGIN DELETE FROM card WHERE body = NEW.body AND id "
      "<> NEW.id; END;");
  EXPECT_EQ(create("card", R"({"body": "theirs"})"), kReachesOthers);
  EXPECT_EQ(create("card", R"({"body": "mine"})"), "applied");
  EXPECT_EQ(select("SELECT id, owner FROM card"), "2|bo 3|ann");
}

TEST_F(Triggers, MayNotChangeAnothersRowInAnUpdate) {
  openBoards(
      "CREATE TRIGGER copy AFTER UPDATE ON board BEGIN UPDATE card SET body = NEW.title WHERE "
      "board_id = NEW.id; END;");
  EXPECT_EQ(update("board", 1, R"({"title": "New"})"), kReachesOthers);
  execute("UPDATE card SET board_id = 2 WHERE id = 2");
  EXPECT_EQ(update("board", 1, R"({"title": "New"})"), "applied");
  EXPECT_EQ(cards(), "ann|New bo|theirs");
}

TEST_F(Triggers, MayNotHandAnothersRowToTheCaller) {
  openBoards(
      "CREATE TRIGGER take AFTER INSERT ON board BEGIN UPDATE card SET owner = NEW.owner; END;");
  EXPECT_EQ(create("board", "{}"), kReachesOthers);
}

TEST_F(Triggers, MayNotReplaceAnothersRow) {
  openBoards(
      "CREATE TRIGGER put AFTER INSERT ON board BEGIN REPLACE INTO card VALUES (NEW.cards, NULL, "
      "'ann', 'new', NULL); END;");
  EXPECT_EQ(create("board", R"({"cards": 2})"), kReachesOthers);
  EXPECT_EQ(create("board", R"({"cards": 1})"), "applied");
  EXPECT_EQ(cards(), "ann|new bo|theirs");
}

TEST_F(Triggers, MayNotRenumberAnothersRow) {
  openBoards(
      "CREATE TRIGGER bump AFTER INSERT ON board BEGIN UPDATE card SET id = id + 10 WHERE id = "
      "NEW.cards; END;");
  EXPECT_EQ(create("board", R"({"cards": 2})"), kReachesOthers);
  EXPECT_EQ(create("board", R"({"cards": 1})"), "applied");
}

TEST_F(Triggers, AreCheckedInTablesWithoutAKeyOrWithoutRowids) {
  openBoards(R"(
      CREATE TABLE tag (board_id INTEGER, owner TEXT); INSERT INTO tag VALUES (1, 'ann'), (1, 'bo');
      CREATE TABLE vote (choice TEXT, owner TEXT, board_id INTEGER, PRIMARY KEY (board_id, owner)) WITHOUT ROWID;
      INSERT INTO vote VALUES ('yes', 'ann', 1), ('yes', 'bo', 1);
      CREATE TRIGGER reset AFTER UPDATE ON board BEGIN
        DELETE FROM tag WHERE owner = NEW.title; UPDATE vote SET choice = 'no' WHERE 'vote ' || owner = NEW.title;
      END;)",
             Writes::Direct, R"({
      "tag": {"operations": ["read"], "rows": {"read": {"owner": "{{user.id}}"}}},
      "vote": {"operations": ["read"], "rows": {"read": {"owner": "{{user.id}}"}}}})");
  EXPECT_EQ(update("board", 1, R"({"title": "bo"})"), kReachesOthers);
  EXPECT_EQ(update("board", 1, R"({"title": "vote bo"})"), kReachesOthers);
  EXPECT_EQ(update("board", 1, R"({"title": "ann"})"), "applied");
  EXPECT_EQ(update("board", 1, R"({"title": "vote ann"})"), "applied");
  EXPECT_EQ(select("SELECT owner FROM tag") + ", " + select("SELECT choice FROM vote"),
            "bo, no yes");
}

TEST_F(Triggers, AreCheckedInATableThatIsPublishedOnlyThroughAView) {
  openBoards(
      std::string(kSweep) + R"(CREATE VIEW my_card AS SELECT id, board_id, owner, body FROM card;
      CREATE TRIGGER copy AFTER UPDATE ON board BEGIN UPDATE card SET body = NEW.title WHERE board_id = NEW.id; END;)",
      Writes::Direct, R"({"card": null,
      "my_card": {"operations": ["read"], "key": ["id"], "rows": {"read": {"owner": "{{user.id}}"}}}})");
  EXPECT_EQ(update("board", 1, R"({"title": "New"})"), kReachesOthers);
  EXPECT_EQ(remove("board", 1), kReachesOthers);
  execute("UPDATE card SET board_id = 2 WHERE id = 2");
  EXPECT_EQ(update("board", 1, R"({"title": "New"})"), "applied");
  EXPECT_EQ(remove("board", 1), "applied");
  EXPECT_EQ(cards(), "bo|theirs");
}

TEST_F(Triggers, AreCheckedWhenAChangeIsProposedAndAgainWhenItIsApproved) {
  openBoards(kSweep, Writes::Proposed);
  EXPECT_EQ(remove("board", 1), kReachesOthers);
  execute("UPDATE card SET board_id = 2 WHERE id = 2");
  const std::string id = idOf(remove("board", 1));
  execute("UPDATE card SET board_id = 1 WHERE id = 2");
  EXPECT_EQ(approve(id), kReachesOthers);
  EXPECT_EQ(cards(), "ann|mine bo|theirs");
}

TEST_F(Triggers, MayKeepACounterInAnothersParentRow) {
  openBoards(R"(
      CREATE TRIGGER up AFTER INSERT ON card BEGIN UPDATE board SET cards = cards + 1 WHERE id = NEW.board_id; END;
      CREATE TRIGGER down AFTER DELETE ON card BEGIN UPDATE board SET cards = cards - 1 WHERE id = OLD.board_id; END;)");
  EXPECT_EQ(create("card", R"({"board_id": 2}, {"board_id": 2}, {"board_id": 2})"), "applied");
  EXPECT_EQ(remove("card", 3), "applied");
  EXPECT_EQ(select("SELECT cards FROM board"), "0 2");
}

TEST_F(Triggers, MayRecountAParentWithoutChangingIt) {
  openBoards("CREATE TRIGGER recount AFTER INSERT ON card BEGIN UPDATE board SET cards = 0; END;");
  EXPECT_EQ(create("card", R"({"board_id": 2})"), "applied");
}

TEST_F(Triggers, MayNotChangeOtherColumnsOfAnothersParentRow) {
  openBoards(
      "CREATE TRIGGER name AFTER INSERT ON card BEGIN UPDATE board SET title = NEW.body WHERE id = "
      "NEW.board_id; END;");
  EXPECT_EQ(create("card", R"({"board_id": 2, "body": "Mine"})"), kReachesOthers);
  EXPECT_EQ(create("card", R"({"board_id": 1, "body": "Mine"})"), "applied");
  EXPECT_EQ(select("SELECT title FROM board"), "Mine B");
}

TEST_F(Triggers, MayNotChangeANumberInAnothersRowThatIsNoParent) {
  openBoards(
      "CREATE TRIGGER up AFTER INSERT ON card BEGIN UPDATE board SET cards = cards + 1; END;");
  EXPECT_EQ(create("card", R"({"board_id": 1})"), kReachesOthers);
}

TEST_F(Triggers, GainNothingFromAParentThatIsNamedTwice) {
  openBoards(
      "CREATE TRIGGER pick AFTER UPDATE ON card BEGIN UPDATE board SET title = NEW.body; END;");
  EXPECT_EQ(update("card", 1, R"({"body": "x", "board_id": 1})"), kReachesOthers);
  EXPECT_EQ(select("SELECT title FROM board"), "A B");
}

TEST_F(Triggers, GainNothingFromABatch) {
  openBoards(R"(CREATE TRIGGER take AFTER INSERT ON card WHEN NEW.body = 'take' BEGIN
      UPDATE board SET owner = NEW.owner, title = 'Taken'; END;)");
  EXPECT_EQ(create("card", R"({"board_id": 1, "body": "take"}, {"board_id": 1})"), kReachesOthers);
}

TEST_F(Triggers, GainNothingFromAParentThatTheCallItselfDeletesOrUpdates) {
  open(
      R"(CREATE TABLE node (id INTEGER PRIMARY KEY, up INTEGER REFERENCES node, owner TEXT, name TEXT);
      INSERT INTO node VALUES (1, 1, 'ann', 'a'), (2, NULL, 'bo', 'b');
      CREATE TRIGGER edits AFTER UPDATE ON node WHEN OLD.id = 1 BEGIN UPDATE node SET name = 'x' WHERE id = 2; END;
      CREATE TRIGGER drops AFTER DELETE ON node BEGIN UPDATE node SET name = 'x' WHERE id = 2; END;)",
      R"({"node": {"rows": {"read": {"owner": "{{user.id}}"}}}})");
  EXPECT_EQ(update("node", 1, R"({"name": "new"})"), kReachesOthers);
  EXPECT_EQ(remove("node", 1), kReachesOthers);
}

TEST_F(Triggers, MayChangeOnlyCountersAndActivityTimesInAnothersParentRow) {
  const Strings counters{"likes INTEGER",     "score REAL",        "order_total DECIMAL(9, 2)",
                         "replyCount INT",    "bumped_at TEXT",    "last_activity DATETIME",
                         "last_message TEXT", "updated_at INTEGER"};
  const Strings others{"is_public INTEGER", "pinned INTEGER",        "has_replies INTEGER",
                       "edited BOOLEAN",    "status INTEGER",        "deleted_at DATETIME",
                       "last_name TEXT",    "last_card_id INTEGER",  "updated_by TEXT",
                       "tags TEXT",         "reports_count INTEGER", "stars INTEGER"};
  std::string schema;
  for (const Strings& columns : {counters, others}) {
    for (const std::string& column : columns) {
      schema += fmt::format(R"(ALTER TABLE board ADD {0};
          CREATE TRIGGER set_{1} AFTER INSERT ON card WHEN NEW.body = '{0}' BEGIN
            UPDATE board SET {1} = 1 WHERE id = NEW.board_id; END;)",
                            column, split(column, ' ')[0]);
    }
  }
  openBoards(schema, Writes::Direct, R"({
      "board": {"roles": {"lead": {"rows": {"read": {"reports_count": {"$gt": 0}}}}}},
      "card": {"roles": {"lead": {"rows": {"read": {"board.stars": 5}}}}}})");
  const auto set = [&](const std::string& column) {
    return create("card", toJson({{"board_id", 2}, {"body", column}}));
  };
  for (const std::string& column : counters) EXPECT_EQ(set(column), "applied") << column;
  for (const std::string& column : others) EXPECT_EQ(set(column), kReachesOthers) << column;
}

TEST_F(Triggers, MayKeepACounterInAParentThatOnlyTheConfigDeclares) {
  openBoards(R"(CREATE TABLE vote (id INTEGER PRIMARY KEY, board_id INTEGER);
      CREATE TRIGGER up AFTER INSERT ON vote BEGIN UPDATE board SET cards = cards + 1 WHERE id = NEW.board_id; END;)",
             Writes::Direct, R"({"vote": {"rows": {"read": true},
      "relations": {"Board": {"entity": "board", "on": {"board_id": "id"}}}}})");
  EXPECT_EQ(create("vote", R"({"board_id": 2})"), "applied");
  EXPECT_EQ(select("SELECT cards FROM board"), "0 1");
}

TEST_F(Triggers, ThatDeleteAmongTooManyOwnRowsAreOverTheLimit) {
  openBoards(R"(WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 100500)
      INSERT INTO card (id, owner) SELECT i, 'ann' FROM n;
      CREATE TRIGGER trims AFTER INSERT ON board BEGIN DELETE FROM card WHERE id = 1; END;)");
  EXPECT_EQ(codeOf(create("board", "{}")), "OVER_LIMIT");
}

TEST_F(Triggers, MayStampAnyonesRow) {
  openBoards(
      "CREATE TRIGGER touch AFTER UPDATE ON board BEGIN UPDATE card SET updated_at = 'now' WHERE "
      "board_id = NEW.id; END;");
  EXPECT_EQ(update("board", 1, R"({"title": "New"})"), "applied");
  EXPECT_EQ(select("SELECT updated_at FROM card"), "now now");
}

TEST_F(Triggers, MayAddRowsForOthersAndWriteUnpublishedTablesAndTakeEffectOnce) {
  openBoards(R"(
      CREATE TABLE log (what TEXT); INSERT INTO log VALUES ('old');
      CREATE TRIGGER tell AFTER UPDATE ON board BEGIN
        INSERT INTO card (owner, body) VALUES ('bo', NEW.title); UPDATE card SET body = body || '!' WHERE id = 1;
        DELETE FROM log WHERE what = 'old'; INSERT INTO log VALUES (NEW.title);
      END;)");
  EXPECT_EQ(update("board", 1, R"({"title": "New"})"), "applied");
  EXPECT_EQ(cards() + ", " + select("SELECT * FROM log"), "ann|mine! bo|theirs bo|New, New");
}

TEST_F(Triggers, MakeAnUndoStaleIfTheyWouldDeleteARowThatHasComeSince) {
  openBoards(kSweep);
  const std::string id = idOf(create("board", R"({"id": 3})"));
  execute("UPDATE card SET board_id = 3 WHERE id = 2");
  EXPECT_EQ(codeOf(undo(id)), "STALE");
  EXPECT_EQ(cards(), "ann|mine bo|theirs");
}

TEST_F(Triggers, MakeAnUndoStaleIfTheyWouldDeleteAnothersRowOfTheSameTable) {
  openBoards(
      "CREATE TRIGGER twins AFTER DELETE ON card BEGIN DELETE FROM card WHERE body = OLD.body; "
      "END;");
  const std::string id = idOf(create("card", R"({"body": "new"})"));
  execute("UPDATE card SET body = 'new' WHERE id = 2");
  EXPECT_EQ(codeOf(undo(id)), "STALE");
  EXPECT_EQ(cards(), "ann|mine bo|new ann|new");
}

TEST_F(Triggers, ThatKeepASearchIndexDoNotPreventUndo) {
  openBoards(R"(CREATE VIRTUAL TABLE found USING fts5(body);
      CREATE TRIGGER adds AFTER INSERT ON card BEGIN INSERT INTO found (rowid, body) VALUES (NEW.id, NEW.body); END;
      CREATE TRIGGER drops AFTER DELETE ON card BEGIN DELETE FROM found WHERE rowid = OLD.id; END;)");
  EXPECT_EQ(undo(idOf(create("card", R"({"body": "tea"})"))), "undone");
  EXPECT_EQ(select("SELECT count(*) FROM found"), "0");
}

TEST_F(Triggers, ThatCountChildrenDoNotMakeASecondProposalStale) {
  open(
      R"(CREATE TABLE list (id INTEGER PRIMARY KEY, items_count INTEGER); INSERT INTO list VALUES (1, 0);
      CREATE TABLE item (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list);
      CREATE TRIGGER up AFTER INSERT ON item BEGIN UPDATE list SET items_count = items_count + 1 WHERE id = NEW.list_id; END;)",
      R"({"list": {}, "item": {}})", Writes::Proposed);
  const std::string first = idOf(create("item", R"({"id": 5, "list_id": 1})"));
  const std::string second = idOf(create("item", R"({"id": 6, "list_id": 1})"));
  EXPECT_EQ(approve(first), "applied");
  EXPECT_EQ(approve(second), "applied");
}

TEST_F(Triggers, KeepTheirOwnConflictClause) {
  openBoards(R"(CREATE TABLE tag (name TEXT PRIMARY KEY); INSERT INTO tag VALUES ('old');
      CREATE TRIGGER tags AFTER INSERT ON card BEGIN INSERT OR IGNORE INTO tag VALUES (NEW.body); END;)");
  EXPECT_EQ(create("card", R"({"body": "old"})"), "applied");
}

TEST_F(Triggers, MayFillInAKeyAndRollBackTheUndoOfATrial) {
  open(R"(CREATE TABLE post (id TEXT PRIMARY KEY, body TEXT);
      CREATE TRIGGER keys AFTER INSERT ON post BEGIN UPDATE post SET id = 'k' || NEW.rowid WHERE rowid = NEW.rowid; END;
      CREATE TRIGGER stays BEFORE DELETE ON post BEGIN SELECT RAISE(ROLLBACK, 'never'); END;)",
       R"({"post": {}})", Writes::Proposed);
  EXPECT_EQ(approve(idOf(create("post", R"({"body": "a"})"))), "applied");
  EXPECT_EQ(select("SELECT * FROM post"), "k1|a");
}

TEST_F(Triggers, MayMarkARowAsDeletedInPlaceOfDeletingIt) {
  open(R"(CREATE TABLE task (id INTEGER PRIMARY KEY, gone INTEGER NOT NULL DEFAULT 0);
      CREATE TABLE step (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES task ON DELETE CASCADE);
      INSERT INTO task VALUES (1, 0); INSERT INTO step VALUES (1, 1);
      CREATE TRIGGER soft BEFORE DELETE ON task BEGIN UPDATE task SET gone = 1 WHERE id = OLD.id; SELECT RAISE(IGNORE); END;)",
       R"({"task": {"rows": {"read": {"gone": 0}}}, "step": {"rows": {"read": true}}})");
  const std::string id = idOf(remove("task", 1));
  EXPECT_FALSE(answer_.contains("cascaded"));
  EXPECT_EQ(select("SELECT * FROM task, step"), "1|1|1|1");
  EXPECT_EQ(undo(id), "undone");
  EXPECT_EQ(select("SELECT * FROM task, step"), "1|0|1|1");
}

TEST_F(Triggers, ThatRollEverythingBackStillGiveTheirDeclaredCode) {
  openBoards("", Writes::Proposed,
             R"({"card": {"checks": [{"code": "SHUT", "message": "We are shut."}]}})");
  const std::string id = idOf(create("card", "{}"));
  execute("CREATE TRIGGER shut BEFORE INSERT ON card BEGIN SELECT RAISE(ROLLBACK, 'SHUT'); END;");
  EXPECT_EQ(create("card", "{}"), "SHUT: We are shut.");
  EXPECT_EQ(approve(id), "SHUT: We are shut.");
  EXPECT_EQ(statusOf(id), "pending");
}

}  // namespace
}  // namespace postern
