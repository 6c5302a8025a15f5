#pragma once

#include <latch>
#include <thread>

#include "audit/chain.h"
#include "http/url.h"
#include "identity/accounts/accounts.h"
#include "identity/oauth/authority.h"
#include "identity/oauth/consent.h"
#include "identity/oauth/grants.h"
#include "support/state.h"

namespace postern {

inline const std::string kCallback = "https://app.example/callback";
inline const std::string kVerifier(43, 'v');

struct Reply {
  int status = 0;
  Json body;
  Fields headers;

  std::string operator[](std::string_view name) const { return textMember(body, name); }

  /// "200", or the status and the OAuth error.
  std::string outcome() const {
    return std::string(trim(fmt::format("{} {}", status, textMember(body, "error"))));
  }
};

inline Fields sentHeaders(const Response& response) {
  std::string lines;
  response.appendHeaderLines(lines);
  Fields headers;
  for (const std::string& line : split(lines, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos)
      headers.emplace_back(line.substr(0, colon), trim(std::string_view(line).substr(colon + 1)));
  }
  return headers;
}

/// `fields` with `changes` put in place of those of the same name. An empty value removes one.
inline Fields changed(Fields fields, const Fields& changes) {
  for (const auto& change : changes) {
    std::erase_if(fields, [&](const auto& field) { return field.first == change.first; });
  }
  for (const auto& change : changes) {
    if (!change.second.empty()) fields.push_back(change);
  }
  return fields;
}

inline std::string queryValue(const std::string& url, std::string_view name) {
  return fieldValue(parseForm(url.substr(url.find('?') + 1)).value_or(Fields()), name);
}

/// Runs `work` on eight threads that start together, and gives their results in order.
inline Strings race(const std::function<std::string()>& work) {
  Strings results(8);
  std::latch start(std::ssize(results));
  std::vector<std::thread> threads;
  for (std::string& result : results) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      result = work();
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::sort(results.begin(), results.end());
  return results;
}

/// Made once, since finding primes is slow. Number 0 is the server's.
inline const std::string& testKey(size_t number) {
  static const Strings keys{JsonWebKey::generate(), JsonWebKey::generate(), JsonWebKey::generate()};
  return keys.at(number);
}

/// A server with the user "ada" and one public client.
class OAuth : public testing::Test {
 public:
  OAuth() {
    write([](Transaction& writing) {
      return writing.execute("INSERT INTO secrets VALUES ('token signing', $1)", {testKey(0)});
    });
    authority = must(Authority::open(*store, clock));
    ada_key = addPerson({.name = "ada"});
    client_id = enrol({})["client_id"];
  }

  template <typename Work>
  auto write(const Work& work) -> typename std::invoke_result_t<Work, Transaction&>::value_type {
    return must(store->write(work));
  }

  std::string addPerson(const User& user) {
    return write([&](Transaction& writing) { return addUser(writing, user, clock.now()); });
  }
  void addSharedTenant(const std::string& id) {
    write([&](Transaction& writing) { return addTenant(writing, id, "", clock.now()); });
  }
  void enableTenant(const std::string& id, bool enabled) {
    write([&](Transaction& writing) { return setTenantEnabled(writing, id, enabled); });
  }
  ClientSecret addOwnClient(const std::string& tenant = "default") {
    return write([&](Transaction& writing) {
      return addClient(writing, tenant, "Reports", {kCallback}, clock.now());
    });
  }
  User ada() {
    return write([](Transaction& reading) { return findUser(reading, "ada", "default"); });
  }

  Reply send(const Request& request) {
    const auto response = authority->handle(request, site);
    if (!response) return {};
    return {response->status, parseJson(response->body).value_or(Json()), sentHeaders(*response)};
  }
  Reply post(const std::string& path, const Fields& form, const Fields& headers = {}) {
    return send({.method = "POST", .path = path, .headers = headers, .body = encodeForm(form)});
  }

  /// Registers a public client, with `patch` merged into its metadata.
  Reply enrol(const Json& patch) {
    Json metadata{{"client_name", "Test app"},
                  {"redirect_uris", Strings{kCallback}},
                  {"token_endpoint_auth_method", "none"}};
    if (patch.is_object()) metadata.merge_patch(patch);
    return send({.method = "POST", .path = "/oauth/register", .body = toJson(metadata)});
  }

  std::optional<Session> sessionOf(const std::string& cookie) {
    return write([&](Transaction& reading) { return findSession(reading, cookie, clock.now()); });
  }
  Session signIn(const std::string& key) {
    const auto session = sessionOf(must(signInWithKey(authority->context(), key, "peer")).cookie);
    if (!session) throw std::runtime_error("the key was refused");
    return *session;
  }

  Result<AuthorizationStart> authorize(const Fields& changes = {}) {
    const Fields usual{{"response_type", "code"},
                       {"client_id", client_id},
                       {"redirect_uri", kCallback},
                       {"state", "a b&c"},
                       {"code_challenge", base64Url(sha256(kVerifier))},
                       {"code_challenge_method", "S256"}};
    return startAuthorization(authority->context(), encodeForm(changed(usual, changes)), site);
  }
  Result<std::string> decide(const std::string& handle, const Session& session,
                             Decision decision = Decision::AllowWriting) {
    return decideConsent(authority->context(), handle, session, decision, site);
  }
  std::string newCode(const Fields& changes = {}, Decision decision = Decision::AllowWriting) {
    return queryValue(must(decide(must(authorize(changes)).handle, signIn(ada_key), decision)),
                      "code");
  }
  Reply exchange(const std::string& code, const Fields& changes = {}, const Fields& headers = {}) {
    const Fields usual{{"grant_type", "authorization_code"},
                       {"client_id", client_id},
                       {"code", code},
                       {"redirect_uri", kCallback},
                       {"code_verifier", kVerifier}};
    return post("/oauth/token", changed(usual, changes), headers);
  }
  Reply connect() { return exchange(newCode()); }
  Reply refresh(const Reply& tokens, const Fields& changes = {}) {
    const Fields usual{{"grant_type", "refresh_token"},
                       {"client_id", client_id},
                       {"refresh_token", tokens["refresh_token"]}};
    return post("/oauth/token", changed(usual, changes));
  }
  Reply clientToken(const ClientSecret& client) {
    return post("/oauth/token", {{"grant_type", "client_credentials"},
                                 {"client_id", client.client_id},
                                 {"client_secret", client.client_secret},
                                 {"scope", "data:read data:write"}});
  }

  bool accepts(const std::string& bearer) { return authority->verify(bearer, site).has_value(); }
  bool works(const Reply& tokens) { return accepts(tokens["access_token"]); }
  Caller callerWith(const Reply& tokens) {
    return must(authority->verify(tokens["access_token"], site));
  }

  int64_t count(const std::string& rows) {
    const auto counted_rows = write(
        [&](Transaction& reading) { return reading.query("SELECT count(*) FROM " + rows, {}); });
    return counted_rows.front().integer(0);
  }

  /// Each record of the trail, as the values of `names`.
  Strings trail(const Strings& names = {"event"}) {
    Strings lines;
    AuditPlace place;
    for (const auto& entry :
         write([&](Transaction& reading) { return readAudit(reading, place, 99); })) {
      const Json record = must(parseJson(entry.record));
      Strings values;
      for (const std::string& name : names) values.push_back(textMember(record, name));
      lines.push_back(join(values, " "));
    }
    return lines;
  }

  TempFolder folder;
  SteppedClock clock;
  std::unique_ptr<Store> store = emptyStore(folder);
  std::unique_ptr<Authority> authority;
  Site site{.origin = "https://db.example", .surface = 3, .epoch = 2, .writable = true};
  std::string ada_key;
  std::string client_id;
};

}  // namespace postern
