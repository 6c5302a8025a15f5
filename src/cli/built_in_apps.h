#pragma once

#include <string>
#include <vector>

#include "base/caller.h"
#include "base/files.h"

// The apps embedded from apps/NAME: postern.jsonc, schema.sql, sample.sql and demo.json.
namespace postern {

/// Writes the app's config and makes its database. Overwrites nothing.
Status installApp(const std::string& name, const Path& folder, bool with_sample);

/// Whether the folder's config is one that installApp wrote with sample data, edited since or not.
bool holdsSampleOf(const std::string& name, const Path& folder);

struct DemoUser {
  User user;
  std::string about;
};

struct DemoScript {
  std::vector<DemoUser> users;
  std::string question;
};

Result<DemoScript> demoScript(const std::string& name);

}  // namespace postern
