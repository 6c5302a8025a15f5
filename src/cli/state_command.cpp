#include "cli/deployment.h"
#include "cli/terminal.h"
#include "db/postgres/url.h"
#include "state/move.h"

namespace postern {
namespace {

// The config's text with "state" set, and all else as its owner wrote it.
std::string withStateUrl(const JsonFile& config, const std::string& url) {
  std::string text = config.text.substr(0, config.text.size() - 1);  // Less the added line break.
  const std::string entry = R"("state": )" + toJson(url);
  if (!config.root.contains("state"))
    return text.insert(config.offsets.at("/source"), entry + ",\n  ");
  const size_t start = config.offsets.at("/state");
  size_t end = text.find('"', text.find(':', start)) + 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return text.replace(start, end + 1 - start, entry);
}

}  // namespace

Status stateMoveCommand(const Options& options) {
  const std::string& url = options.name;
  if (!isPostgresUrl(url)) {
    RETURN_IF_ERROR(expandEnvironment(url));
    return fail(Code::BadRequest, "state move takes a postgres:// URL.");
  }
  ASSIGN_OR_RETURN(const Config config, readConfig(options.folder));
  const std::string edited = withStateUrl(config.file, url);
  if (const auto reread = parseJsonFile("", edited);
      !reread || textMember(reread->root, "state") != url) {
    return fail(Code::InvalidConfig,
                R"({}: Write this key and its value plainly, with no comment between.)",
                config.file.position("/state"));
  }
  ASSIGN_OR_RETURN(const auto from, openState(options.folder));
  if (from->isShared()) {
    return fail(
        Code::Conflict,
        R"("state" is on PostgreSQL already. To move state from a file, point it at that file first.)");
  }
  ASSIGN_OR_RETURN(const auto to, openPostgresStore(url));
  ASSIGN_OR_RETURN(const int64_t rows, moveState(*from, *to));
  printNotice(fmt::format("Moved {}. Restart any running server.", counted(rows, "row")));
  RETURN_IF_ERROR(writeFile(options.folder / kConfigName, edited));
  warnOfPassword(url);
  RETURN_IF_ERROR(openState(options.folder));  // Remembers it, for when the config has a mistake.
  return to->write([](Transaction& writing) { return auditChange(writing, "state-move", ""); });
}

}  // namespace postern
