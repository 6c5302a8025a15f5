#pragma once

#include <functional>

#include "base/caller.h"
#include "config/config.h"
#include "operations/import/column_reader.h"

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

struct ImportRequest {
  std::string entity;
  Path file;
  Strings maps;  ///< Each is COLUMN=FIELD.
  Strings only;  ///< Each is COLUMN=VALUE.
  std::string encoding;
  Convention dates = Convention::Unknown;
  Convention numbers = Convention::Unknown;
  bool makes_keys = false;  ///< Rows without a key column are given random keys.
};

/// Loads a CSV file into a table of the tenant's source, all or nothing. See docs/how-to/import.md.
Result<LoadTally> importCsv(const ImportContext& context, const ImportRequest& request);

struct DocumentsRequest {
  std::string name;  ///< Names a corpus, a search tool, or an entity that one searches.
  Path folder;
  std::string encoding;
  bool prunes = false;
  bool names_tenant = false;
};

struct DocumentsTally {
  int64_t files = 0;
  LoadTally parts;
};

/// Loads a folder of Markdown and text for a search tool, all or nothing. See
/// docs/how-to/import.md.
Result<DocumentsTally> loadDocuments(const ImportContext& context, const DocumentsRequest& request);

}  // namespace postern
