#include "support/sample_reads.h"

namespace postern {
namespace {

// Returns the ids of the items that pass, or the refusal.
std::string itemsWhere(std::string_view where) {
  static SampleReads reads(R"(
    CREATE TABLE box (id INTEGER PRIMARY KEY, city TEXT);
    CREATE TABLE item (id INTEGER PRIMARY KEY, box_id INTEGER REFERENCES box, name TEXT, n INTEGER,
                       price NUMERIC(6,2), sold BOOLEAN, day DATE, doc JSON);
    INSERT INTO box VALUES (1, 'Oslo'), (2, 'Rome');
    INSERT INTO item VALUES
      (1, 1, 'Øl 5%', 1, 1.50, 1, '2024-03-30', '{"tags": ["a", "b"], "to": {"zip": 3}}'),
      (2, 2, 'null', 2, 2.25, 0, '2024-03-31', '{"tags": ["b"], "to": {"zip": "3"},
                                                 "team": [{"id": 1, "lead": true}, {"id": 2}]}'),
      (3, NULL, NULL, NULL, NULL, NULL, NULL, '{"team": [{"id": 2, "lead": true}]}');)",
                           "{default_operations: ['read']}");
  return reads.ids("item", where);
}

TEST(Where, NeedsEveryKeyToHold) {
  EXPECT_EQ(itemsWhere("{}"), "1; 2; 3");
  EXPECT_EQ(itemsWhere("{n: 1, sold: true}"), "1");
  EXPECT_EQ(itemsWhere("{n: 1, sold: false}"), "");
}

TEST(Where, OrdersNumbersWithEachBoundOpenOrClosed) {
  EXPECT_EQ(itemsWhere("{n: {$gt: 1}}"), "2");
  EXPECT_EQ(itemsWhere("{n: {$gte: 1}}"), "1; 2");
  EXPECT_EQ(itemsWhere("{price: {$lt: '2.25'}}"), "1");
  EXPECT_EQ(itemsWhere("{price: {$gt: 1.5, $lte: 2.25}}"), "2");
}

TEST(Where, LetsNullPassANegatedComparison) {
  EXPECT_EQ(itemsWhere("{n: {$ne: 1}}"), "2; 3");
  EXPECT_EQ(itemsWhere("{$nor: [{n: {$gt: 1}}]}"), "1; 3");
}

TEST(Where, TakesNullAsAValueInAList) {
  EXPECT_EQ(itemsWhere("{n: {$in: [2, null]}}"), "2; 3");
  EXPECT_EQ(itemsWhere("{n: {$nin: [2, null]}}"), "1");
}

TEST(Where, MatchesNothingInAnEmptyList) {
  EXPECT_EQ(itemsWhere("{n: {$in: []}}"), "");
  EXPECT_EQ(itemsWhere("{n: {$nin: []}}"), "1; 2; 3");
}

TEST(Where, ReadsTheWordNullAsNullOnlyWhereTheFieldIsNotText) {
  EXPECT_EQ(itemsWhere("{n: 'null'}"), "3");
  EXPECT_EQ(itemsWhere("{name: 'null'}"), "2");
}

TEST(Where, ReadsTextByTheFieldsType) { EXPECT_EQ(itemsWhere("{n: '2', sold: 'false'}"), "2"); }

TEST(Where, TellsWhetherAValueExists) {
  EXPECT_EQ(itemsWhere("{name: {$exists: true}}"), "1; 2");
  EXPECT_EQ(itemsWhere("{name: {$exists: false}}"), "3");
}

TEST(Where, FindsPartOfATextInAnyCaseWithoutWildcards) {
  EXPECT_EQ(itemsWhere("{name: {$contains: 'øL'}}"), "1");
  EXPECT_EQ(itemsWhere("{name: {$contains: '%'}}"), "1");
}

TEST(Where, NestsLogic) {
  EXPECT_EQ(itemsWhere("{$or: [{n: 1}, {$and: [{n: null}, {day: null}]}]}"), "1; 3");
}

TEST(Where, FollowsARelationByNestingOrByADot) {
  EXPECT_EQ(itemsWhere("{box: {city: 'Rome'}}"), "2");
  EXPECT_EQ(itemsWhere("{'box.city': 'Rome'}"), "2");
  EXPECT_EQ(itemsWhere("{box: {$exists: false}}"), "3");
}

TEST(Where, TakesAUserTemplateForPlainText) { EXPECT_EQ(itemsWhere("{name: '{{user.id}}'}"), ""); }

TEST(WhereInJson, MatchesAnyItemOfAList) {
  EXPECT_EQ(itemsWhere("{'doc.tags': 'b'}"), "1; 2");
  EXPECT_EQ(itemsWhere("{'doc.tags': {$ne: 'a'}}"), "2; 3");
}

TEST(WhereInJson, TakesANumberAndItsDigitsAsEqual) {
  EXPECT_EQ(itemsWhere("{'doc.to.zip': 3}"), "1; 2");
}

TEST(WhereInJson, TestsAllItemsAndTheSize) {
  EXPECT_EQ(itemsWhere("{'doc.tags': {$all: ['b', 'a']}}"), "1");
  EXPECT_EQ(itemsWhere("{'doc.tags': {$size: 1}}"), "2");
}

TEST(WhereInJson, NeedsOneItemToPassAllOfElemMatch) {
  EXPECT_EQ(itemsWhere("{'doc.team.id': 2, 'doc.team.lead': true}"), "2; 3");
  EXPECT_EQ(itemsWhere("{'doc.team': {$elemMatch: {id: 2, lead: true}}}"), "3");
}

TEST(WhereInJson, RefusesAnOperandOfTheWrongShape) {
  EXPECT_EQ(itemsWhere("{'doc.tags': {$all: []}}"),
            "INVALID_ARGUMENT: $all takes a list of one or more values.");
  EXPECT_EQ(itemsWhere("{'doc.tags': {$size: 'two'}}"),
            "INVALID_ARGUMENT: $size takes a whole number.");
  EXPECT_EQ(itemsWhere("{'doc.tags': {$contains: 'a'}}"),
            "INVALID_ARGUMENT: $contains searches a whole field, not a part of its JSON.");
}

TEST(WrongWhere, SuggestsTheNearestFieldOrRelation) {
  EXPECT_EQ(itemsWhere("{nme: 1}"),
            R"(UNKNOWN_FIELD: item has no field "nme". Did you mean "name"?)");
  EXPECT_THAT(itemsWhere("{bxo: {city: 'Oslo'}}"),
              StartsWith(R"(UNKNOWN_RELATION: item has no relation "bxo".)"));
}

TEST(WrongWhere, SaysWhatAFieldTakes) {
  EXPECT_EQ(itemsWhere("{n: 'two'}"), "INVALID_ARGUMENT: n takes a whole number.");
  EXPECT_EQ(itemsWhere("{sold: 'yes'}"), "INVALID_ARGUMENT: sold takes true or false.");
  EXPECT_EQ(itemsWhere("{day: 2024}"),
            R"(INVALID_ARGUMENT: day takes a date, such as "2024-03-31".)");
}

TEST(WrongWhere, PointsFromABareListToIn) {
  EXPECT_EQ(itemsWhere("{n: [1]}"),
            R"(INVALID_ARGUMENT: To match a list, write {"n": {"$in": [...]}}.)");
  EXPECT_EQ(itemsWhere("{n: {$in: 1}}"), "INVALID_ARGUMENT: $in takes a list, such as [1, 2].");
}

TEST(WrongWhere, ListsTheOperators) {
  EXPECT_THAT(
      itemsWhere("{name: {$like: 'a'}}"),
      StartsWith(R"(INVALID_ARGUMENT: "$like" is not an operator here. Use one of $eq $ne)"));
}

TEST(WrongWhere, NeverTakesAnEmptyTestForTrue) {
  EXPECT_EQ(itemsWhere("{n: {}}"), "INVALID_ARGUMENT: The test of n is empty.");
  EXPECT_EQ(itemsWhere("{$or: []}"), "INVALID_ARGUMENT: $or takes a list of one or more filters.");
}

TEST(WrongWhere, RefusesContainsOnANumber) {
  EXPECT_EQ(itemsWhere("{n: {$contains: '1'}}"),
            "INVALID_ARGUMENT: $contains needs text, and n is integer. Use a range: $gte and $lt.");
}

TEST(WrongWhere, HasNoneOfTheFormsThatOnlyRulesHave) {
  EXPECT_THAT(itemsWhere("{$via: 'box'}"), StartsWith(R"(INVALID_ARGUMENT: "$via" cannot stand)"));
  EXPECT_THAT(itemsWhere("{$user: {id: 'u1'}}"), StartsWith(R"(INVALID_ARGUMENT: "$user" cannot)"));
  EXPECT_THAT(itemsWhere("true"), StartsWith("INVALID_ARGUMENT: A filter is an object"));
}

TEST(WrongWhere, LetsNoTestStandBesideTheAbsenceOfARelatedRow) {
  EXPECT_THAT(itemsWhere("{box: {$exists: false, city: 'Oslo'}}"),
              StartsWith(R"(INVALID_ARGUMENT: "$exists": false stands alone.)"));
}

TEST(WhereLimits, AllowAHundredConditions) {
  EXPECT_EQ(itemsWhere("{$or: [" + repeated("{n: #}", 100) + "]}"), "1; 2");
  EXPECT_EQ(itemsWhere("{$or: [" + repeated("{n: #}", 101) + "]}"),
            "OVER_LIMIT: A filter holds at most 100 conditions. Use $in for lists.");
}

TEST(WhereLimits, AllowAThousandValues) {
  EXPECT_EQ(itemsWhere("{n: {$in: [" + repeated("#", 1000) + "]}}"), "1; 2");
  EXPECT_EQ(itemsWhere("{n: {$in: [" + repeated("#", 1001) + "]}}"),
            "OVER_LIMIT: A filter holds at most 1000 values. Ask in parts.");
}

TEST(WhereLimits, AllowEightLevels) {
  std::string where = "{n: 1}";
  for (int level = 0; level < 8; ++level) where.insert(0, "{$and: [").append("]}");
  EXPECT_EQ(itemsWhere(where), "1");
  EXPECT_EQ(itemsWhere("{$and: [" + where + "]}"),
            "OVER_LIMIT: A filter nests at most 8 deep. Flatten it.");
}

TEST(WhereLimits, CountFiltersThatTestNothing) {
  EXPECT_THAT(itemsWhere("{$and: [" + repeated("{}", 1000) + "]}"), StartsWith("OVER_LIMIT"));
}

}  // namespace
}  // namespace postern
