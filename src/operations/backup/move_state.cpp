#include "config/config.h"
#include "identity/accounts/labels.h"
#include "operations/backup/backup.h"
#include "state/location.h"
#include "state/move.h"

namespace postern {
namespace {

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

Status moveStateTo(const Deployment& deployment, const Actor& actor, const std::string& url) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  RETURN_IF_ERROR(
      checkLabel("A reason", actor.reason));  // The audit record comes too late to refuse it.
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
