#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "config/config.h"
#include "identity/accounts/accounts.h"
#include "operations/base44/definition.h"
#include "operations/import/load_operations.h"
#include "operations/init/init.h"
#include "query/catalog/instant.h"
#include "sources/loading.h"
#include "sources/sources.h"

namespace postern {
namespace {

// Returns the file that marks a folder as holding an app's sample. It holds the source's URL.
Path sampleMarker(const std::string& app, const Path& folder) {
  return folder / ".postern" / ("sample-" + app);
}

bool isBase44App(const std::string& app) {
  return appFile(app, "base44/mcp/config.json").has_value();
}

// Creates one app's files and databases. Its destructor removes the files, unless `keep` was
// called.
class AppInstaller {
 public:
  AppInstaller(std::string app, Path folder) : app_(std::move(app)), folder_(std::move(folder)) {}
  AppInstaller(const AppInstaller&) = delete;
  AppInstaller& operator=(const AppInstaller&) = delete;

  ~AppInstaller() {
    std::error_code ignored;
    for (const Path& file : created_) std::filesystem::remove(file, ignored);
  }

  void keep() { created_.clear(); }

  // Copies out the files that the config refers to.
  Status addFiles() {
    const std::string root = fmt::format("apps/{}/", app_);
    for (const auto& [path, content] : assets()) {
      if (!path.starts_with(root + "sql/") && !path.starts_with(root + "base44/")) continue;
      const Path file = folder_ / path.substr(root.size());
      RETURN_IF_ERROR(claim(file));
      std::error_code ignored;  // If this fails, writeFile reports it.
      std::filesystem::create_directories(file.parent_path(), ignored);
      RETURN_IF_ERROR(writeFile(file, content));
    }
    return {};
  }

  Status addCorpus(const std::string& name, const std::string& url) {
    ASSIGN_OR_RETURN(const auto documents, appFile(app_, fmt::format("corpora/{}.sql", name)));
    RETURN_IF_ERROR(claimDatabase(url));
    ASSIGN_OR_RETURN(const auto database, beginAsOwner(url, folder_, "", true));
    RETURN_IF_ERROR(database->createCorpusTable());
    RETURN_IF_ERROR(database->ensureSearchIndex({}, {.entity = std::string(kCorpusTable)}));
    RETURN_IF_ERROR(database->runScript(std::string(documents)));
    return database->commit();
  }

  // Creates the app's tables, with the sample rows of `sample_tenant` unless that is empty.
  Status addDatabase(const std::string& url, std::string_view sample_tenant) {
    const Loading* loading = driverFor(url).loading();
    if (loading == nullptr) return {};
    std::string_view sample;
    if (!sample_tenant.empty()) {
      ASSIGN_OR_RETURN(sample, appFile(app_, "sample.sql"));
    }
    RETURN_IF_ERROR(claimDatabase(url));
    if (isBase44App(app_)) return addBase44Tables(url, sample);
    const auto schema = appFile(app_, loading->appSchemaFile());
    if (!schema) return fail(Code::NotFound, "App {} runs on SQLite alone.", app_);
    return loading->createApp(url, folder_, {*schema, sample, sample_tenant});
  }

 private:
  Status addBase44Tables(const std::string& url, std::string_view sample) const {
    ASSIGN_OR_RETURN(const Base44App definition, readBase44App(folder_ / "base44"));
    RETURN_IF_ERROR(extendTables(definition, url, folder_));
    if (sample.empty()) return {};
    ASSIGN_OR_RETURN(const auto database, beginAsOwner(url, folder_));
    RETURN_IF_ERROR(database->runScript(std::string(sample)));
    return database->commit();
  }

  Status claimDatabase(const std::string& url) {
    ASSIGN_OR_RETURN(const auto file, driverFor(url).file(url, folder_));
    return file ? claim(*file) : Status();
  }

  // Refuses a file that has content, and otherwise notes it for removal.
  Status claim(const Path& file) {
    if (std::error_code error; std::filesystem::file_size(file, error) > 0 && !error)
      return fail(Code::Conflict, "{} exists already. Move it, or name another place.",
                  file.string());
    created_.push_back(file);
    return {};
  }

  const std::string app_;
  const Path folder_;
  std::vector<Path> created_;
};

// Returns the sample's tenants other than the default, and fills those that have their own source.
Result<std::vector<Tenant>> addSampleDatabases(const std::string& app, AppInstaller& installer) {
  ASSIGN_OR_RETURN(const std::string_view text, appFile(app, "demo.json"));
  ASSIGN_OR_RETURN(const Json demo, parseJson(text));
  std::vector<Tenant> tenants;
  for (const auto& item : member(demo, "tenants").items()) {
    tenants.push_back({item.key(), item.value().get<std::string>()});
    if (!tenants.back().source.empty())
      RETURN_IF_ERROR(installer.addDatabase(tenants.back().source, item.key()));
  }
  return tenants;
}

Status addSampleTenants(Deployment& deployment, const Actor& actor,
                        const std::vector<Tenant>& tenants) {
  if (tenants.empty()) return {};
  return deployment.write([&](Transaction& writing) -> Status {
    for (const Tenant& tenant : tenants) {
      RETURN_IF_ERROR(addTenant(writing, tenant.id, tenant.source, actor.now()));
      RETURN_IF_ERROR(actor.audit(writing, {.event = "tenant-add", .tenant = tenant.id}));
    }
    return {};
  });
}

// A sample starts as if every job had run today.
Status runSampleJobs(const Deployment& deployment, std::vector<Tenant> tenants, Time now) {
  ASSIGN_OR_RETURN(const Config config, readConfig(deployment.folder()));
  ConfigProblems problems(config.file);  // readConfig has already refused any problem.
  tenants.push_back({std::string(kDefaultTenant)});
  for (const Job& job : readJobs(ConfigNode(config.file, problems)["jobs"])) {
    for (const Tenant& tenant : tenants) {
      const ImportContext context{config, tenant, "",
                                  [&](const std::string& notice) { deployment.notify(notice); },
                                  [](std::string_view, double) {}};
      RETURN_IF_ERROR(runJob(context, job, localDate(now, config.settings.time_zone)));
    }
  }
  return {};
}

Status installEnforcement(Deployment& deployment, const std::string& url) {
  const Enforcement* enforcement = driverFor(url).enforcement();
  if (enforcement == nullptr) return {};
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(deployment));
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  return editSource(deployment.folder(), *publication, {},
                    [&](Editor& editor) { return enforcement->install(editor, *publication); });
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

Result<std::string_view> appFile(const std::string& app, std::string_view file) {
  const auto found = assets().find(fmt::format("apps/{}/{}", app, file));
  if (found != assets().end()) return found->second;
  return fail(Code::NotFound, "There is no built-in app {}. {}", inQuotes(app),
              suggestion(app, builtInAppNames()));
}

Status installApp(Deployment& deployment, const Actor& actor, const InitRequest& request) {
  const std::string& app = request.app;
  const Path& folder = deployment.folder();
  ASSIGN_OR_RETURN(const std::string_view text, appFile(app, kConfigName));
  ASSIGN_OR_RETURN(const JsonFile config,
                   parseJsonFile(std::string(kConfigName), std::string(text)));
  const std::string default_url = textMember(config.root, "source");
  const std::string& url = request.source.empty() ? default_url : request.source;

  AppInstaller installer(app, folder);
  RETURN_IF_ERROR(installer.addFiles());
  for (const auto& corpus : member(config.root, "corpora").items())
    RETURN_IF_ERROR(installer.addCorpus(corpus.key(), corpus.value().get<std::string>()));
  RETURN_IF_ERROR(installer.addDatabase(url, request.with_sample ? kDefaultTenant : ""));
  std::vector<Tenant> tenants;
  if (request.with_sample) {
    ASSIGN_OR_RETURN(tenants, addSampleDatabases(app, installer));
    RETURN_IF_ERROR(makePrivateFolder(folder / ".postern"));
    RETURN_IF_ERROR(writeFile(sampleMarker(app, folder), url));
  }
  const std::string source_and_zone =
      fmt::format("{},\n  \"time_zone\": {}", toJson(url), toJson(TimeZone::ofMachine().name()));
  RETURN_IF_ERROR(writeFile(
      folder / kConfigName,
      boost::replace_first_copy(std::string(text), toJson(default_url), source_and_zone)));
  installer.keep();

  deployment.warnOfPassword(url);
  if (!isBase44App(app)) RETURN_IF_ERROR(installEnforcement(deployment, url));
  RETURN_IF_ERROR(addSampleTenants(deployment, actor, tenants));
  if (!request.with_sample || !config.root.contains("jobs")) return {};
  return runSampleJobs(deployment, tenants, actor.now());
}

Status addTenantWithAppDatabase(const Deployment& deployment, const std::string& app,
                                const std::string& url, const std::function<Status()>& add_tenant) {
  if (isBase44App(app)) return add_tenant();  // Every new tenant gets the Base44 folder's tables.
  RETURN_IF_ERROR(expandEnvironment(url));
  if (const auto file = driverFor(url).file(url, deployment.folder()); !file || !*file)
    return fail(Code::BadRequest, "--app makes an SQLite file. Name it with --source sqlite:PATH.");
  RETURN_IF_ERROR(appFile(app, kConfigName));
  AppInstaller installer(app, deployment.folder());
  RETURN_IF_ERROR(installer.addDatabase(url, ""));
  RETURN_IF_ERROR(add_tenant());
  installer.keep();
  return {};
}

bool holdsSampleOf(const std::string& app, const Path& folder) {
  const auto source = readFile(sampleMarker(app, folder), 1 << 10);
  const auto config = readConfigFile(folder);
  // A config that cannot be parsed counts as the sample's, so that the publish explains the fault.
  return source && (config ? textMember(config->root, "source") == *source
                           : config.error().code != Code::NotFound);
}

}  // namespace postern
