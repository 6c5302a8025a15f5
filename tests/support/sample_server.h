#pragma once

#include "audit/chain.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/oauth/access_tokens.h"
#include "identity/oauth/grants.h"
#include "server/engine.h"
#include "support/sample_app.h"

namespace postern {

/// Each person reads their own notes, and may add one without approval.
constexpr std::string_view kOwnNotes = R"("entities": {"note": {
  "operations": ["read", "create"], "writes": {"create": "direct"},
  "rows": {"read": {"owner": "{{user.id}}"}}}})";

/// All of a server but its sockets, over a table of notes: ann has three and bo has one.
class SampleServer {
 public:
  static constexpr std::string_view kHost = "127.0.0.1:8000";

  /// One person's ways in.
  struct Person {
    Caller caller;
    std::string cookie;
    std::string token;  ///< Of the client "desk-app", whose host is "claude".
  };

  explicit SampleServer(std::string_view config = kOwnNotes) {
    // Finding primes is slow, so every server has the same key.
    static const std::string key = JsonWebKey::generate();
    execute("INSERT INTO secrets VALUES ('token signing', $1)", {key});
    publish(config);
    authority = must(Authority::open(*store, clock));
    const Admission::Server server{*authority, {"127.0.0.1", 8000}};
    engine = must(Engine::open(app.folder(), *store, clock, &server));
  }

  Admission& admission() { return engine->admission(); }
  SnapshotPtr snapshot() { return must(blockOn(admission().snapshots().current())); }

  template <typename Work>
  auto write(const Work& work) {
    return must(store->write(work));
  }

  void execute(const std::string& sql, Parameters parameters = {}) {
    write([&](Transaction& writing) { return writing.execute(sql, parameters); });
  }

  void publish(std::string_view config) {
    const Draft draft = must(app.compile(config));
    write([&](Transaction& writing) { return publishDraft(writing, draft, clock.now()); });
  }

  /// Adds a user, signs them in to the pages, and connects an assistant with that scope.
  Person join(const std::string& name, const std::string& scope = "data:read data:write") {
    const Time now = clock.now();
    const Time later = now + std::chrono::days(1);
    const std::string key =
        write([&](Transaction& writing) { return addUser(writing, {.name = name}, now); });
    const std::string cookie = must(signInWithKey(authority->context(), key, "peer")).cookie;
    const Site site = snapshot()->siteFor(kHost);
    const Session session = must(admission().findSession(site, cookie)).value();
    const Grant grant{.id = "grant-" + name,
                      .account = session.account,
                      .client = "desk-app",
                      .host = "claude",
                      .redirect_uri = "https://claude.ai/api/mcp/auth_callback",
                      .scope = scope,
                      .audience = site.audience(),
                      .epoch = site.epoch,
                      .created_at = now,
                      .expires_at = later,
                      .ends_at = later};
    write([&](Transaction& writing) { return addGrant(writing, grant, grant.id); });
    const AccessToken token{grant.id, name,           grant.client, grant.id,
                            scope,    grant.audience, site.epoch,   now + kAccessTokenLifetime};
    return {session.caller, cookie, must(signAccessToken(authority->context(), token, site, now))};
  }

  /// `token` must outlive what is returned.
  Result<Admitted> admitBearer(const std::string& token) {
    auto admitted = blockOn(admission().admitBearer(snapshot(), kHost, std::string_view(token)));
    if (!admitted) return fail(admitted.error().error);
    return std::move(*admitted);
  }

  /// Runs a tool, and returns its answer or "CODE: message".
  std::string call(const Result<Admitted>& admitted, std::string_view tool,
                   std::string_view arguments = "{}") {
    if (!admitted) return refusalText(admitted.error());
    const Json parsed = must(parseJson(arguments));
    const Result<std::string> answer = blockOn(engine->tools().run(*admitted, tool, parsed));
    return answer ? *answer : refusalText(answer.error());
  }

  /// Returns the records added to the trail since the last call, each as the values of `names`.
  Strings newRecords(const Strings& names) {
    Strings lines;
    const auto read = [&](Transaction& reading) { return readAudit(reading, place_, 1000); };
    for (const AuditEntry& entry : must(store->read(read))) {
      const Json record = must(parseJson(entry.record));
      if (record["event"] == "publish") continue;
      Strings values;
      for (const std::string& name : names) {
        const Json& value = member(record, name);
        values.push_back(value.is_null()     ? "-"
                         : value.is_string() ? value.get<std::string>()
                                             : toJson(value));
      }
      lines.push_back(postern::join(values, " "));
    }
    return lines;
  }

  SteppedClock clock;
  SampleApp app{R"(
    CREATE TABLE note (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, title TEXT);
    INSERT INTO note VALUES (1, 'ann', 'Tea'), (2, 'ann', 'Rice'), (3, 'ann', 'Oats'),
      (4, 'bo', 'Kite');)"};
  std::unique_ptr<Store> store = must(openSqliteStore(app.folder() / "state.db"));
  std::unique_ptr<Authority> authority;
  std::unique_ptr<Engine> engine;

 private:
  AuditPlace place_;
};

/// Returns "ok" for an answer of SampleServer::call, and the code of a refusal.
inline std::string outcomeOf(const std::string& answer) {
  return answer.starts_with('{') ? "ok" : answer.substr(0, answer.find(':'));
}

/// Returns kOwnNotes with further members of the config.
inline std::string ownNotesWith(std::string_view members) {
  return fmt::format("{}, {}", kOwnNotes, members);
}

}  // namespace postern
