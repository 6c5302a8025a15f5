#include "cli/built_in_apps.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "changes/installation.h"
#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "postgres/connection.h"
#include "postgres/url.h"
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

Status fillPostgres(const std::string& app, const std::string& url, bool with_sample) {
  if (!assets().contains(fmt::format("apps/{}/postgres.sql", app)))
    return fail(Code::NotFound, "App {} runs on SQLite alone.", app);
  ASSIGN_OR_RETURN(const std::string_view schema, appFile(app, "postgres.sql"));
  ASSIGN_OR_RETURN(const std::string_view sample, appFile(app, "sample.sql"));
  ASSIGN_OR_RETURN(const auto connection, PgConnection::open(url));
  const PgStatement script{
      fmt::format("DO $app$ BEGIN SET LOCAL search_path = public;\n{}\n{}\nEND $app$", schema,
                  with_sample ? sample : "")};
  const auto made = connection->run({&script, 1}, secondsFromNow(60));
  if (made) return {};
  return fail({Code::Conflict,
               "The app's tables cannot be made. Name an empty database that the login owns.",
               made.error().detail});
}

Status enforceInPostgres(const Path& folder) {
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(folder));
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  return editSource(folder, *publication, {},
                    [&](Editor& editor) { return installMigration(editor, *publication); });
}

}  // namespace

Status installApp(const std::string& name, const Path& folder, const std::string& source,
                  bool with_sample) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(name, kConfigName));
  ASSIGN_OR_RETURN(const JsonFile config,
                   parseJsonFile(std::string(kConfigName), std::string(text)));
  const std::string own = textMember(config.root, "source");
  const std::string& url = source.empty() ? own : source;
  if (isPostgresUrl(url)) {
    RETURN_IF_ERROR(fillPostgres(name, url, with_sample));
  } else if (!isAirtableUrl(url)) {
    ASSIGN_OR_RETURN(const Path database, sqlitePath(url, folder));
    if (std::error_code error; std::filesystem::file_size(database, error) > 0 && !error)
      return fail(Code::Conflict, "{} exists already. Move it, or name another folder with -C.",
                  database.string());
    RETURN_IF_ERROR(fillDatabase(name, database, with_sample));
  }
  if (with_sample) {
    RETURN_IF_ERROR(makePrivateFolder(folder / ".postern"));
    RETURN_IF_ERROR(writeFile(sampleMark(name, folder), url));
  }
  RETURN_IF_ERROR(
      writeFile(folder / kConfigName,
                boost::replace_first_copy(std::string(text), toJson(own), toJson(url))));
  warnOfPassword(url);
  return isPostgresUrl(url) ? enforceInPostgres(folder) : Status();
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
