#pragma once

#include <string>
#include <vector>

#include "operations/actor.h"
#include "operations/deployment.h"

namespace postern {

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
