#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/text.h"
#include "operations/actor.h"
#include "operations/deployment.h"

namespace postern {

/// What "postern init" starts from. It needs a source, an app, or both.
struct InitRequest {
  std::string source;   ///< A database's URL, or "base44:FOLDER".
  std::string app;      ///< The name of a built-in app.
  std::string role;     ///< The database role that reads run as.
  std::string records;  ///< With a Base44 folder, the URL of the database for its records.
  bool exposes_reads = false;
  bool with_sample = false;
};

/// Writes the first config of a deployment, and any database that goes with it. It overwrites
/// nothing. Returns a sentence or two on what was written and what to do next.
Result<std::string> initDeployment(Deployment& deployment, const Actor& actor,
                                   const InitRequest& request);

/// Returns the JSON Schema of postern.jsonc.
std::string_view editorSchema();

// Built-in apps are embedded from apps/NAME. Each has postern.jsonc, schema.sql, sample.sql and
// demo.json. It may also have postgres.sql, the SQL of its tools and jobs in sql/, and documents in
// corpora/NAME.sql. A Base44 app has base44/ in place of a schema.

Strings builtInAppNames();

/// Returns one of an app's files, or refuses a name that is not a built-in app's.
Result<std::string_view> appFile(const std::string& app, std::string_view file);

/// Writes the config and the SQL files of `request.app`, and creates its tables in `request.source`
/// or else in the app's own SQLite file. It overwrites nothing. Where the database can enforce the
/// surface, it also installs the migration of "postern sql".
Status installApp(Deployment& deployment, const Actor& actor, const InitRequest& request);

/// Creates the app's empty database at `url` and calls `add_tenant`. If that fails, the database is
/// removed again.
Status addTenantWithAppDatabase(const Deployment& deployment, const std::string& app,
                                const std::string& url, const std::function<Status()>& add_tenant);

/// Returns whether installApp wrote the folder's config with sample data. It may have been edited
/// since.
bool holdsSampleOf(const std::string& app, const Path& folder);

struct DemoUser {
  std::string name;
  std::string about;
  std::string access_key;  ///< Or a remark that the demo's key has been replaced.
};

struct Demo {
  std::vector<DemoUser> users;
  std::string question;  ///< Something to ask an assistant.
};

/// Installs a built-in app with its sample data, publishes it, and adds its users. Run again, it
/// publishes any edits and returns the same keys. `source` may be empty.
Result<Demo> setUpDemo(Deployment& deployment, const Actor& actor, const std::string& app,
                       const std::string& source);

}  // namespace postern
