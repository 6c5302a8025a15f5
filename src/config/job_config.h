#pragma once

#include "config/config_node.h"

namespace postern {

/// SQL that the owner runs with "postern job". It is no part of the surface.
struct Job {
  std::string name;
  std::string description;
  std::string sql;  ///< A file, relative to the deployment.
};

/// Reads the config's "jobs".
std::vector<Job> readJobs(const ConfigNode& node);

}  // namespace postern
