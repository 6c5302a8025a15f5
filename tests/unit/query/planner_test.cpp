#include "query/plan/planner.h"

#include "support/sample_reads.h"

namespace postern {
namespace {

constexpr const char* kAllOpen = "{default_operations: ['read']}";

constexpr const char* kSalesSchema = R"(
  CREATE TABLE sale (id INTEGER PRIMARY KEY, city TEXT, total NUMERIC(10,2), day DATE, doc JSON);
  INSERT INTO sale VALUES (1, 'Oslo', 0.10, '2024-03-31', '{"n": 10}'),
    (2, 'Rome', 0.20, '2024-04-01', '{"n": "9"}'), (3, 'Oslo', NULL, '2024-04-07', '{}'),
    (4, NULL, 0.20, NULL, NULL);)";

SampleReads& sales() {
  static SampleReads reads(kSalesSchema, kAllOpen);
  return reads;
}

// Returns the arguments with a cursor that was made for `made` and holds the sort values `place`.
std::string withCursor(const Result<Plan>& made, const std::vector<Value>& place,
                       std::string_view arguments) {
  return fmt::format("{{cursor: '{}', {}}}",
                     sales().cursors.encode(place, made->cursorContext()).value(), arguments);
}

std::string countUnreadable(SampleReads& reads, std::string_view arguments) {
  Strings counts;
  for (Plan& plan : reads.planner().unreadableCounts(must(reads.plan("t", arguments)))) {
    const std::string name = plan.aggregation()->outputs[0].name;
    counts.push_back(name + " " + reads.run(std::move(plan)));
  }
  return join(counts, ", ");
}

TEST(Query, GivesTheNamedFieldsOnceEachInTheOrderAsked) {
  EXPECT_EQ(sales().rows("sale", "{id: 1, fields: ['city', 'id', 'city']}"), "Oslo,1");
}

TEST(Query, SortsNullsLastInBothDirectionsAndBreaksTiesByKey) {
  EXPECT_EQ(sales().rows("sale", "{fields: ['id'], sort: ['total']}"), "1; 2; 4; 3");
  EXPECT_EQ(sales().rows("sale", "{fields: ['id'], sort: ['-total']}"), "2; 4; 1; 3");
}

TEST(Query, SortsByANumberInJsonThoughItIsSpelledAsText) {
  EXPECT_EQ(sales().rows("sale", "{fields: ['id'], sort: ['doc.n']}"), "2; 1; 3; 4");
}

TEST(Query, TakesAFieldsWholeNameBeforeASign) {
  SampleReads reads(
      R"(CREATE TABLE t ("-n" INTEGER, n INTEGER); INSERT INTO t VALUES (2, 2), (1, 1))", kAllOpen);
  EXPECT_EQ(reads.rows("t", "{sort: ['-n']}"), "1,1; 2,2");
}

TEST(Query, ReadsOneRowPastItsLimitToShowThatMoreRemain) {
  EXPECT_EQ(sales().rows("sale", "{fields: ['id'], limit: 2}"), "1; 2; 3");
}

TEST(Query, TakesALimitFromOneTo500) {
  EXPECT_EQ(refusal(sales().plan("sale", "{limit: 500}")), "ok");
  EXPECT_EQ(sales().rows("sale", "{limit: 0}"), "INVALID_ARGUMENT: limit must be from 1 to 500.");
  EXPECT_EQ(sales().rows("sale", "{limit: 501}"),
            "OVER_LIMIT: limit is at most 500. Page with cursor, or ask for totals.");
}

TEST(Query, SortsByAtMostEightFields) {
  EXPECT_EQ(sales().rows("sale", "{sort: [" + repeated("'id'", 9) + "]}"),
            "OVER_LIMIT: sort takes at most 8 fields.");
}

TEST(Query, CannotSortByARelationToManyRows) {
  EXPECT_THAT(SampleReads().rows("Customer", "{sort: ['Sale.total']}"),
              StartsWith("INVALID_ARGUMENT: Customer has many Sale"));
}

TEST(Query, AsksOnlyForTheSizeOfABlobThatIsNotNamed) {
  SampleReads reads("CREATE TABLE t (id BLOB PRIMARY KEY, scan BLOB)", kAllOpen);
  const Plan all = must(reads.plan("t"));
  EXPECT_FALSE(all.selection()->columns[0].withholds_bytes);
  EXPECT_TRUE(all.selection()->columns[1].withholds_bytes);
  EXPECT_FALSE(must(reads.plan("t", "{fields: ['scan']}")).selection()->columns[0].withholds_bytes);
}

TEST(Query, CanPageATableWithoutAKeyButNotSuchAView) {
  SampleReads reads("CREATE TABLE t (n INTEGER); CREATE VIEW v AS SELECT n FROM t", kAllOpen);
  EXPECT_TRUE(must(reads.plan("t")).selection()->can_page);
  EXPECT_FALSE(must(reads.plan("v")).selection()->can_page);
}

TEST(Query, DoesNotRevealTheOrderOfAMaskedKey) {
  SampleReads reads(
      "CREATE TABLE t (who TEXT NOT NULL PRIMARY KEY, n INTEGER);"
      "INSERT INTO t VALUES ('c', 3), ('a', 1), ('b', 2)",
      "{entities: {t: {operations: ['read'], fields: {who: 'mask', n: 'show'}}}}");
  EXPECT_EQ(reads.rows("t", "{fields: ['n']}"), "3; 1; 2");
}

TEST(Id, OfSeveralFieldsIsAnObjectWithExactlyThose) {
  SampleReads reads(
      "CREATE TABLE t (a INTEGER, b TEXT, PRIMARY KEY (a, b));"
      "INSERT INTO t VALUES (1, 'x'), (1, 'y')",
      kAllOpen);
  EXPECT_EQ(reads.rows("t", "{id: {a: 1, b: 'y'}}"), "1,y");
  EXPECT_EQ(reads.rows("t", R"({id: '{"a": 1, "b": "y"}'})"), "1,y");
  EXPECT_EQ(reads.rows("t", "{id: {a: 1}}"),
            "INVALID_ARGUMENT: The id of t is an object with a and b.");
}

TEST(Id, IsAbsentIfAClientSpellsNullForANumber) {
  EXPECT_EQ(sales().rows("sale", "{id: 'null', fields: ['id']}"), "1; 2; 3; 4");
}

TEST(Id, ThatIsADayMeansItsMidnight) {
  SampleReads reads(
      "CREATE TABLE t (at DATETIME PRIMARY KEY);"
      "INSERT INTO t VALUES ('2024-03-31 00:00:00'), ('2024-03-31 09:00:00')",
      kAllOpen);
  EXPECT_EQ(reads.rows("t", "{id: '2024-03-31'}"), "2024-03-31 00:00:00");
}

TEST(Include, NestsAndMergesPathsThatShareAStart) {
  SampleReads shop;
  shop.publish("{entities: {Customer: {fields: {'*': null, id: 'show', email: null}}}}");
  EXPECT_EQ(shop.rows("Sale", "{id: 3, fields: ['id'], include: ['Customer', 'Customer.Sale']}"),
            "3,[1,[1,1,10.10; 3,1,0.70]]");
}

TEST(Include, GoesThreeRelationsDeep) {
  SampleReads shop;
  EXPECT_EQ(refusal(shop.plan("Sale", "{include: ['Customer.Sale.Customer']}")), "ok");
  EXPECT_EQ(shop.rows("Sale", "{include: ['Customer.Sale.Customer.Sale']}"),
            "OVER_LIMIT: include goes at most 3 relations deep.");
}

TEST(Include, TakesAtMostTenRelations) {
  EXPECT_EQ(SampleReads().rows("Sale", "{include: [" + repeated("'Customer'", 11) + "]}"),
            "OVER_LIMIT: include takes at most 10 relations.");
}

TEST(Include, NamesEachOfTwoRelationsToOneEntityByItsKey) {
  SampleReads reads("CREATE TABLE Staff (id INTEGER PRIMARY KEY, boss INTEGER REFERENCES Staff)",
                    kAllOpen);
  EXPECT_EQ(reads.view().catalog.find("Staff")->relationNames(),
            (Strings{"Staff_via_boss", "Staff_by_boss"}));
}

TEST(Cursor, ResumesAfterItsRowWhateverTheFieldsAndLimit) {
  EXPECT_EQ(sales().rows("sale", withCursor(sales().plan("sale", "{limit: 2}"), {int64_t{2}},
                                            "fields: ['id']")),
            "3; 4");
}

TEST(Cursor, IsRefusedWithAnotherFilterOrOrder) {
  for (const char* other : {"where: {city: 'Oslo'}", "sort: ['-id']", "group_by: ['id']"}) {
    EXPECT_EQ(
        sales().plan("sale", withCursor(sales().plan("sale"), {int64_t{2}}, other)).error().code,
        Code::BadCursor)
        << other;
  }
}

TEST(Cursor, IsRefusedToAnotherCallerOrTenant) {
  SampleReads reads(kSalesSchema, kAllOpen);
  const std::string arguments = withCursor(reads.plan("sale"), {int64_t{2}}, "limit: 1");
  EXPECT_EQ(refusal(reads.plan("sale", arguments)), "ok");
  EXPECT_EQ(reads.as("u2").plan("sale", arguments).error().code, Code::BadCursor);
  reads.as("u1").caller.tenant.id = "north";
  EXPECT_EQ(reads.plan("sale", arguments).error().code, Code::BadCursor);
}

TEST(Cursor, CarriesEveryKindOfValue) {
  const std::vector<Value> place{Null{}, INT64_MIN, 0.1, std::string("a\0b", 3), Blob{"\xff"}};
  const CursorCodec& codec = sales().cursors;
  EXPECT_TRUE(must(codec.decode(codec.encode(place, "here").value(), "here")) == place);
}

TEST(Cursor, HidesTheLengthOfAShortKey) {
  const CursorCodec& codec = sales().cursors;
  EXPECT_EQ(codec.encode({std::string("a")}, "")->size(),
            codec.encode({std::string(20, 'a')}, "")->size());
}

TEST(Cursor, CannotBeMadeForVeryLongValues) {
  EXPECT_FALSE(sales().cursors.encode({std::string(5000, 'a')}, "").has_value());
}

TEST(Cursor, IsRefusedIfItWasChangedOrHasAnotherKey) {
  const CursorCodec& codec = sales().cursors;
  std::string cursor = codec.encodeOffset(7, "");
  EXPECT_EQ(must(codec.decodeOffset(cursor, "")), 7);
  EXPECT_FALSE(CursorCodec(std::string(32, 'x')).decodeOffset(cursor, ""));
  cursor[20] = cursor[20] == 'A' ? 'B' : 'A';
  EXPECT_FALSE(codec.decodeOffset(cursor, ""));
}

TEST(Aggregate, CountsEachGroupInOrderWithNullLast) {
  EXPECT_EQ(sales().rows("sale", "{group_by: ['city']}"), "Oslo,2; Rome,1; null,1");
}

TEST(Aggregate, AddsDecimalsExactlyAndGivesAMeanFourMorePlaces) {
  EXPECT_EQ(sales().rows("sale",
                         "{measures: [{op: 'sum', field: 'total'}, {op: 'avg', field: 'total'}]}"),
            "0.50,0.166667");
}

TEST(Aggregate, CountsRowsValuesAndDistinctValues) {
  EXPECT_EQ(sales().rows("sale", R"({measures: [{op: 'count'}, {op: 'count', field: 'total'},
                                                {op: 'count_distinct', field: 'total'}]})"),
            "4,3,2");
}

TEST(Aggregate, BucketsDatesAndNamesAWeekByItsMonday) {
  EXPECT_EQ(sales().rows("sale", "{group_by: ['day:quarter']}"), "2024-Q1,1; 2024-Q2,2; null,1");
  EXPECT_EQ(sales().rows("sale", "{group_by: ['day:week']}"), "2024-03-25,1; 2024-04-01,2; null,1");
}

TEST(Aggregate, SortsByAMeasureUnderItsOwnName) {
  EXPECT_EQ(sales().rows("sale", R"({group_by: ['city'], sort: ['-most'],
                                     measures: [{op: 'max', field: 'total', as: 'most'}]})"),
            "Rome,0.20; null,0.20; Oslo,0.10");
}

TEST(Aggregate, RefusesToSortByAnythingButItsResults) {
  EXPECT_THAT(sales().rows("sale", "{group_by: ['city'], sort: ['total']}"),
              StartsWith("UNKNOWN_FIELD: sort takes the names of groups and measures"));
}

TEST(Aggregate, RefusesTwoResultsOfOneName) {
  EXPECT_EQ(sales().rows("sale", "{group_by: ['city'], measures: [{op: 'count', as: 'city'}]}"),
            R"(INVALID_ARGUMENT: Two results are named "city". Give each measure its own "as".)");
}

TEST(Aggregate, RefusesAMeasureThatMakesNoSense) {
  EXPECT_EQ(sales().rows("sale", "{measures: [{op: 'sum'}]}"),
            "INVALID_ARGUMENT: sum needs a field.");
  EXPECT_EQ(sales().rows("sale", "{measures: [{op: 'sum', field: 'city'}]}"),
            "INVALID_ARGUMENT: sum needs numbers, and city is text. Use count, min or max.");
  EXPECT_EQ(sales().rows("sale", "{measures: [{op: 'median', field: 'total'}]}"),
            "INVALID_ARGUMENT: A measure's op is count, count_distinct, sum, avg, min or max.");
}

TEST(Aggregate, RefusesABucketThatMakesNoSense) {
  EXPECT_EQ(sales().rows("sale", "{group_by: ['day:hour']}"),
            "INVALID_ARGUMENT: A date bucket is year, quarter, month, week or day.");
  EXPECT_EQ(sales().rows("sale", "{group_by: ['total:year']}"),
            "INVALID_ARGUMENT: total is decimal, so it has no year. Group by it whole.");
}

TEST(Aggregate, BucketsTextOnlyWhereTheSourceHasNoTypeForDates) {
  Draft draft = must(sales().compile());
  draft.surface.catalog.dialect.has_flexible_types = false;
  const Planner strict(must(Publication::make(1, 1, draft.settings, draft.surface)), sales().caller,
                       sales().cursors);
  EXPECT_EQ(refusal(sales().plan("sale", "{group_by: ['city:year']}")), "ok");
  EXPECT_EQ(refusal(strict.aggregate({{"sale"}, {"city:year"}})),
            "INVALID_ARGUMENT: city is text, so it has no year. Group by it whole.");
}

TEST(Aggregate, TakesAtMostEightGroups) {
  EXPECT_EQ(sales().rows("sale", "{group_by: [" + repeated("'doc.k#'", 9) + "]}"),
            "OVER_LIMIT: aggregate takes at most 8 groups and 20 measures.");
}

TEST(UnreadableCount, CoversOnlyTheCallersRowsAndTheFieldsThatARequestReliesOn) {
  SampleReads reads(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n REAL, owner TEXT);"
      "INSERT INTO t VALUES (1, 5, 'u1'), (2, '$5', 'u1'), (3, '$6', 'u2')",
      "{entities: {t: {operations: ['read'], rows: {read: {owner: '{{user.id}}'}}}}}");
  EXPECT_EQ(countUnreadable(reads, "{where: {n: {$gt: 1}}}"), "n 1");
  EXPECT_EQ(countUnreadable(reads, "{sort: ['-id'], where: {owner: 'u1'}}"), "");
}

TEST(CaseSearch, FindsOtherSpellingsOnlyAmongReadableRows) {
  SampleReads shop;
  auto search = shop.planner().searchInAnyCase(
      must(shop.plan("Customer", "{where: {name: {$in: ['ADA', 'BO']}}}")));
  ASSERT_TRUE(search.has_value());
  EXPECT_EQ(shop.run(std::move(search->plan)), "Ada,1");
}

TEST(CaseSearch, IsNotMadeForAFilterWithoutLetters) {
  EXPECT_FALSE(
      sales().planner().searchInAnyCase(must(sales().plan("sale", "{where: {city: '12'}}"))));
}

TEST(SearchTerms, KeepPhrasesAndDropOperatorsAndCommonWords) {
  EXPECT_EQ(must(searchTerms("What is “Major Gifts” NEAR -donor*?")),
            R"("major gifts" OR "near" OR "donor")");
}

TEST(SearchTerms, KeepCommonWordsIfThereAreNoOthers) {
  EXPECT_EQ(must(searchTerms("to be")), R"("to" OR "be")");
  EXPECT_EQ(refusal(searchTerms("?!")), "INVALID_ARGUMENT: query needs a word to search for.");
}

}  // namespace
}  // namespace postern
