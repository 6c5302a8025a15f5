#pragma once

#include <string>
#include <vector>

#include "base/caller.h"
#include "cli/commands.h"

// The apps embedded from apps/NAME: postern.jsonc, schema.sql, sample.sql and demo.json;
// postgres.sql, if it also runs there; its tools' and jobs' sql/; and corpora/NAME.sql. One that is
// a Base44 folder has base44/ in place of a schema, and one sample.sql for both databases.
namespace postern {

Strings builtInAppNames();

/// Writes the app's config and SQL, and makes its databases. Overwrites nothing. With a `source`,
/// it fills that PostgreSQL database, and installs the migration of "postern sql".
Status installApp(const std::string& name, const Path& folder, const std::string& source,
                  bool with_sample);

/// "tenant add", after making the tenant an empty database of `options.app`.
Status addTenantOfApp(Options options);

/// Whether the folder's config is one that installApp wrote with sample data, edited since or not.
bool holdsSampleOf(const std::string& name, const Path& folder);

struct DemoUser {
  User user;
  std::string about;
  bool is_admin = false;  ///< Of every tenant.
};

struct DemoScript {
  std::vector<DemoUser> users;
  std::string question;
};

Result<DemoScript> demoScript(const std::string& name);

}  // namespace postern
