#include "tools/arguments.h"

#include "support/sample_app.h"

namespace postern {
namespace {

const Tool& toolNamed(std::string_view name) {
  static SampleApp app("CREATE TABLE note (id INTEGER PRIMARY KEY, title TEXT, made DATE);");
  static const PublicationPtr publication = app.publish(R"(
    "entities": {"note": {"operations": ["read", "create", "update", "delete"]}},
    "agents": {"helper": {"handler": "https://app.example/helper"}},
    "functions": {"invite": {
      "description": "Invites.", "handler": "https://app.example/invite",
      "input_schema": {"type": "object", "properties": {"to": {"type": "string"}}},
      "annotations": {"read_only_hint": false, "destructive_hint": false, "idempotent_hint": false}
    }})");
  static const Toolbox toolbox(*publication, publication->viewFor(assistantOf(*publication, "ann")),
                               true);
  return *toolbox.find(name);
}

Result<QueryRequest> query(std::string_view json) {
  return readQueryArguments(toolNamed("query_note"), Json::parse(json));
}

Result<AggregateRequest> aggregate(std::string_view json) {
  return readAggregateArguments(toolNamed("aggregate"), Json::parse(json));
}

// Returns the records as a proposal would store them, or the refusal.
std::string recordsOf(std::string_view tool, std::string_view json) {
  const Result<WriteCall> call = readWriteArguments(toolNamed(tool), Json::parse(json));
  return call ? toJson(call->request.encode()["records"]) : refusal(call);
}

TEST(Arguments, NoneMeansTheToolsEntityAndFiftyRows) {
  for (const char* none : {"null", "{}"}) {
    const QueryRequest request = must(query(none));
    EXPECT_EQ(request.entity, "note");
    EXPECT_EQ(request.limit, 50);
    EXPECT_TRUE(request.where.is_null());
  }
}

TEST(Arguments, MustBeAnObject) {
  EXPECT_EQ(refusal(query("[]")), "INVALID_ARGUMENT: The arguments must be a JSON object.");
}

TEST(Arguments, AnUnknownOneIsRefusedWithTheListOfThoseThatExist) {
  EXPECT_EQ(refusal(readDescribeArguments(toolNamed("describe"), {{"table", "note"}})),
            R"(INVALID_ARGUMENT: describe has no argument "table". It takes cursor, entity.)");
}

TEST(Arguments, AToolOfOneEntityTakesNoOther) {
  EXPECT_THAT(refusal(query(R"({"entity": "secret"})")),
              StartsWith(R"(INVALID_ARGUMENT: query_note has no argument "entity".)"));
}

TEST(Arguments, ListsObjectsAndNumbersMayComeAsText) {
  const QueryRequest request =
      must(query(R"({"where": "{\"id\": 2}", "sort": "[\"-id\"]", "limit": " 7 "})"));
  EXPECT_EQ(toJson(request.where), R"({"id":2})");
  EXPECT_EQ(request.sort, Strings{"-id"});
  EXPECT_EQ(request.limit, 7);
}

TEST(Arguments, BlankTextAndNullCountAsAbsent) {
  const QueryRequest request =
      must(query(R"({"where": " ", "sort": null, "limit": "null", "cursor": "null"})"));
  EXPECT_TRUE(request.where.is_null());
  EXPECT_EQ(request.sort, Strings());
  EXPECT_EQ(request.limit, 50);
  EXPECT_EQ(request.cursor, "");
}

TEST(Arguments, BrokenJsonInTextIsRefusedAndNotIgnored) {
  EXPECT_THAT(refusal(query(R"({"where": "{\"id\": "})")),
              StartsWith("INVALID_ARGUMENT: where is not valid JSON."));
}

TEST(Arguments, OneNameStandsForAListOfOne) {
  EXPECT_EQ(must(query(R"({"fields": "title"})")).fields, Strings{"title"});
}

TEST(Arguments, AListOfNamesHoldsOnlyText) {
  EXPECT_EQ(refusal(query(R"({"sort": [{"title": "desc"}]})")),
            R"(INVALID_ARGUMENT: sort is a list of names, such as ["-Name"].)");
}

TEST(Arguments, AListHoldsAtMostTwoThousandItems) {
  const auto with = [](size_t count) {
    return refusal(query(toJson({{"fields", Strings(count, "id")}})));
  };
  EXPECT_EQ(with(2000), "ok");
  EXPECT_EQ(with(2001), "OVER_LIMIT: fields holds at most 2000 items.");
}

TEST(Arguments, ALimitIsAWholeNumber) {
  EXPECT_EQ(must(query(R"({"limit": 5.0})")).limit, 5);
  for (const char* limit : {"-1", "2.5", "true", R"("ten")"}) {
    EXPECT_EQ(refusal(query(fmt::format(R"({{"limit": {}}})", limit))),
              "INVALID_ARGUMENT: limit must be a whole number, not negative.");
  }
}

TEST(Arguments, FromByteNeedsExactlyOneField) {
  EXPECT_EQ(must(query(R"({"from_byte": 9, "fields": ["title"]})")).from_byte, 9U);
  EXPECT_EQ(refusal(query(R"({"from_byte": 0})")), "ok");
  EXPECT_THAT(refusal(query(R"({"from_byte": 9})")),
              StartsWith("INVALID_ARGUMENT: from_byte continues one long value."));
}

TEST(Arguments, AnAggregateNeedsAnEntity) {
  EXPECT_EQ(refusal(aggregate("{}")), "INVALID_ARGUMENT: entity is required. describe lists them.");
}

TEST(Arguments, ADateBucketMayBeAnObject) {
  const AggregateRequest request =
      must(aggregate(R"({"entity": "note", "group_by": [{"field": "made", "bucket": "year"}]})"));
  EXPECT_EQ(request.group_by, Strings{"made:year"});
}

TEST(Arguments, AMeasureHasOnlyOpFieldAndAs) {
  EXPECT_EQ(refusal(aggregate(R"({"entity": "note", "measures": [{"op": "sum", "of": "id"}]})")),
            R"(INVALID_ARGUMENT: A measure has no argument "of". It takes op, field, as.)");
}

TEST(Arguments, IdsShareOneSet) {
  EXPECT_EQ(recordsOf("update_note", R"({"ids": [1, 2], "set": {"title": "x"}})"),
            R"([{"id":1,"set":{"title":"x"}},{"id":2,"set":{"title":"x"}}])");
}

TEST(Arguments, RowsAreNamedInOneWayAlone) {
  for (const char* mixed : {R"({"id": 1, "ids": [2], "set": {"title": "x"}})",
                            R"({"records": [{"id": 1, "set": {}}], "set": {"title": "x"}})"}) {
    EXPECT_EQ(recordsOf("update_note", mixed),
              "INVALID_ARGUMENT: Give the rows in one way alone: id, ids or records.");
  }
}

TEST(Arguments, TheWordNullIsAnIdOnlyWhenItStandsAlone) {
  EXPECT_EQ(recordsOf("delete_note", R"({"id": "null", "ids": [2]})"), R"([{"id":2}])");
  EXPECT_EQ(recordsOf("delete_note", R"({"id": "null"})"), R"([{"id":"null"}])");
}

TEST(Arguments, AReasonHoldsNoNul) {
  EXPECT_EQ(recordsOf("delete_note", R"({"id": 1, "reason": "a\u0000b"})"),
            "INVALID_ARGUMENT: reason must not hold a NUL.");
}

TEST(Arguments, AFunctionIsNotSentPosternsOwn) {
  const WriteCall call = must(readFunctionArguments(
      toolNamed("invite"), {{"to", "bo"}, {"reason", "Asked."}, {"idempotency_key", "k"}}));
  EXPECT_EQ(toJson(call.request.items.at(0).values), R"({"to":"bo"})");
  EXPECT_EQ(call.reason, "Asked.");
  EXPECT_EQ(call.idempotency_key, "k");
}

TEST(Arguments, AMessageIsTextOfUpTo32000Bytes) {
  const auto send = [](const Json& message) {
    return refusal(readMessageArguments(toolNamed("message_helper"), {{"message", message}}));
  };
  EXPECT_EQ(send(std::string(32'000, 'a')), "ok");
  EXPECT_EQ(send(std::string(32'001, 'a')), "OVER_LIMIT: message has at most 32000 bytes.");
  EXPECT_EQ(send(" "), "INVALID_ARGUMENT: message is required.");
  EXPECT_EQ(send(7), "INVALID_ARGUMENT: message must be text.");
}

}  // namespace
}  // namespace postern
