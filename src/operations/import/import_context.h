#pragma once

#include <functional>

#include "base/caller.h"
#include "config/config.h"

namespace postern {

/// What an import, a load of documents or a job starts from. Nothing needs to be published.
struct ImportContext {
  const Config& config;
  Tenant tenant;
  std::string role;  ///< A database role to act as. Empty for the login's own.
  /// Is told what was skipped or assumed. The text may quote the owner's files.
  std::function<void(const std::string&)> notice;
  std::function<void(std::string_view stage, double fraction)> progress;

  const std::string& source() const {
    return tenant.source.empty() ? config.surface.source : tenant.source;
  }
  SchemaChoice schemaChoice() const {
    return {role.empty() ? std::string(kLoginRole) : role, config.schema_choice.schemas};
  }
};

struct LoadTally {
  int64_t added = 0;
  int64_t updated = 0;
  int64_t unchanged = 0;
  int64_t removed = 0;
};

}  // namespace postern
