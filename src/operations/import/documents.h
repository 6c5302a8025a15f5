#pragma once

#include "operations/import/import_context.h"

namespace postern {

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
