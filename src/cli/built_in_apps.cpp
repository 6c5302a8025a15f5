#include "cli/built_in_apps.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "config/config.h"
#include "db/postgres/connection.h"
#include "db/postgres/url.h"
#include "db/sqlite/connection.h"
#include "operations/base44/tables.h"
#include "operations/import/jobs.h"
#include "operations/import/owner_database.h"
#include "query/catalog/instant.h"
#include "sources/postgres/migration/installation.h"
#include "sources/search_index.h"

namespace postern {
namespace {

Result<std::string_view> appFile(const std::string& app, std::string_view file) {
  const auto found = assets().find(fmt::format("apps/{}/{}", app, file));
  if (found != assets().end()) return found->second;
  return fail(Code::NotFound, "There is no built-in app {}. {}", inQuotes(app),
              suggestion(app, builtInAppNames()));
}

Path sampleMark(const std::string& app, const Path& folder) {
  return folder / ".postern" / ("sample-" + app);
}

Result<Json> demoJson(const std::string& app) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(app, "demo.json"));
  return parseJson(text);
}

// Makes an app's files, and takes them away again unless told to keep them.
class NewFiles {
 public:
  explicit NewFiles(Path folder) : folder_(std::move(folder)) {}
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;

  ~NewFiles() {
    std::error_code ignored;
    for (const Path& file : made_) std::filesystem::remove(file, ignored);
  }

  void keep() { made_.clear(); }

  Status addText(std::string_view name, std::string_view content) {
    const Path file = folder_ / name;
    RETURN_IF_ERROR(claim(file));
    std::error_code ignored;  // Writing reports it.
    std::filesystem::create_directories(file.parent_path(), ignored);
    return writeFile(file, content);
  }

  Result<Path> claimDatabase(const std::string& url) {
    ASSIGN_OR_RETURN(Path file, sqlitePath(url, folder_));
    RETURN_IF_ERROR(claim(file));
    return file;
  }

  Status addDatabase(const std::string& url, const std::string& sql) {
    ASSIGN_OR_RETURN(const Path file, claimDatabase(url));
    ASSIGN_OR_RETURN(const auto database,
                     SqliteConnection::open(file, SqliteConnection::Mode::Create));
    return database->executeScript(fmt::format("BEGIN;\n{}\nCOMMIT;", sql));
  }

 private:
  Status claim(const Path& file) {
    if (std::error_code error; std::filesystem::file_size(file, error) > 0 && !error)
      return fail(Code::Conflict, "{} exists already. Move it, or name another place.",
                  file.string());
    made_.push_back(file);
    return {};
  }

  const Path folder_;
  std::vector<Path> made_;
};

// With a `sample_tenant`, the recipe follows the schema and finds that id in temp.sample.
Result<std::string> databaseSql(const std::string& app, std::string_view sample_tenant) {
  ASSIGN_OR_RETURN(const std::string_view schema, appFile(app, "schema.sql"));
  if (sample_tenant.empty()) return std::string(schema);
  ASSIGN_OR_RETURN(const std::string_view sample, appFile(app, "sample.sql"));
  return fmt::format("{}\nCREATE TEMP TABLE sample AS SELECT '{}' AS tenant;\n{}", schema,
                     sample_tenant, sample);
}

Status addSqlAndCorpora(const std::string& app, const Json& config, NewFiles& files) {
  const std::string root = fmt::format("apps/{}/", app);
  for (const auto& [path, content] : assets()) {
    if (path.starts_with(root + "sql/") || path.starts_with(root + "base44/"))
      RETURN_IF_ERROR(files.addText(path.substr(root.size()), content));
  }
  for (const auto& corpus : member(config, "corpora").items()) {
    ASSIGN_OR_RETURN(const std::string_view documents,
                     appFile(app, fmt::format("corpora/{}.sql", corpus.key())));
    RETURN_IF_ERROR(files.addDatabase(
        corpus.value().get<std::string>(),
        fmt::format(
            "CREATE TABLE {} (id INTEGER PRIMARY KEY, title text, source text, body text);\n{}{}",
            kCorpusTable, sqliteSearchIndex({.entity = std::string(kCorpusTable)}), documents)));
  }
  return {};
}

Status addSampleTenants(const std::vector<Tenant>& tenants, const Path& folder) {
  if (tenants.empty()) return {};
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  return store->write([&](Transaction& writing) -> Status {
    for (const Tenant& tenant : tenants) {
      RETURN_IF_ERROR(addTenant(writing, tenant.id, tenant.source, systemClock().now()));
      RETURN_IF_ERROR(auditChange(writing, "tenant-add", tenant.id));
    }
    return {};
  });
}

// A sample starts as if every job had run today.
Status runSampleJobs(std::vector<Tenant> tenants, const Path& folder) {
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  ConfigProblems problems(config.file);  // readConfig has reported any.
  tenants.push_back({std::string(kDefaultTenant)});
  for (const Job& job : readJobs(ConfigNode(config.file, problems)["jobs"])) {
    for (const Tenant& tenant : tenants) {
      RETURN_IF_ERROR(
          runJob({config, tenant, "", [](const std::string& words) { printNotice(words); },
                  [](std::string_view, double) {}},
                 job, localDate(systemClock().now(), config.settings.time_zone)));
    }
  }
  return {};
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

bool isBase44App(const std::string& app) {
  return assets().contains(fmt::format("apps/{}/base44/mcp/config.json", app));
}

Status fillBase44Tables(const std::string& app, const std::string& url, const Path& folder,
                        bool with_sample) {
  ASSIGN_OR_RETURN(const Base44App definition, readBase44App(folder / "base44"));
  RETURN_IF_ERROR(extendTables(definition, url, folder));
  if (!with_sample) return {};
  ASSIGN_OR_RETURN(const std::string_view sample, appFile(app, "sample.sql"));
  ASSIGN_OR_RETURN(const auto database, OwnerDatabase::open(url, folder, ""));
  RETURN_IF_ERROR(database->runScript(
      database->isPostgres()
          ? fmt::format("DO $app$ BEGIN SET LOCAL search_path = public;\n{}\nEND $app$", sample)
          : std::string(sample)));
  return database->commit();
}

Status enforceInPostgres(const Path& folder) {
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(folder));
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  return editSource(folder, *publication, {},
                    [&](Editor& editor) { return installMigration(editor, *publication); });
}

}  // namespace

Strings builtInAppNames() {
  Strings names;
  for (const auto& [path, content] : assets()) {
    if (path.starts_with("apps/") && path.ends_with(kConfigName))
      names.push_back(split(path, '/').at(1));
  }
  return names;
}

Status installApp(const std::string& name, const Path& folder, const std::string& source,
                  bool with_sample) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(name, kConfigName));
  ASSIGN_OR_RETURN(const JsonFile config,
                   parseJsonFile(std::string(kConfigName), std::string(text)));
  const std::string own = textMember(config.root, "source");
  const std::string& url = source.empty() ? own : source;
  NewFiles files(folder);
  RETURN_IF_ERROR(addSqlAndCorpora(name, config.root, files));
  std::vector<Tenant> others;
  if (isBase44App(name)) {
    if (!isPostgresUrl(url)) RETURN_IF_ERROR(files.claimDatabase(url));
    RETURN_IF_ERROR(fillBase44Tables(name, url, folder, with_sample));
  } else if (isPostgresUrl(url)) {
    RETURN_IF_ERROR(fillPostgres(name, url, with_sample));
  } else if (!isAirtableUrl(url)) {
    ASSIGN_OR_RETURN(const std::string sql, databaseSql(name, with_sample ? kDefaultTenant : ""));
    RETURN_IF_ERROR(files.addDatabase(url, sql));
  }
  if (with_sample) {
    ASSIGN_OR_RETURN(const Json demo, demoJson(name));
    for (const auto& item : member(demo, "tenants").items()) {
      others.push_back({item.key(), item.value().get<std::string>()});
      if (others.back().source.empty()) continue;  // Its rows are in the app's own sample.
      ASSIGN_OR_RETURN(const std::string sql, databaseSql(name, item.key()));
      RETURN_IF_ERROR(files.addDatabase(others.back().source, sql));
    }
    RETURN_IF_ERROR(makePrivateFolder(folder / ".postern"));
    RETURN_IF_ERROR(writeFile(sampleMark(name, folder), url));
  }
  const std::string source_and_zone =
      fmt::format("{},\n  \"time_zone\": {}", toJson(url), toJson(TimeZone::ofMachine().name()));
  RETURN_IF_ERROR(
      writeFile(folder / kConfigName,
                boost::replace_first_copy(std::string(text), toJson(own), source_and_zone)));
  files.keep();
  warnOfPassword(url);
  if (isPostgresUrl(url) && !isBase44App(name)) RETURN_IF_ERROR(enforceInPostgres(folder));
  RETURN_IF_ERROR(addSampleTenants(others, folder));
  return with_sample && config.root.contains("jobs") ? runSampleJobs(others, folder) : Status();
}

Status addTenantOfApp(Options options) {
  if (isBase44App(options.app)) {
    options.app.clear();  // Any new tenant is given the folder's tables.
    return tenantAddCommand(options);
  }
  if (!options.source.starts_with("sqlite:"))
    return fail(Code::BadRequest, "--app makes an SQLite file. Name it with --source sqlite:PATH.");
  ASSIGN_OR_RETURN(const std::string sql, databaseSql(std::exchange(options.app, {}), ""));
  NewFiles files(options.folder);
  RETURN_IF_ERROR(files.addDatabase(options.source, sql));
  RETURN_IF_ERROR(tenantAddCommand(options));
  files.keep();
  return {};
}

bool holdsSampleOf(const std::string& name, const Path& folder) {
  const auto source = readFile(sampleMark(name, folder), 1 << 10);
  const auto config = readConfigFile(folder);
  // A config that cannot be read is left for publish to explain.
  return source && (config ? textMember(config->root, "source") == *source
                           : config.error().code != Code::NotFound);
}

Result<DemoScript> demoScript(const std::string& name) {
  ASSIGN_OR_RETURN(const Json json, demoJson(name));
  DemoScript script{.question = textMember(json, "question")};
  for (const Json& entry : member(json, "users")) {
    User user{.name = textMember(entry, "name"),
              .tenant = entry.value("tenant", std::string(kDefaultTenant)),
              .role = textMember(entry, "role")};
    for (const auto& item : member(entry, "data").items()) user.data[item.key()] = item.value();
    script.users.push_back(
        {std::move(user), textMember(entry, "about"), entry.value("admin", false)});
  }
  return script;
}

}  // namespace postern
