#include <list>

#include "identity/accounts/admins.h"
#include "operations/accounts/user_lookup.h"
#include "support/sample_server.h"

namespace postern {
namespace {

// A server with one person, who can come in by every channel.
class Channels : public SampleServer {
 public:
  using SampleServer::SampleServer;

  Result<Admitted> admit(Channel channel) {
    if (channel == Channel::Mcp) return admitBearer(ann.token);
    if (channel == Channel::Command) {
      ASSIGN_OR_RETURN(Caller person, store->read([](Transaction& reading) {
        return callerNamed(reading, "ann", "");
      }));
      return admission().admitCommand(std::move(person), "http://here");
    }
    const SnapshotPtr now = snapshot();
    ASSIGN_OR_RETURN(auto found, admission().findSession(now->siteFor(kHost), ann.cookie));
    if (!found) return fail(Code::AuthMissing, "Signed out.");
    return admission().admitSession(now, kHost, sessions_.emplace_back(std::move(*found)));
  }

  std::string query(Channel channel) { return outcomeOf(call(admit(channel), "query_note")); }

  // Does what an agent that `outer` started does when its model asks for a tool.
  std::string queryByAgent(const Admitted& outer) {
    const auto inner = admission().admitAgentCall(outer, "message_helper", outer.publication());
    if (!inner) return std::string(inner.error().label());
    ToolRunner& tools = engine->tools();
    const auto answer = tools.runForAgent(
        *inner, tools.toolsFor(outer.publication(), outer.caller()), "query_note", Json());
    return answer ? "ok" : std::string(answer.error().label());
  }

  void turnOff(const std::string& kind, const std::string& target) {
    execute("INSERT INTO switches VALUES ($1, $2, $2, '', '', 0, '', '', 0)", {kind, target});
  }

  const Person ann = join("ann");

 private:
  std::list<Session> sessions_;
};

constexpr std::array kOuterChannels{Channel::Mcp, Channel::Page, Channel::Command};

// Each outcome lists MCP, the page and the command, in that order.
struct Event {
  std::string name;
  void (*happen)(Channels&);
  std::string next_call;
  std::string running_agent;
};

void PrintTo(const Event& event, std::ostream* out) { *out << event.name; }  // NOLINT

const std::vector<Event>& events() {
  static const std::vector<Event> all{
      {"NothingChanges", [](Channels&) {}, "ok ok ok", "ok ok ok"},
      {"EverythingIsTurnedOff", [](Channels& s) { s.turnOff("everything", ""); },
       "DISABLED DISABLED DISABLED", "DISABLED DISABLED DISABLED"},
      {"TheUserIsTurnedOff", [](Channels& s) { s.turnOff("user", accountOfCaller(s.ann.caller)); },
       "DISABLED DISABLED DISABLED", "DISABLED DISABLED DISABLED"},
      {"AnotherUserIsTurnedOff",
       [](Channels& s) { s.turnOff("user", accountOfCaller(s.join("bo").caller)); }, "ok ok ok",
       "ok ok ok"},
      {"TheToolIsTurnedOff", [](Channels& s) { s.turnOff("tool", "query_note"); },
       "DISABLED DISABLED DISABLED", "DISABLED DISABLED DISABLED"},
      {"TheAgentIsTurnedOff", [](Channels& s) { s.turnOff("tool", "message_helper"); }, "ok ok ok",
       "DISABLED DISABLED DISABLED"},
      {"TheClientIsTurnedOff", [](Channels& s) { s.turnOff("client", "desk-app"); },
       "DISABLED ok ok", "DISABLED ok ok"},
      {"TheClientsHostIsTurnedOff", [](Channels& s) { s.turnOff("client", "claude"); },
       "DISABLED ok ok", "DISABLED ok ok"},
      {"TheTenantIsTurnedOff",
       [](Channels& s) {
         s.write([](Transaction& writing) { return setTenantEnabled(writing, "default", false); });
       },
       "AUTH_INVALID AUTH_MISSING NOT_ALLOWED", "AUTH_INVALID AUTH_INVALID AUTH_INVALID"},
      {"TheUserIsRemoved",
       [](Channels& s) {
         s.write([&](Transaction& writing) { return removeUser(writing, *s.ann.caller.user); });
       },
       "AUTH_INVALID AUTH_MISSING NOT_FOUND", "AUTH_INVALID AUTH_INVALID AUTH_INVALID"},
      {"TheAccessKeyIsReplaced",
       [](Channels& s) {
         s.write([&](Transaction& writing) { return rotateUserKey(writing, *s.ann.caller.user); });
       },
       "AUTH_INVALID AUTH_MISSING ok", "AUTH_INVALID AUTH_INVALID AUTH_INVALID"},
      {"TheRoleChanges",
       [](Channels& s) {
         s.write(
             [&](Transaction& writing) { return setUserRole(writing, *s.ann.caller.user, "new"); });
       },
       "AUTH_INVALID ok ok", "AUTH_INVALID CONFLICT CONFLICT"},
      {"ThePersonSignsOut",
       [](Channels& s) {
         s.write([&](Transaction& writing) { return endSession(writing, s.ann.cookie); });
       },
       "ok AUTH_MISSING ok", "ok AUTH_INVALID ok"},
      {"TheTokenExpires", [](Channels& s) { s.clock.advance(30min); }, "AUTH_INVALID ok ok",
       "AUTH_INVALID ok ok"},
      {"TheSessionExpires", [](Channels& s) { s.clock.advance(12h); },
       "AUTH_INVALID AUTH_MISSING ok", "AUTH_INVALID AUTH_INVALID ok"},
      {"TheSurfaceIsNarrowed",
       [](Channels& s) {
         s.publish(
             R"("entities": {"note": {"operations": ["read"], "rows": {"read": {"id": 1}}}})");
       },
       "AUTH_INVALID ok ok", "AUTH_INVALID CONFLICT CONFLICT"},
      {"OnlyASettingIsPublished",
       [](Channels& s) { s.publish(ownNotesWith(R"("limits": {"calls_per_minute": 99})")); },
       "ok ok ok", "ok ok ok"},
      {"AnAlertPausesTheUser",
       [](Channels& s) { s.execute("INSERT INTO pauses VALUES ($1, 0)", {s.ann.caller.subject}); },
       "PAUSED PAUSED PAUSED", "PAUSED PAUSED PAUSED"},
      {"ThePersonPausesTheConnection",
       [](Channels& s) {
         s.execute(
             "INSERT INTO connection_settings VALUES ('default', 'ann', 'desk-app', 'paused', 0, "
             "0, 'stamp')");
       },
       "PAUSED ok ok", "PAUSED ok ok"},
  };
  return all;
}

class OnEveryChannel : public testing::TestWithParam<Event> {};

TEST_P(OnEveryChannel, TheNextCallAndARunningAgentMeetIt) {
  Channels server;
  std::vector<Admitted> running;
  for (const Channel channel : kOuterChannels) {
    running.push_back(must(server.admit(channel)));
    ASSERT_EQ(server.queryByAgent(running.back()), "ok");
  }
  GetParam().happen(server);
  Strings agents;
  Strings calls;
  for (const Admitted& outer : running) agents.push_back(server.queryByAgent(outer));
  for (const Channel channel : kOuterChannels) calls.push_back(server.query(channel));
  EXPECT_EQ(join(agents, " "), GetParam().running_agent);
  EXPECT_EQ(join(calls, " "), GetParam().next_call);
}

INSTANTIATE_TEST_SUITE_P(When, OnEveryChannel, testing::ValuesIn(events()),
                         testing::PrintToStringParamName());

TEST(Admission, CountsMcpThePageAndAgentsAgainstOneRateLimit) {
  Channels server(ownNotesWith(R"("limits": {"calls_per_minute": 3})"));
  const Admitted outer = must(server.admit(Channel::Mcp));
  EXPECT_EQ(server.query(Channel::Page), "ok");
  EXPECT_EQ(server.queryByAgent(outer), "ok");
  EXPECT_EQ(server.queryByAgent(outer), "RATE_LIMITED");
  EXPECT_EQ(server.query(Channel::Page), "RATE_LIMITED");
  EXPECT_EQ(server.query(Channel::Mcp), "RATE_LIMITED");
}

TEST(Admission, DoesNotCountTheCommandOrItsAgent) {
  Channels server(ownNotesWith(R"("limits": {"calls_per_minute": 1})"));
  const Admitted command = must(server.admit(Channel::Command));
  EXPECT_EQ(server.queryByAgent(command), "ok");
  EXPECT_EQ(server.queryByAgent(command), "ok");
  EXPECT_EQ(server.query(Channel::Mcp), "ok");
}

TEST(Admission, GivesTheDeskAnAllowanceOfItsOwn) {
  Channels server(ownNotesWith(R"("limits": {"calls_per_minute": 1})"));
  EXPECT_EQ(server.query(Channel::Mcp), "ok");
  EXPECT_EQ(refusal(server.admission().countDeskRequest(server.ann.caller)), "ok");
  EXPECT_THAT(refusal(server.admission().countDeskRequest(server.ann.caller)),
              StartsWith("RATE_LIMITED: The limit is 1 call a minute."));
}

TEST(Admission, SpendsNoCallsOnARequestThatASwitchRefuses) {
  Channels server(ownNotesWith(R"("limits": {"calls_per_minute": 1})"));
  server.turnOff("everything", "");
  EXPECT_EQ(server.query(Channel::Mcp), "DISABLED");
  server.execute("DELETE FROM switches");
  EXPECT_EQ(server.query(Channel::Mcp), "ok");
}

TEST(Admission, RecordsEachRefusedRequest) {
  Channels server(ownNotesWith(R"("limits": {"calls_per_minute": 1})"));
  const std::string unknown = "not-a-token";
  EXPECT_FALSE(server.admitBearer(unknown));
  EXPECT_TRUE(server.admit(Channel::Mcp));
  EXPECT_FALSE(server.admit(Channel::Mcp));
  server.turnOff("client", "desk-app");
  EXPECT_FALSE(server.admit(Channel::Mcp));
  EXPECT_EQ(
      server.newRecords({"auth", "user", "code"}),
      (Strings{"AUTH_INVALID - AUTH_INVALID", "oauth ann RATE_LIMITED", "oauth ann DISABLED"}));
}

TEST(Admission, RefusesTheApplicationsOwnTokenEvenOnceItIsCached) {
  Channels server(ownNotesWith(R"("approvals": {"first_party_clients": ["desk-app"]})"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(refusal(server.admit(Channel::Mcp)),
                StartsWith("AUTH_INVALID: The token is that of the application itself."));
  }
}

TEST(Admission, TakesNoSessionCookieAsABearerToken) {
  Channels server;
  EXPECT_EQ(outcomeOf(refusal(server.admitBearer(server.ann.cookie))), "AUTH_INVALID");
}

TEST(Admission, LetsNoAgentStartAnother) {
  Channels server;
  const Admitted outer = must(server.admit(Channel::Mcp));
  const Admitted inner = must(server.admission().admitAgentCall(outer, "a", outer.publication()));
  EXPECT_EQ(server.queryByAgent(inner), "NOT_ALLOWED");
}

TEST(Admission, LeavesNoSessionBehindACommand) {
  Channels server;
  const auto sessions = [&] {
    return server.write([](Transaction& t) { return t.query("SELECT 1 FROM sessions", {}); })
        .size();
  };
  {
    const Admitted command = must(server.admit(Channel::Command));
    EXPECT_EQ(sessions(), 1U);
    EXPECT_EQ(server.queryByAgent(command), "ok");
    EXPECT_EQ(sessions(), 2U);
  }
  EXPECT_EQ(sessions(), 1U);
}

TEST(Admission, StillLetsAPersonActWhileEverythingIsOff) {
  Channels server;
  server.turnOff("everything", "");
  server.snapshot();
  EXPECT_EQ(refusal(server.admission().checkPerson(server.ann.caller)), "ok");
  EXPECT_EQ(outcomeOf(refusal(server.admission().checkAssistant(server.ann.caller))), "DISABLED");
}

TEST(Admission, RefusesAProposalWhoseClientsHostIsOff) {
  Channels server;
  Caller proposer = server.ann.caller;
  proposer.client = "desk-app";
  EXPECT_EQ(refusal(server.admission().checkProposer(proposer, "create_note")), "ok");
  server.turnOff("client", "claude");
  EXPECT_THAT(refusal(server.admission().checkProposer(proposer, "create_note")),
              StartsWith("DISABLED: This client is turned off"));
}

TEST(Admission, ChargesEveryChannelToOneRowQuota) {
  Channels server(ownNotesWith(R"("limits": {"rows_per_day": 7})"));
  EXPECT_EQ(server.query(Channel::Mcp), "ok");
  EXPECT_EQ(server.query(Channel::Page), "ok");
  EXPECT_THAT(server.call(server.admit(Channel::Command), "query_note"),
              StartsWith("OVER_LIMIT: The limit is 7 rows a day, with 1 left."));
}

// It is 12:00 on 1 March in UTC, and so 01:00 on 2 March in Auckland.
TEST(Admission, ChargesReadsAndWritesToTheSameLocalDay) {
  Channels server(
      ownNotesWith(R"("time_zone": "Pacific/Auckland", "limits": {"rows_per_day": 3})"));
  EXPECT_EQ(server.query(Channel::Mcp), "ok");
  const Json answer = Json::parse(
      server.call(server.admit(Channel::Mcp), "create_note", R"({"records": [{"title": "Jam"}]})"));
  EXPECT_EQ(answer["status"], "applied");
  EXPECT_EQ(answer["rows"], Json::array());
  EXPECT_EQ(answer["truncated"], true);
}

TEST(Admission, PausesTheNextCallOfTheRequestThatRaisedAnAlert) {
  Channels server(ownNotesWith(R"("alerts": {"rows_when_new": 5, "pause": true})"));
  const Result<Admitted> batch = server.admit(Channel::Mcp);
  EXPECT_EQ(outcomeOf(server.call(batch, "query_note")), "ok");
  EXPECT_EQ(outcomeOf(server.call(batch, "query_note")), "ok");
  EXPECT_EQ(outcomeOf(server.call(batch, "query_note")), "PAUSED");
}

}  // namespace
}  // namespace postern
