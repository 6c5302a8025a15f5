#include "writable_app.h"

namespace postern {
namespace {

constexpr const char* kOatMilk = R"({"name": "Oat milk"})";

std::string newItems(size_t count, int list = 1) {
  return join(Strings(count, fmt::format(R"({{"list_id": {}, "name": "New"}})", list)), ",");
}

using Ceilings = WritableApp;

TEST_F(Ceilings, CountAPersonsClientsTogetherAndOtherPeopleApart) {
  openLists(Writes::Direct, R"({"item": {"daily_ceiling": 3}})");
  EXPECT_EQ(create("item", newItems(2)), "applied");
  client_ = "second";
  EXPECT_THAT(create("item", newItems(2)),
              StartsWith("OVER_LIMIT: Assistants may make 3 new records in item a day for this "
                         "person, with 1 left. It resets at 2026-03-02T00:00:00"));
  user_ = "bo";
  EXPECT_EQ(create("item", newItems(3, 2)), "applied");
}

TEST_F(Ceilings, CountNothingOfTheApplicationsOwnAndRefundNoDelete) {
  openLists(Writes::Direct, R"({"item": {"daily_ceiling": 2}})");
  execute("INSERT INTO item VALUES (5, 1, 'a', 1, 1), (6, 1, 'b', 1, 1), (7, 1, 'c', 1, 1)");
  EXPECT_EQ(create("item", newItems(2)), "applied");
  EXPECT_EQ(write("delete", "item", R"([{"id": 8}, {"id": 9}])"), "applied");
  EXPECT_EQ(codeOf(create("item", newItems(1))), "OVER_LIMIT");
}

TEST_F(Ceilings, StartAgainAtMidnightInTheConfigsTimeZone) {
  openLists(Writes::Direct, R"({"item": {"daily_ceiling": 1}})", "",
            R"("time_zone": "America/New_York",)");
  EXPECT_EQ(create("item", newItems(1)), "applied");
  clock_.advance(17h - 1ms);
  EXPECT_THAT(create("item", newItems(1)), HasSubstr("It resets at 2026-03-02T05:00:00"));
  clock_.advance(1ms);
  EXPECT_EQ(create("item", newItems(1)), "applied");
}

TEST_F(Ceilings, ChargeProposedRecordsWhenTheyAreApproved) {
  openLists(Writes::Proposed, R"({"item": {"daily_ceiling": 3}})");
  EXPECT_EQ(codeOf(create("item", newItems(4))), "OVER_LIMIT");
  const std::string first = idOf(create("item", newItems(2)));
  const std::string second = idOf(create("item", newItems(2)));
  EXPECT_EQ(approve(first), "applied");
  EXPECT_EQ(codeOf(approve(second)), "OVER_LIMIT");
  EXPECT_EQ(statusOf(second), "pending");
}

TEST_F(Ceilings, LimitWaitingProposalsAndThoseOfADay) {
  openLists(Writes::Proposed, "{}", "",
            R"("limits": {"proposals_waiting": 1, "proposals_per_day": 2},)");
  const std::string first = idOf(remove("item", 1));
  EXPECT_THAT(remove("item", 1),
              StartsWith("OVER_LIMIT: The limit is 1 proposal waiting at once."));
  EXPECT_EQ(decide(DeskDecision::Reject, first), "rejected");
  EXPECT_EQ(decide(DeskDecision::Reject, idOf(remove("item", 1))), "rejected");
  EXPECT_THAT(remove("item", 1), StartsWith("OVER_LIMIT: Assistants may make 2 proposals a day"));
}

using IdempotencyKeys = WritableApp;

TEST_F(IdempotencyKeys, MakeARetryWriteNothingAndGetTheFirstAnswer) {
  openLists(Writes::Direct);
  idempotency_key_ = "k";
  const std::string id = idOf(create("item", newItems(1)));
  Json first = answer_;
  first["repeated"] = true;
  EXPECT_EQ(idOf(create("item", newItems(1))), id);
  EXPECT_EQ(toJson(answer_), toJson(first));
  EXPECT_EQ(select("SELECT count(*) FROM item"), "5");
}

TEST_F(IdempotencyKeys, BelongToOneConnectionAndOneRequestAndCoverProposals) {
  openLists(Writes::Proposed);
  idempotency_key_ = "k";
  const char* trip = R"({"title": "Trip"})";
  const std::string id = idOf(create("list", trip));
  EXPECT_EQ(idOf(create("list", trip)), id);
  EXPECT_EQ(codeOf(create("list", R"({"title": "Other"})")), "CONFLICT");
  EXPECT_EQ(approve(id), "applied");
  EXPECT_EQ(create("list", trip), "applied");
  user_ = "bo";
  EXPECT_NE(idOf(create("list", trip)), id);
}

TEST_F(IdempotencyKeys, AreNotUsedUpByARefusedCall) {
  openLists(Writes::Direct);
  idempotency_key_ = "k";
  EXPECT_EQ(codeOf(remove("item", 3)), "NOT_FOUND");
  EXPECT_EQ(remove("item", 1), "applied");
}

class Modes : public WritableApp {
 protected:
  void openIn(ConnectionMode mode) {
    openLists(Writes::Direct);
    must(engine_->changes().withProposalTables(*live_, person("ann"), [&](Editor& editor) {
      return setMode(editor.proposalTables(), {std::string(kDefaultTenant), "ann", "first"}, mode);
    }));
  }
};

TEST_F(Modes, ProposeOnlyTurnsADirectWriteIntoAProposal) {
  openIn(ConnectionMode::ProposeOnly);
  EXPECT_EQ(remove("item", 1), "proposed");
}

TEST_F(Modes, ReadOnlyRefusesWritesOfThatConnectionAlone) {
  openIn(ConnectionMode::ReadOnly);
  EXPECT_EQ(remove("item", 1), "NOT_ALLOWED: The person has set this connection to read-only.");
  client_ = "second";
  EXPECT_EQ(remove("item", 1), "applied");
}

TEST_F(Modes, APauseOutlastsARestoreOfTheApplicationsDatabase) {
  openIn(ConnectionMode::Paused);
  EXPECT_EQ(codeOf(remove("item", 1)), "PAUSED");
  execute("DELETE FROM ai_connection_settings; DELETE FROM ai_activity_log");
  EXPECT_EQ(codeOf(remove("item", 1)), "PAUSED");
}

using Proposals = WritableApp;

TEST_F(Proposals, ChangeNothingUntilApprovedAndThenOnce) {
  openLists(Writes::Proposed);
  const std::string before = allLists();
  const std::string id = idOf(create("item", newItems(1)));
  EXPECT_EQ(textMember(answer_, "review_url"), "https://postern.example/approvals?id=" + id);
  EXPECT_EQ(allLists(), before);
  EXPECT_EQ(approve(id), "applied");
  EXPECT_EQ(approve(id), "CONFLICT: It is applied, so there is nothing to approve.");
  EXPECT_EQ(select("SELECT count(*) FROM item"), "5");
}

TEST_F(Proposals, AreRefusedAtOnceIfImpossibleAndAreThenNotKept) {
  openLists(Writes::Proposed);
  EXPECT_EQ(codeOf(update("item", 1, R"({"amount": 99})")), "CONSTRAINT");
  EXPECT_EQ(codeOf(remove("item", 3)), "NOT_FOUND");
  EXPECT_EQ(toJson(must(ownProposals(engine_->changes(), assistant(), ""))), R"({"proposals":[]})");
}

TEST_F(Proposals, AreListedAndWithdrawnByTheirOwnConnectionAlone) {
  openLists(Writes::Proposed);
  const std::string id = idOf(update("item", 1, kOatMilk));
  for (const auto& other : {std::pair("bo", "first"), std::pair("ann", "second")}) {
    std::tie(user_, client_) = other;
    EXPECT_EQ(toJson(must(ownProposals(engine_->changes(), assistant(), ""))),
              R"({"proposals":[]})");
    EXPECT_EQ(codeOf(statusOf(id)), "NOT_FOUND");
    EXPECT_EQ(codeOf(refusal(withdrawProposal(engine_->changes(), assistant(), id))), "NOT_FOUND");
  }
  client_ = "first";
  EXPECT_EQ(outcomeOf(withdrawProposal(engine_->changes(), assistant(), id)), "withdrawn");
  EXPECT_EQ(approve(id), "CONFLICT: It is withdrawn, so there is nothing to approve.");
}

TEST_F(Proposals, CannotBeWithdrawnOnceApplied) {
  openLists(Writes::Proposed);
  const std::string id = idOf(update("item", 1, kOatMilk));
  EXPECT_EQ(approve(id), "applied");
  EXPECT_EQ(refusal(withdrawProposal(engine_->changes(), assistant(), id)),
            "CONFLICT: It is applied already, so it cannot be withdrawn.");
}

TEST_F(Proposals, ExpireAndThenTakeNoPlaceAmongThoseThatWait) {
  openLists(Writes::Proposed, "{}", "",
            R"("approvals": {"expire_hours": 2}, "limits": {"proposals_waiting": 1},)");
  const std::string id = idOf(update("item", 1, kOatMilk));
  clock_.advance(2h - 1ms);
  EXPECT_EQ(statusOf(id), "pending");
  clock_.advance(1ms);
  EXPECT_EQ(approve(id), "CONFLICT: It is expired, so there is nothing to approve.");
  EXPECT_EQ(statusOf(id), "expired");
  EXPECT_EQ(update("item", 1, kOatMilk), "proposed");
}

TEST_F(Proposals, GoStaleIfARowHasChangedEvenInAHiddenFieldOrThroughACascade) {
  openLists(Writes::Proposed);
  const auto expect_stale = [&](const std::string& outcome, const char* edit) {
    const std::string id = idOf(outcome);
    execute(edit);
    const std::string before = allLists();
    EXPECT_EQ(codeOf(approve(id)), "STALE") << edit;
    EXPECT_EQ(allLists(), before);
    EXPECT_EQ(statusOf(id), "stale");
  };
  expect_stale(update("list", 1, R"({"title": "x"})"),
               "UPDATE list SET secret = 'new' WHERE id = 1");
  expect_stale(remove("list", 1), "INSERT INTO item VALUES (9, 1, 'Late', 1, 1)");
  expect_stale(update("item", 1, kOatMilk), "DELETE FROM item WHERE id = 1");
  expect_stale(remove("list", 3), "UPDATE list SET owner = 'bo' WHERE id = 3");
}

TEST_F(Proposals, MeetTheRightsAndTheSurfaceOfTheMomentOfApproval) {
  openLists(
      Writes::Proposed,
      R"({"item": {"checks": [{"code": "LOCKED", "message": "Unlock it.", "rule": {"list.locked": 0}}]}})");
  const std::string id = idOf(update("item", 1, kOatMilk));
  execute("UPDATE list SET locked = 1");
  const std::string before = allLists();
  EXPECT_EQ(approve(id), "LOCKED: Unlock it.");
  publish(R"({"item": {"operations": ["read"], "checks": null}})");
  EXPECT_EQ(codeOf(approve(id)), "NOT_ALLOWED");
  publish(R"({"item": {"fields": {"*": "show", "name": "hide"}}})");
  EXPECT_EQ(codeOf(approve(id)), "UNKNOWN_FIELD");
  EXPECT_EQ(lowerAscii(toJson(desk())).find("milk"), std::string::npos);
  EXPECT_EQ(allLists(), before);
}

TEST_F(Proposals, AreApprovedOnlyWithTheHashThatWasShown) {
  openLists(Writes::Proposed);
  const std::string id = idOf(update("item", 1, kOatMilk));
  const std::string shown = textMember(desk().at(0), "hash");
  execute("UPDATE ai_proposals SET request = replace(request, 'Oat milk', 'Gin')");
  EXPECT_THAT(decide(DeskDecision::Approve, id, "ann", shown),
              StartsWith("CONFLICT: This is not the proposal that you were shown."));
  EXPECT_EQ(decide(DeskDecision::Approve, id, "ann", textMember(desk().at(0), "hash")), "applied");
  EXPECT_EQ(select("SELECT name FROM item WHERE id = 1"), "Gin");
}

TEST_F(Proposals, AreDecidedByNoOtherPerson) {
  openLists(Writes::Proposed);
  const std::string id = idOf(update("item", 1, kOatMilk));
  EXPECT_EQ(toJson(desk("bo")), "[]");
  for (const DeskDecision decision :
       {DeskDecision::Approve, DeskDecision::Reject, DeskDecision::Undo})
    EXPECT_EQ(codeOf(decide(decision, id, "bo")), "NOT_FOUND");
}

// Lee, who approves, reads only the north's orders. Ann has three proposals for each region.
class Approvers : public WritableApp {
 protected:
  void proposeAll(const std::string& approvals = "") {
    open(
        R"(CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, region TEXT, note TEXT);
        CREATE TABLE line (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders ON DELETE CASCADE);
        INSERT INTO orders VALUES (1, 'north', ''), (2, 'south', ''), (3, 'north', ''), (4, 'south', '');
        INSERT INTO line VALUES (1, 3), (2, 4);)",
        R"({"orders": {"rows": {"read": true}, "roles": {"lead": {"rows": {"read": {"region": "north"}}}}},
             "line": {"rows": {"read": true}, "roles": {"lead": {"rows": {"read": {"orders.region": "north"}}}}}})",
        Writes::Proposed, R"("approvals": {)" + approvals + R"("roles": ["lead"]},)");
    const char* note = R"({"note": "new"})";
    north_ = {idOf(update("orders", 1, note)), idOf(remove("orders", 3)),
              idOf(create("orders", R"({"region": "north"})"))};
    south_ = {idOf(update("orders", 2, note)), idOf(remove("orders", 4)),
              idOf(create("orders", R"({"region": "south"})"))};
  }

  bool leeSees(const Strings& ids, RecordQuery::Stage stage = RecordQuery::Stage::Waiting) {
    Strings listed;
    for (const Json& proposal : desk("lee", stage)) listed.push_back(textMember(proposal, "id"));
    return std::ranges::is_permutation(listed, ids);
  }

  Strings north_;
  Strings south_;
};

TEST_F(Approvers, SeeDecideAndUndoOnlyChangesToRowsThatTheyCanRead) {
  proposeAll();
  EXPECT_TRUE(leeSees(north_));
  for (const std::string& id : north_) EXPECT_EQ(approve(id, "lee"), "applied");
  for (const std::string& id : south_) {
    EXPECT_EQ(codeOf(approve(id, "lee")), "NOT_FOUND");
    EXPECT_EQ(codeOf(decide(DeskDecision::Reject, id, "lee")), "NOT_FOUND");
    EXPECT_EQ(approve(id), "applied");
    EXPECT_EQ(codeOf(undo(id, "lee")), "NOT_FOUND");
  }
  EXPECT_TRUE(leeSees(north_, RecordQuery::Stage::Past));
  for (const std::string& id : north_) EXPECT_EQ(undo(id, "lee"), "undone");
  EXPECT_TRUE(leeSees(north_, RecordQuery::Stage::Past));
}

TEST_F(Approvers, SeeNeitherARowThatHasLeftTheirReachNorWhatOneWasBeforeItCame) {
  proposeAll();
  execute(
      "UPDATE orders SET region = CASE id WHEN 1 THEN 'south' ELSE 'north' END WHERE id IN (1, 2)");
  EXPECT_TRUE(leeSees({north_[1], north_[2]}));
  EXPECT_EQ(codeOf(approve(north_[0], "lee")), "NOT_FOUND");
}

TEST_F(Approvers, SeeEveryChangeWithSeeAllRows) {
  proposeAll(R"("see_all_rows": true, )");
  EXPECT_EQ(desk("lee").size(), 6U);
  for (const std::string& id : south_) EXPECT_EQ(approve(id, "lee"), "applied");
}

}  // namespace
}  // namespace postern
