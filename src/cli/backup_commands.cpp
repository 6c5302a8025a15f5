#include "audit/chain.h"
#include "base/crypto.h"
#include "cli/deployment.h"
#include "cli/people.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "db/postgres/url.h"
#include "db/sqlite/connection.h"
#include "identity/accounts/incidents.h"
#include "state/backup.h"

namespace postern {
namespace {

Result<Path> stateFileOf(const Path& folder) {
  ASSIGN_OR_RETURN(const std::string url, stateUrlOf(folder));
  if (isPostgresUrl(url)) {
    return fail(Code::NotAllowed,
                "The state is in PostgreSQL. Back it up with \"pg_dump --schema={}\", and restore "
                "it as docs/backup.md says.",
                kStateSchema);
  }
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
}

// Opening it also brings it to the present format.
Status checkTrailOf(const Path& file) {
  ASSIGN_OR_RETURN(const auto store, openSqliteStore(file));
  RETURN_IF_ERROR(verifyAudit(*store));
  return {};
}

// Any token or link in a backup may have been used up or revoked since, and its keys replaced.
Result<Revoked> quarantine(const Path& file, const AdminAct& act) {
  ASSIGN_OR_RETURN(const auto store, openSqliteStore(file));
  return store->write([&](Transaction& writing) -> Result<Revoked> {
    RETURN_IF_ERROR(act.audit(writing, {.event = "state-restore"}));
    RETURN_IF_ERROR(writing.execute("DELETE FROM invitations", {}));
    RETURN_IF_ERROR(rotateSigningKeys(writing, act));
    RETURN_IF_ERROR(turnOff(writing, IncidentTarget::everything(), act));
    return revokeTokens(writing, IncidentTarget::everything(), act);
  });
}

Status restoreThrough(const Path& draft, const Path& file, const Options& options) {
  ASSIGN_OR_RETURN(AdminAct act, actAtTerminal(options));
  if (act.reason.empty()) act.reason = "Restored from a backup";
  RETURN_IF_ERROR(copyState(options.input, draft));
  if (Status sound = checkTrailOf(draft); !sound) {
    if (sound.error().code != Code::Tampered) return sound;
    printNotice("Warning: the backup's trail does not verify. " + printable(sound.error().message));
  }
  const bool replaces = std::filesystem::exists(file);
  bool is_continued = false;
  if (replaces && checkTrailOf(file)) {
    const Result<bool> carried = carryForward(file, draft);
    if (!carried) printNotice("Warning: " + printable(carried.error().detail));
    is_continued = carried.value_or(false);
  }
  ASSIGN_OR_RETURN(const Revoked revoked, quarantine(draft, act));
  const Path aside = fmt::format("{}.replaced-{}", file.string(), unixMillis(act.now));
  RETURN_IF_ERROR(replaceState(file, draft, aside));

  printNotice("Restored. Every token, sign-in and invitation has ended.");
  if (replaces) printNotice("The state that it replaced is kept as " + aside.string() + ".");
  printNotice(
      is_continued
          ? "That state's trail goes on, and what it had removed or turned off stays so."
          : "What happened after the backup is not known: the trail goes on from there, "
            "and keys that were removed since are valid again. Remove them before serving.");
  printNotice(
      "Assistants are turned off. Check \"diff\", \"user list\" and \"disabled\", and then run "
      "\"postern enable everything\".");
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  return tellSourcesOrWarn(options.folder, *store, revoked);
}

}  // namespace

// The copy comes first, so that a state that cannot be written, or has an older format, is saved
// as it is.
Status backupCommand(const Options& options) {
  ASSIGN_OR_RETURN(const AdminAct act, actAtTerminal(options));
  ASSIGN_OR_RETURN(const Path file, stateFileOf(options.folder));
  RETURN_IF_ERROR(copyState(file, options.input));
  printNotice(fmt::format("Wrote {}. It holds signing keys: keep it private.",
                          printable(options.input.string())));
  const Status recorded = withState(options, Access::Write, [&](Transaction& writing) {
    return act.audit(writing, {.event = "state-backup"});
  });
  if (!recorded) printNotice("Warning: it is not in the trail. " + recorded.error().message);
  return {};
}

Status restoreCommand(const Options& options) {
  ASSIGN_OR_RETURN(const Path file, stateFileOf(options.folder));
  RETURN_IF_ERROR(checkStateIsIdle(file));
  RETURN_IF_ERROR(makePrivateFolder(file.parent_path()));
  const Path draft = file.string() + ".restoring-" + hex(randomBytes(4));
  Status restored = restoreThrough(draft, file, options);
  removeState(draft);
  return restored;
}

}  // namespace postern
