#include "writable_app.h"

namespace postern {
namespace {

class Planning : public testing::Test {
 protected:
  void publish(const std::string& note, const std::string& more = "") {
    live_ = app_.publish(R"("entities": {"note": {"operations": ["read", "create", "update"], )" +
                         note + "}" + more + "}");
    caller_ = assistantOf(*live_, "ann");
  }

  Result<WritePlan> plan(const char* operation, const char* record) {
    ASSIGN_OR_RETURN(const WriteRequest request,
                     WriteRequest::decode({{"entity", "note"},
                                           {"operation", operation},
                                           {"records", Json::array({Json::parse(record)})}}));
    return WritePlanner(*live_, caller_).plan(request);
  }

  // Returns the values of a new row, in their stored form, or the refusal.
  std::string newRow(const char* record) {
    const auto planned = plan("create", record);
    return planned ? encodeCells(planned->steps().at(0).values) : refusal(planned);
  }

  static constexpr const char* kOwn = R"("rows": {"read": {"owner": "{{user.id}}"}})";
  static constexpr const char* kOpen = R"("rows": {"read": true})";

  SampleApp app_{R"(CREATE TABLE note (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, body TEXT,
      stars INTEGER, cost NUMERIC(8,2), day DATE))"};
  PublicationPtr live_;
  Caller caller_;
};

TEST_F(Planning, GivesANewRowTheOwnerThatItsRuleDictates) {
  publish(kOwn);
  EXPECT_EQ(newRow(R"({"body": "hi"})"), R"({"body":"hi","owner":"ann"})");
}

TEST_F(Planning, RefusesAnotherOwnerBeforeTheDatabaseIsAsked) {
  publish(kOwn);
  EXPECT_EQ(newRow(R"({"owner": "bo"})"),
            "NOT_ALLOWED: This person may not create that note row, or not with those values.");
}

TEST_F(Planning, RefusesAnOperationThatIsNotPublished) {
  publish(kOwn);
  EXPECT_EQ(refusal(plan("delete", R"({"id": 1})")),
            "NOT_ALLOWED: There is no delete for note. It has to be done in the application.");
}

TEST_F(Planning, GivesNoPermitToACallerWhoIsNoPerson) {
  publish(kOpen);
  EXPECT_TRUE(WritePlanner(*live_, caller_).permit("note", WriteOperation::Create));
  caller_.user.reset();
  EXPECT_FALSE(WritePlanner(*live_, caller_).permit("note", WriteOperation::Create));
}

TEST_F(Planning, ProposesUnlessTheOperationIsDirect) {
  publish(R"("writes": {"create": "direct"})");
  EXPECT_TRUE(must(plan("create", "{}")).permit().isDirect());
  EXPECT_FALSE(must(plan("update", R"({"id": 1, "set": {"body": ""}})")).permit().isDirect());
}

TEST_F(Planning, RefusesADecimalThatWouldBeRounded) {
  publish(kOpen);
  EXPECT_EQ(newRow(R"({"cost": "0.105"})"),
            "INVALID_ARGUMENT: cost has 2 decimal places. Round the value.");
  EXPECT_EQ(newRow(R"({"cost": "12345678901234567.89"})"),
            "INVALID_ARGUMENT: cost cannot hold so many digits exactly.");
}

TEST_F(Planning, RefusesAFractionForAnInteger) {
  publish(kOpen);
  EXPECT_EQ(codeOf(newRow(R"({"stars": 1.5})")), "INVALID_ARGUMENT");
}

TEST_F(Planning, RefusesATimeOrAnImpossibleDayForADate) {
  publish(kOpen);
  EXPECT_EQ(codeOf(newRow(R"({"day": "2024-02-29T10:00:00"})")), "INVALID_ARGUMENT");
  EXPECT_EQ(codeOf(newRow(R"({"day": "2023-02-29"})")), "INVALID_ARGUMENT");
  EXPECT_EQ(newRow(R"({"day": "2024-02-29"})"), R"({"day":"2024-02-29"})");
}

TEST_F(Planning, RefusesTextWithANul) {
  publish(kOpen);
  EXPECT_EQ(newRow(R"({"body": "a\u0000b"})"),
            "INVALID_ARGUMENT: body takes plain text, without bytes or a NUL.");
}

TEST_F(Planning, RefusesAKeyAfterWhichTheTableCouldTakeNoMoreRows) {
  publish(kOpen);
  EXPECT_EQ(newRow(R"({"id": "9223372036854775807"})"),
            "INVALID_ARGUMENT: That id would use up the table's keys. Leave it out.");
}

TEST_F(Planning, RefusesToChangeAKey) {
  publish(kOpen);
  EXPECT_EQ(codeOf(refusal(plan("update", R"({"id": 1, "set": {"id": 50}})"))), "NOT_ALLOWED");
}

TEST_F(Planning, RefusesAFieldThatMayNotBeSet) {
  publish(R"("fields": {"*": "show", "stars": {"update": false}})");
  EXPECT_EQ(refusal(plan("update", R"({"id": 1, "set": {"stars": 5}})")),
            "NOT_ALLOWED: note.stars cannot be set. Leave it out.");
}

TEST(WriteRequests, AreDecodedToWhatWasEncoded) {
  const Json stored = Json::parse(
      R"({"entity": "note", "operation": "update", "records": [{"id": 7, "set": {"body": null}}]})");
  const WriteRequest request = must(WriteRequest::decode(stored));
  EXPECT_EQ(request.operation, WriteOperation::Update);
  EXPECT_EQ(toJson(request.encode()), toJson(stored));
}

TEST(WriteRequests, AreRefusedIfMalformed) {
  for (const char* text :
       {"[7]", R"({"operation": "drop", "records": [{}]})",
        R"({"operation": "create", "records": []})", R"({"operation": "create", "records": [7]})",
        R"({"operation": "update", "records": [{"id": 1, "set": {}}]})",
        R"({"operation": "delete", "records": [{"id": 1, "where": {}}]})",
        R"({"operation": "call", "records": [{}, {}]})"})
    EXPECT_EQ(codeOf(refusal(WriteRequest::decode(Json::parse(text)))), "INVALID_ARGUMENT") << text;
}

TEST(StoredEffects, KeepEveryValueExact) {
  const Cells row{{"null", Value()},
                  {"whole", INT64_MIN},
                  {"real", 0.1 + 0.2},
                  {"text", std::string("7")},
                  {"not utf-8", std::string("\xC3(")},
                  {"bytes", Blob{std::string("\0\xFF", 2)}}};
  const std::vector<Effect> decoded = decodeEffects(encodeEffects({{"note", RowImage{row}}}));
  EXPECT_TRUE(decoded.at(0).before.value().cells == row);
  EXPECT_EQ(decoded.at(0).operation(), WriteOperation::Delete);
}

using Permits = WritableApp;

TEST_F(Permits, LetAnEditorDoOnlyTheirOwnOperation) {
  openLists(Writes::Direct);
  const Caller ann = person("ann");
  const WritePlanner planner(*live_, ann);
  const Permit creating = planner.permit("pin", WriteOperation::Create).value();
  const RowImage pin{{{"id", int64_t{1}}}};
  must(engine_->changes().source.edit(*live_, ann, [&](Editor& editor) {
    EXPECT_EQ(refusal(editor.remove(creating, pin)),
              "NOT_ALLOWED: The right to create pin does not cover this write.");
    EXPECT_FALSE(editor.update(creating, pin, {{"owner", std::string("bo")}}));
    EXPECT_FALSE(editor.restore(planner.permit("pin", WriteOperation::Delete).value(), pin));
    EXPECT_FALSE(editor.insert(planner.undoPermit(creating), {{"owner", std::string("ann")}}));
    EXPECT_TRUE(editor.remove(planner.undoPermit(creating), pin));
    return Status();
  }));
  EXPECT_EQ(select("SELECT * FROM pin"), "");
}

}  // namespace
}  // namespace postern
