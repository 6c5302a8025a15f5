
#include "base/crypto.h"
#include "base/text.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/admins.h"
#include "operations/init/init.h"
#include "operations/publish/publish.h"
#include "state/store.h"

namespace postern {
namespace {

// A governed demo whose files were edited goes on with what is live, as "serve" would.
Status publishDemo(Deployment& deployment, Actor actor) {
  actor.reason = "postern demo";
  bool needs_approval = false;
  const auto note_mode = [&](const Candidate& candidate) {
    needs_approval = candidate.live && (candidate.live->settings().governance.governed ||
                                        candidate.draft.settings.governance.governed);
    return Status();
  };
  const auto published = publish(deployment, actor, {.accepts_defaults = true, .show = note_mode});
  if (published) return published->mirror_cleanup;
  if (!needs_approval || published.error().code != Code::NotAllowed) return fail(published.error());
  deployment.notify(printable(published.error().message) +
                    "\nGoing on with what was last published.");
  return {};
}

// Adds a user of demo.json unless they exist, and returns their key. Keys are stored only as
// hashes, so a demo derives its keys from a secret in order to print them again.
Result<std::string> ensureDemoUser(Transaction& writing, const Actor& actor, const Json& entry) {
  User user{.name = textMember(entry, "name"),
            .tenant = entry.value("tenant", std::string(kDefaultTenant)),
            .role = textMember(entry, "role")};
  for (const auto& item : member(entry, "data").items()) user.data[item.key()] = item.value();
  ASSIGN_OR_RETURN(const std::string secret, secretKey(writing, "demo"));
  const std::string seed = hmacSha256(secret, user.tenant + "\n" + user.name);
  if (findUser(writing, user.name, user.tenant)) {
    ASSIGN_OR_RETURN(const auto holder, findUserByKey(writing, accessKeyFromSeed(seed)));
    return holder ? accessKeyFromSeed(seed) : "(replaced by \"user rotate\")";
  }
  ASSIGN_OR_RETURN(std::string key, addUser(writing, user, actor.now(), seed));
  ASSIGN_OR_RETURN(const User added, findUser(writing, user.name, user.tenant));
  const auto audit = [&](const char* event) {
    return actor.audit(writing, {.event = event, .tenant = added.tenant, .user = added.id});
  };
  RETURN_IF_ERROR(audit("user-add"));
  if (!entry.value("admin", false)) return key;
  ASSIGN_OR_RETURN(const Caller caller, callerOf(writing, added));
  RETURN_IF_ERROR(grantAdmin(writing, accountOfCaller(caller), {}));
  RETURN_IF_ERROR(audit("admin-add-all"));
  return key;
}

}  // namespace

Result<Demo> setUpDemo(Deployment& deployment, const Actor& actor, const std::string& app,
                       const std::string& source) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(app, "demo.json"));
  ASSIGN_OR_RETURN(const Json script, parseJson(text));
  if (!holdsSampleOf(app, deployment.folder())) {
    ASSIGN_OR_RETURN(
        const std::string summary,
        initDeployment(deployment, actor, {.source = source, .app = app, .with_sample = true}));
    deployment.notify(summary);
  }
  RETURN_IF_ERROR(publishDemo(deployment, actor));
  return deployment.write([&](Transaction& writing) -> Result<Demo> {
    Demo demo{.question = textMember(script, "question")};
    for (const Json& entry : member(script, "users")) {
      ASSIGN_OR_RETURN(std::string key, ensureDemoUser(writing, actor, entry));
      demo.users.push_back({textMember(entry, "name"), textMember(entry, "about"), std::move(key)});
    }
    return demo;
  });
}

}  // namespace postern
