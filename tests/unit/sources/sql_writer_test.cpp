// The SQL that is written for plans. SQLite's is also run, where that proves more than its text.
#include "query/plan/planner.h"
#include "sources/loading.h"
#include "sources/postgres/postgres_driver.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/sqlite/reading/reader.h"
#include "sources/sqlite/sqlite_writer.h"
#include "support/sample_app.h"

namespace postern {
namespace {

// The caller is ann. Bob's note 4 has a size whose abs() overflows, so `sizes` fails on that row.
constexpr const char* kNotesSchema = R"(
  CREATE TABLE folders (id INTEGER PRIMARY KEY, owner TEXT, name TEXT);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, owner TEXT, folder_id INTEGER REFERENCES folders,
    body TEXT, size INTEGER, email TEXT, phone TEXT, diary TEXT);
  CREATE VIEW sizes AS SELECT id, owner, abs(size) AS size FROM notes;
  CREATE TABLE loose (id INTEGER PRIMARY KEY, tag);
  INSERT INTO folders VALUES (1, 'ann', 'Mine'), (2, 'bob', 'His');
  INSERT INTO notes VALUES
    (1, 'ann', 1, 'Érable', 20, 'annie@example.com', '555', 'x'),
    (2, 'ann', 2, NULL, NULL, NULL, NULL, 'x'),
    (3, 'ann', 1, '100% it''s', 10, 'not an address', '', 'x'),
    (4, 'bob', 1, 'Érable', -9223372036854775808, 'bob@example.com', '556', 'x');
  INSERT INTO loose VALUES (1, 3), (2, '3'), (3, 4);)";

constexpr std::string_view kNotesEntities = R"(
  "folders": {"operations": ["read"], "rows": {"read": {"owner": "{{user.id}}"}}},
  "notes": {"operations": ["read"], "rows": {"read": {"owner": "{{user.id}}"}},
            "fields": {"*": "show", "email": "mask", "phone": "mask", "diary": "hide"}})";

// Plans the requests of ann's assistant, which are written as the JSON of a tool's arguments.
class PlanFixture : public testing::Test {
 protected:
  void serve(PublicationPtr publication) {
    live = std::move(publication);
    caller = assistantOf(*live, "ann");
  }

  Plan planOf(const std::string& entity, std::string_view arguments) const {
    const Json json = must(parseJson(arguments));
    const ReadRequest read{entity, member(json, "where"), json.value("sort", Strings()),
                           json.value("limit", kDefaultLimit)};
    const Planner planner(live, caller, cursors);
    if (!json.contains("measure")) {
      return must(planner.query(
          {read, {}, json.value("fields", Strings{"id"}), json.value("include", Strings())}));
    }
    const MeasureRequest measure{textMember(json, "measure"), textMember(json, "of"), "value"};
    return must(planner.aggregate({read, json.value("group_by", Strings()), {measure}}));
  }

  SampleApp app{kNotesSchema};
  PublicationPtr live;
  Caller caller;
  const CursorCodec cursors{"key"};
};

std::string parametersOf(const SqlStatement& sql) {
  Strings texts;
  for (const Value& value : sql.parameters) texts.push_back(loadedText(value));
  return join(texts, " | ");
}

// Returns the text between the first WHERE and the last ORDER BY.
std::string conditionOf(const SqlStatement& sql) {
  const size_t start = sql.text.find(" WHERE ") + std::string_view(" WHERE ").size();
  return sql.text.substr(start, sql.text.rfind(" ORDER BY ") - start);
}

std::string orderingOf(const SqlStatement& sql) {
  return sql.text.substr(sql.text.rfind("ORDER BY "));
}

class SqliteSql : public PlanFixture {
 protected:
  SqliteSql() {
    serve(app.publish(fmt::format(R"("entities": {{{}, {}}})", kNotesEntities, R"(
        "sizes": {"operations": ["read"], "key": ["id"], "rows": {"read": {"owner": "{{user.id}}"}}},
        "loose": {"operations": ["read"], "rows": {"read": true}})")));
  }

  SqlStatement sqlOf(std::string_view arguments) const {
    return SqliteWriter().statementFor(planOf("notes", arguments));
  }

  // Returns the rows, as in "1,a 2,null [7 8]" with each include in brackets, or the error's code.
  std::string run(const std::string& entity, std::string_view arguments) {
    const Plan plan = planOf(entity, arguments);
    std::string text;
    const Status done = must(SqliteReader::open(app.folder() / "app.db"))
                            ->read(plan, Deadline::max(), [&](Rows& rows) {
                              const Selection* selection = plan.selection();
                              text =
                                  selection != nullptr
                                      ? textOf(rows, selection->columns.size(), selection)
                                      : textOf(rows, plan.aggregation()->outputs.size(), nullptr);
                              return Status();
                            });
    return done ? text : std::string(codeName(done.error().code));
  }

  static std::string textOf(Rows& rows, size_t width, const Selection* selection) {
    Strings lines;
    while (must(rows.next())) {
      Strings cells;
      for (size_t i = 0; i < width; ++i) {
        const Value value = copyOf(rows.cell(i));
        cells.push_back(value == Value() ? "null" : loadedText(value));
      }
      for (size_t i = 0; selection != nullptr && i < selection->includes.size(); ++i)
        cells.push_back("[" + textOf(rows.related(i), 1, nullptr) + "]");
      lines.push_back(join(cells, ","));
    }
    return join(lines, " ");
  }
};

TEST_F(SqliteSql, QualifiesEveryColumnAndBindsTheRulesValue) {
  const SqlStatement sql = sqlOf("{}");

  EXPECT_EQ(sql.text, R"(SELECT t0."id", t0."id" FROM main."notes" AS t0 WHERE t0."owner" IN (?1))"
                      R"( ORDER BY t0."id" LIMIT +?2)");
  EXPECT_EQ(parametersOf(sql), "ann | 51");
}

TEST_F(SqliteSql, KeepsACallersTextOutOfTheStatement) {
  const std::string_view request = R"({"where": {"body": "' OR 1=1 --"}})";

  EXPECT_EQ(conditionOf(sqlOf(request)), R"((t0."body" IN (?2) AND t0."owner" IN (?1)))");
  EXPECT_EQ(parametersOf(sqlOf(request)), "ann | ' OR 1=1 -- | 51");
  EXPECT_EQ(run("notes", request), "");
}

TEST_F(SqliteSql, PutsACostlyTestBehindTheRule) {
  EXPECT_EQ(conditionOf(sqlOf(R"({"where": {"body": {"$contains": "a"}}})")),
            R"((t0."owner" IN (?1) AND CASE WHEN t0."owner" IN (?1) THEN )"
            R"(postern_contains(t0."body", ?2) END))");
}

TEST_F(SqliteSql, GivesOnlyTheRowsThatTheRuleAdmits) {
  EXPECT_EQ(run("notes", "{}"), "1 2 3");
  EXPECT_EQ(run("notes", R"({"where": {"$or": [{"id": 4}, {"owner": "bob"}]}})"), "");
}

TEST_F(SqliteSql, NeverEvaluatesACallersTestOnADeniedRow) {
  ASSERT_FALSE(app.database().execute("SELECT count(*) FROM sizes WHERE size > 15"));

  EXPECT_EQ(run("sizes", R"({"where": {"size": {"$gt": 15}}})"), "1");
}

TEST_F(SqliteSql, MasksInTheDatabaseAndKeepsNulls) {
  EXPECT_EQ(run("notes", R"({"fields": ["email"]})"), "a***@example.com null ***");
  EXPECT_EQ(run("notes", R"({"fields": ["phone"]})"), "*** null ***");
}

TEST_F(SqliteSql, NeverNamesAHiddenColumn) {
  EXPECT_EQ(sqlOf(R"({"fields": []})").text.find("diary"), std::string::npos);
  EXPECT_NE(sqlOf(R"({"fields": []})").text.find("body"), std::string::npos);
}

TEST_F(SqliteSql, SortsNullsLastInBothDirections) {
  EXPECT_EQ(run("notes", R"({"sort": ["size"]})"), "3 1 2");
  EXPECT_EQ(run("notes", R"({"sort": ["-size"]})"), "1 3 2");
}

TEST_F(SqliteSql, LetsANullPassANegatedTest) {
  EXPECT_EQ(run("notes", R"({"where": {"size": {"$ne": 20}}})"), "2 3");
}

TEST_F(SqliteSql, TakesANumberAndItsTextAsEqualInAnUntypedColumn) {
  EXPECT_EQ(run("loose", R"({"where": {"tag": 3}})"), "1 2");
  EXPECT_EQ(run("loose", R"({"where": {"tag": {"$ne": "3"}}})"), "3");
}

TEST_F(SqliteSql, DoesNotRankStrayTextAboveANumber) {
  must(app.database().execute("UPDATE notes SET size = '' WHERE id = 2"));

  EXPECT_EQ(run("notes", R"({"where": {"size": {"$gte": 3}}})"), "1 3");
}

TEST_F(SqliteSql, SearchesTextInAnyCaseAndWithoutWildcards) {
  EXPECT_EQ(run("notes", R"({"where": {"body": {"$contains": "éRAB"}}})"), "1");
  EXPECT_EQ(run("notes", R"({"where": {"body": {"$contains": "%"}}})"), "3");
}

TEST_F(SqliteSql, ReadsOneRowMoreThanTheLimit) {
  EXPECT_EQ(run("notes", R"({"limit": 1})"), "1 2");
}

TEST_F(SqliteSql, AppliesTheRelatedEntitysRuleInAFilter) {
  EXPECT_EQ(run("notes", R"({"where": {"folders.name": "Mine"}})"), "1 3");
  EXPECT_EQ(run("notes", R"({"where": {"folders.name": "His"}})"), "");
}

TEST_F(SqliteSql, AppliesTheRelatedEntitysRuleInAnInclude) {
  EXPECT_EQ(run("folders", R"({"include": ["notes"]})"), "1,[1 3]");
}

TEST_F(SqliteSql, GroupsADeniedParentUnderNull) {
  EXPECT_EQ(run("notes", R"({"measure": "count", "group_by": ["folders.name"]})"), "Mine,2 null,1");
}

TEST_F(SqliteSql, SumsOnlyTheRowsThatTheRuleAdmits) {
  EXPECT_EQ(run("notes", R"({"measure": "sum", "of": "size"})"), "30");
}

TEST_F(SqliteSql, RefusesToReadOnceARulesColumnIsRenamed) {
  must(app.database().execute("ALTER TABLE folders RENAME COLUMN owner TO author"));

  EXPECT_EQ(run("folders", "{}"), codeName(Code::SourceChanged));
}

// The same two tables as PostgreSQL's catalog would describe them. Nothing is connected to.
class PostgresSql : public PlanFixture {
 protected:
  PostgresSql() {
    Catalog catalog = must(readSqliteCatalog(app.database()));
    catalog.entities.erase("sizes");
    catalog.entities.erase("loose");
    catalog.dialect = postgresDriver().dialect();
    for (auto& [name, entity] : catalog.entities) {
      entity.schema = "public";
      entity.table = name;
      entity.row_id.clear();
      for (Field& field : entity.fields)
        field.native = postgresDriver().loading()->newColumn(field.type).native;
    }
    must(writeFile(
        app.folder() / kConfigName,
        fmt::format(R"({{"source": "postgres:///app", "entities": {{{}}}}})", kNotesEntities)));
    Draft draft = must(compileSurface(must(readConfig(app.folder())), std::move(catalog)));
    serve(must(Publication::make(1, 1, std::move(draft.settings), std::move(draft.surface))));
  }

  SqlStatement sqlOf(std::string_view arguments) const {
    return PostgresWriter(TimeZone()).statementFor(planOf("notes", arguments));
  }
};

TEST_F(PostgresSql, QualifiesEveryColumnAndBindsTheRulesValueWithItsType) {
  const SqlStatement sql = sqlOf("{}");

  EXPECT_EQ(sql.text, R"(SELECT t0."id", t0."id" FROM "public"."notes" AS t0 )"
                      R"(WHERE t0."owner" = $1::text ORDER BY t0."id" LIMIT 51)");
  EXPECT_EQ(parametersOf(sql), "ann");
}

TEST_F(PostgresSql, LeavesACheapTestWhereAnIndexCanUseIt) {
  const SqlStatement sql = sqlOf(R"({"where": {"body": "' OR 1=1 --"}})");

  EXPECT_EQ(conditionOf(sql), R"((t0."body" = $2::text AND t0."owner" = $1::text))");
  EXPECT_EQ(parametersOf(sql), "ann | ' OR 1=1 --");
}

TEST_F(PostgresSql, PutsACostlyTestBehindTheRule) {
  EXPECT_EQ(conditionOf(sqlOf(R"({"where": {"body": {"$contains": "a"}}})")),
            R"((t0."owner" = $1::text AND CASE WHEN t0."owner" = $1::text THEN strpos(translate()"
            R"((t0."body")::text COLLATE "C", $2::text, $3::text), $4::text) > 0 END))");
}

TEST_F(PostgresSql, BindsAListAsOneEscapedArray) {
  const SqlStatement sql = sqlOf(R"({"where": {"body": {"$in": ["a\"}", "b\\"]}}})");

  EXPECT_EQ(conditionOf(sql), R"((t0."body" = ANY($2::text[]) AND t0."owner" = $1::text))");
  EXPECT_EQ(parametersOf(sql), R"(ann | {"a\"}","b\\"})");
}

TEST_F(PostgresSql, ComparesAnIntegerWithAFractionAsNumeric) {
  EXPECT_EQ(conditionOf(sqlOf(R"({"where": {"size": {"$gt": 1.5}}})")),
            R"((t0."size" > $2::numeric AND t0."owner" = $1::text))");
}

TEST_F(PostgresSql, LetsANullPassANegatedTest) {
  EXPECT_THAT(conditionOf(sqlOf(R"({"where": {"size": {"$ne": 20}}})")),
              HasSubstr(R"(NOT coalesce(t0."size" = $2::int8, 1 = 0))"));
}

TEST_F(PostgresSql, PlacesNullsOnlyForAKeyThatCanBeNull) {
  EXPECT_EQ(orderingOf(sqlOf(R"({"sort": ["size"]})")),
            R"(ORDER BY t0."size" NULLS LAST, t0."id" LIMIT 51)");
  EXPECT_THAT(orderingOf(sqlOf(R"({"sort": ["-size"]})")),
              StartsWith(R"(ORDER BY t0."size" DESC NULLS LAST, t0."id")"));
}

TEST_F(PostgresSql, SelectsAMaskInPlaceOfTheValue) {
  EXPECT_THAT(
      sqlOf(R"({"fields": ["phone"]})").text,
      StartsWith(R"(SELECT CASE WHEN num_nulls(t0."phone") = 0 THEN '***' END, t0."id" FROM)"));
}

TEST_F(PostgresSql, ReadsOnlyTheStartOfAValueThatMayBeLong) {
  EXPECT_THAT(sqlOf(R"({"fields": ["size", "body"]})").text,
              StartsWith(R"(SELECT t0."size", left((t0."body")::text, )"));
}

TEST_F(PostgresSql, AppliesTheRelatedEntitysRuleInAnInclude) {
  const SqlStatement sql = sqlOf(R"({"include": ["folders"]})");

  EXPECT_THAT(sql.text, HasSubstr(R"(FROM "public"."folders" AS t1 WHERE t1."id" = t0."folder_id")"
                                  R"( AND t1."owner" = $1::text)"));
  EXPECT_EQ(parametersOf(sql), "ann | ann");
}

TEST_F(PostgresSql, AppliesTheRuleBeforeGrouping) {
  EXPECT_THAT(
      sqlOf(R"({"measure": "count", "group_by": ["size"]})").text,
      HasSubstr(R"(FROM (SELECT t0."size" AS c0, count(*) AS c1 FROM "public"."notes" AS t0)"
                R"( WHERE t0."owner" = $1::text GROUP BY 1) AS g)"));
}

TEST_F(PostgresSql, ListsEveryEntityThatAFilterReaches) {
  std::set<std::string> entities;
  for (const auto& use : sqlOf(R"({"where": {"folders.name": "Mine"}})").uses)
    entities.insert(use.entity->name);

  EXPECT_EQ(entities, (std::set<std::string>{"folders", "notes"}));
}

}  // namespace
}  // namespace postern
