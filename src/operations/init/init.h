#pragma once

#include <string>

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

}  // namespace postern
