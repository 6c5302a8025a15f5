#include "cli/built_in_apps.h"

#include "base/assets.h"
#include "sqlite/connection.h"
#include "surface/config.h"

namespace postern {
namespace {

Result<std::string_view> appFile(const std::string& app, std::string_view file) {
  const auto found = assets().find(fmt::format("apps/{}/{}", app, file));
  if (found != assets().end()) return found->second;
  Strings names;
  for (const auto& [path, content] : assets()) {
    if (path.starts_with("apps/") && path.ends_with(kConfigName))
      names.push_back(split(path, '/').at(1));
  }
  return fail(Code::NotFound, "There is no built-in app {}. {}", inQuotes(app),
              suggestion(app, names));
}

Path sampleMark(const std::string& app, const Path& folder) {
  return folder / ".postern" / ("sample-" + app);
}

Status fillDatabase(const std::string& app, const Path& file, bool with_sample) {
  ASSIGN_OR_RETURN(const std::string_view schema, appFile(app, "schema.sql"));
  ASSIGN_OR_RETURN(const std::string_view sample, appFile(app, "sample.sql"));
  ASSIGN_OR_RETURN(const auto database,
                   SqliteConnection::open(file, SqliteConnection::Mode::Create));
  return database->executeScript(
      fmt::format("BEGIN;\n{}\n{}\nCOMMIT;", schema, with_sample ? sample : ""));
}

}  // namespace

Status installApp(const std::string& name, const Path& folder, bool with_sample) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(name, kConfigName));
  ASSIGN_OR_RETURN(const JsonFile config,
                   parseJsonFile(std::string(kConfigName), std::string(text)));
  ASSIGN_OR_RETURN(const Path database, sqlitePath(textMember(config.root, "source"), folder));
  if (std::error_code error; std::filesystem::file_size(database, error) > 0 && !error) {
    return fail(Code::Conflict, "{} exists already. Move it, or name another folder with -C.",
                database.string());
  }
  RETURN_IF_ERROR(fillDatabase(name, database, with_sample));
  if (with_sample) {
    RETURN_IF_ERROR(makePrivateFolder(folder / ".postern"));
    RETURN_IF_ERROR(writeFile(sampleMark(name, folder), textMember(config.root, "source")));
  }
  return writeFile(folder / kConfigName, text);
}

bool holdsSampleOf(const std::string& name, const Path& folder) {
  const auto source = readFile(sampleMark(name, folder), 1 << 10);
  const auto config = readConfigFile(folder);
  // A config that cannot be read is left for publish to explain.
  return source && (config ? textMember(config->root, "source") == *source
                           : config.error().code != Code::NotFound);
}

Result<DemoScript> demoScript(const std::string& name) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(name, "demo.json"));
  ASSIGN_OR_RETURN(const Json json, parseJson(text));
  DemoScript script{.question = textMember(json, "question")};
  for (const Json& entry : member(json, "users")) {
    User user{.name = textMember(entry, "name"),
              .tenant = std::string(kDefaultTenant),
              .role = textMember(entry, "role")};
    for (const auto& item : member(entry, "data").items()) user.data[item.key()] = item.value();
    script.users.push_back({std::move(user), textMember(entry, "about")});
  }
  return script;
}

}  // namespace postern
