#include "support/sample_server.h"

namespace postern {
namespace {

class Running : public testing::Test, public SampleServer {
 public:
  std::string ask(std::string_view tool, std::string_view arguments = "{}") {
    return call(admitBearer(ann.token), tool, arguments);
  }
  Strings trail() { return newRecords({"event", "tool", "code", "rows"}); }

  const Person ann = join("ann");
};

TEST_F(Running, AReadGivesTheCallersRowsAndLeavesOneRecord) {
  EXPECT_EQ(ask("query_note", R"({"fields": ["id"]})"), R"({"rows":[{"id":1},{"id":2},{"id":3}]})");
  EXPECT_EQ(trail(), Strings{"request query_note - 3"});
}

TEST_F(Running, AnotherPersonsRowIsAsAbsentAsOneThatDoesNotExist) {
  const std::string absent = "NOT_FOUND: No note has that id. Search with where instead.";
  EXPECT_EQ(ask("query_note", R"({"id": 4})"), absent);
  EXPECT_EQ(ask("query_note", R"({"id": 99})"), absent);
}

TEST_F(Running, AWriteLeavesARecordOfItsIntentAndOneOfItsOutcome) {
  EXPECT_EQ(outcomeOf(ask("create_note", R"({"records": [{"title": "Jam"}]})")), "ok");
  EXPECT_EQ(trail(), (Strings{"intent create_note - -", "request create_note - 1"}));
}

TEST_F(Running, TheNameOfAnUnknownToolStaysOutOfTheTrail) {
  EXPECT_EQ(outcomeOf(ask("my secret")), "UNKNOWN_TOOL");
  EXPECT_EQ(trail(), Strings{"request - UNKNOWN_TOOL 0"});
}

TEST_F(Running, AWriteWithoutTheScopeIsRefusedAsReadOnly) {
  const Person bo = join("bo", "data:read");
  EXPECT_THAT(call(admitBearer(bo.token), "create_note", R"({"records": [{"title": "Jam"}]})"),
              StartsWith("NOT_ALLOWED: This connection is read-only."));
  EXPECT_EQ(trail(), Strings{"request create_note NOT_ALLOWED 0"});
}

TEST_F(Running, ProposalsAreListedAndWithdrawnByTheirOwnHandlers) {
  EXPECT_EQ(ask("list_proposals"), R"({"proposals":[]})");
  EXPECT_EQ(outcomeOf(ask("withdraw_proposal", R"({"proposal_id": "p_0"})")), "NOT_FOUND");
}

TEST_F(Running, AnAgentsCallIsRecordedUnderTheAgentsTool) {
  const Admitted outer = must(admitBearer(ann.token));
  const Admitted inner = must(admission().admitAgentCall(outer, "helper", outer.publication()));
  ToolRunner& tools = engine->tools();
  must(tools.runForAgent(inner, tools.toolsFor(inner.publication(), inner.caller()), "describe",
                         Json()));
  EXPECT_EQ(newRecords({"method", "tool", "user"}), Strings{"helper describe ann"});
}

}  // namespace
}  // namespace postern
