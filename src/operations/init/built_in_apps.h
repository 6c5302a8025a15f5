#pragma once

#include <functional>
#include <string>

#include "base/text.h"
#include "operations/init/init.h"

// The apps that are embedded from apps/NAME. Each has postern.jsonc, schema.sql, sample.sql and
// demo.json. It may also have postgres.sql, the SQL of its tools and jobs in sql/, and documents in
// corpora/NAME.sql. A Base44 app has base44/ in place of a schema.
namespace postern {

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

}  // namespace postern
