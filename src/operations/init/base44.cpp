#include "base/printable.h"
#include "operations/base44/definition.h"
#include "operations/base44/project.h"
#include "operations/base44/tables.h"
#include "operations/init/starters.h"

namespace postern {
namespace {

// Returns the Base44 folder as the config should name it. The typed path may be relative to the
// deployment or to the working directory, and may name the project that contains the folder.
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

Result<std::string> initFromBase44(const Deployment& deployment, const InitRequest& request) {
  if (request.exposes_reads || !request.role.empty() || !request.app.empty())
    return fail(
        Code::BadRequest,
        "A Base44 folder says itself what is exposed. Leave out --expose, --role and --app.");
  const Path folder =
      findBase44Folder(request.source.substr(kBase44Scheme.size()), deployment.folder());
  ASSIGN_OR_RETURN(const Base44App app, readBase44App(deployment.folder() / folder));
  const std::string records = request.records.empty() ? "sqlite:records.db" : request.records;
  RETURN_IF_ERROR(extendTables(app, records, deployment.folder()));
  const Path config = configPath(deployment);
  RETURN_IF_ERROR(
      writeFile(config, base44StarterConfig(app, nameOfBase44App(app, deployment.folder() / folder),
                                            folder.string(), records)));
  deployment.warnOfPassword(records);
  for (const std::string& notice : app.notices) deployment.notify(printable(notice));
  return fmt::format(
      "Wrote {}, and made empty tables for {}. Postern does not connect to Base44's "
      "hosted data: load an export "
      "with \"postern import\". Check what is exposed with \"postern review\", then "
      "run \"postern publish\".",
      config.string(), counted(std::ssize(app.entities), "entity", "entities"));
}

}  // namespace postern
