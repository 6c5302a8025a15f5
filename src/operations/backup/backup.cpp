#include "operations/backup/backup.h"

#include "audit/chain.h"
#include "base/crypto.h"
#include "config/config.h"
#include "identity/accounts/accounts.h"
#include "operations/incidents/incidents.h"
#include "state/backup.h"
#include "state/store.h"

namespace postern {
namespace {

Result<Path> stateFile(const Deployment& deployment) {
  ASSIGN_OR_RETURN(const std::string url, deployment.stateUrl());
  return stateFileOf(url, deployment.folder());
}

// Opening the file also migrates it to the present format.
Status verifyTrailIn(const Path& file) {
  ASSIGN_OR_RETURN(const auto store, openSqliteStore(file));
  RETURN_IF_ERROR(verifyAudit(*store));
  return {};
}

// Any token or link in a backup may since have been used up or revoked, and its keys replaced.
Result<Revoked> revokeEverythingIn(const Path& file, const Actor& actor) {
  ASSIGN_OR_RETURN(const auto store, openSqliteStore(file));
  return store->write([&](Transaction& writing) -> Result<Revoked> {
    RETURN_IF_ERROR(actor.audit(writing, {.event = "state-restore"}));
    RETURN_IF_ERROR(writing.execute("DELETE FROM invitations", {}));
    return lockDown(writing, actor);
  });
}

// All the work is done on `copy`, which takes the place of `file` in the last step.
Result<Restored> restoreByWayOf(const Path& copy, Deployment& deployment, const Actor& actor,
                                const Path& backup, const Path& file) {
  RETURN_IF_ERROR(copyState(backup, copy));
  if (const Status verified = verifyTrailIn(copy); !verified) {
    if (verified.error().code != Code::Tampered) return fail(verified.error());
    deployment.warn("the backup's trail does not verify. " + verified.error().message);
  }
  const Path aside = fmt::format("{}.replaced-{}", file.string(), unixMillis(actor.now()));
  Restored restored{std::filesystem::exists(file) ? aside : Path()};
  if (!restored.replaced.empty() && verifyTrailIn(file)) {
    const Result<bool> carried = carryForward(file, copy);
    if (!carried) deployment.warn(carried.error().detail);
    restored.continues_trail = carried.value_or(false);
  }
  ASSIGN_OR_RETURN(const Revoked revoked, revokeEverythingIn(copy, actor));
  RETURN_IF_ERROR(replaceState(file, copy, aside));
  RETURN_IF_ERROR(deployment.state());
  tellSources(deployment, revoked, actor.now());
  return restored;
}

// Returns the config's text with "state" set, and everything else as its owner wrote it.
std::string withStateUrl(const JsonFile& config, const std::string& url) {
  std::string text = config.text.substr(0, config.text.size() - 1);  // Parsing added a line break.
  const std::string entry = R"("state": )" + toJson(url);
  if (!config.root.contains("state"))
    return text.insert(config.offsets.at("/source"), entry + ",\n  ");
  const size_t start = config.offsets.at("/state");
  size_t end = text.find('"', text.find(':', start)) + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return text.replace(start, end + 1 - start, entry);
}

}  // namespace

// The copy comes before the audit record, so that a state that cannot be written, or has an older
// format, is saved as it is.
Status backUpState(Deployment& deployment, const Actor& actor, const Path& backup) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  ASSIGN_OR_RETURN(const Path file, stateFile(deployment));
  RETURN_IF_ERROR(copyState(file, backup));
  const Status recorded = deployment.write(
      [&](Transaction& writing) { return actor.audit(writing, {.event = "state-backup"}); });
  if (!recorded) deployment.warn("it is not in the trail. " + recorded.error().message);
  return {};
}

Result<Restored> restoreState(Deployment& deployment, Actor actor, const Path& backup) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  if (actor.reason.empty()) actor.reason = "Restored from a backup";
  ASSIGN_OR_RETURN(const Path file, stateFile(deployment));
  RETURN_IF_ERROR(checkStateIsIdle(file));
  RETURN_IF_ERROR(makePrivateFolder(file.parent_path()));
  const Path copy = file.string() + ".restoring-" + hex(randomBytes(4));
  Result<Restored> restored = restoreByWayOf(copy, deployment, actor, backup, file);
  removeState(copy);
  return restored;
}

Status moveStateTo(const Deployment& deployment, const Actor& actor, const std::string& url) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  // The audit record comes too late to refuse a reason.
  RETURN_IF_ERROR(checkLabel("A reason", actor.reason));
  if (!isSharedStateUrl(url)) {
    RETURN_IF_ERROR(expandEnvironment(url));
    return fail(Code::BadRequest, "state move takes a postgres:// URL.");
  }
  ASSIGN_OR_RETURN(const Config config, readConfig(deployment.folder()));
  const std::string edited = withStateUrl(config.file, url);
  if (const auto reread = parseJsonFile("", edited);
      !reread || textMember(reread->root, "state") != url) {
    return fail(Code::InvalidConfig,
                R"({}: Write this key and its value plainly, with no comment between.)",
                config.file.position("/state"));
  }
  ASSIGN_OR_RETURN(const auto from, deployment.openState());
  if (from->isShared()) {
    return fail(
        Code::Conflict,
        R"("state" is on PostgreSQL already. To move state from a file, point it at that file first.)");
  }
  ASSIGN_OR_RETURN(const auto to, openStore(url, deployment.folder()));
  ASSIGN_OR_RETURN(const int64_t rows, moveState(*from, *to));
  deployment.notify(fmt::format("Moved {}. Restart any running server.", counted(rows, "row")));
  RETURN_IF_ERROR(writeFile(deployment.folder() / kConfigName, edited));
  deployment.warnOfPassword(url);
  RETURN_IF_ERROR(deployment.openState());  // This makes the folder remember the new URL.
  return to->write(
      [&](Transaction& writing) { return actor.audit(writing, {.event = "state-move"}); });
}

}  // namespace postern
