#include "cli/init_base44.h"

#include "cli/deployment.h"
#include "cli/terminal.h"
#include "operations/base44/definition.h"
#include "operations/base44/project.h"
#include "operations/base44/tables.h"

namespace postern {
namespace {

// As the config names it: from the deployment, like every other path. People also type it from
// where they stand, or name the project around it.
Path findBase44Folder(const Path& typed, const Path& deployment) {
  std::error_code error;
  for (const Path& start : {typed, std::filesystem::absolute(typed, error)}) {
    for (const Path& folder : {start, start / "base44"}) {
      const Base44Project project =
          readBase44Project(deployment / folder).value_or(Base44Project());
      if (std::filesystem::is_directory(deployment / folder / project.entities, error) ||
          !project.plugins.empty())
        return folder.lexically_normal();
    }
  }
  return std::filesystem::is_directory(deployment / typed / "base44", error) ? typed / "base44"
                                                                             : typed;
}

std::string nameOfBase44App(const Base44App& app, const Path& folder) {
  if (!app.name.empty()) return app.name;
  std::error_code error;
  const Path whole = std::filesystem::canonical(folder, error);
  return (whole.filename() == "base44" ? whole.parent_path() : whole).filename().string();
}

}  // namespace

Status initFromBase44(const Options& options) {
  if (!options.expose.empty() || !options.role.empty() || !options.name.empty())
    return fail(
        Code::BadRequest,
        "A Base44 folder says itself what is exposed. Leave out --expose, --role and --app.");
  const Path folder = findBase44Folder(options.source.substr(kBase44Scheme.size()), options.folder);
  ASSIGN_OR_RETURN(const Base44App app, readBase44App(options.folder / folder));
  const std::string records = options.records.empty() ? "sqlite:records.db" : options.records;
  RETURN_IF_ERROR(extendTables(app, records, options.folder));
  const Path config = (options.folder / kConfigName).lexically_normal();
  RETURN_IF_ERROR(
      writeFile(config, base44StarterConfig(app, nameOfBase44App(app, options.folder / folder),
                                            folder.string(), records)));
  warnOfPassword(records);
  for (const std::string& notice : app.notices) printNotice(printable(notice));
  printNotice(
      fmt::format("Wrote {}, and made empty tables for {}. Postern does not connect to Base44's "
                  "hosted data: load an export "
                  "with \"postern import\". Check what is exposed with \"postern review\", then "
                  "run \"postern publish\".",
                  config.string(), counted(std::ssize(app.entities), "entity", "entities")));
  return {};
}

}  // namespace postern
