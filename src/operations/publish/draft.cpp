#include "operations/publish/draft.h"

#include "cli/airtable_setup.h"
#include "operations/base44/definition.h"
#include "sources/airtable/compile.h"
#include "sources/sources.h"
#include "sources/vetting.h"

namespace postern {
namespace {

Result<Draft> compileAgainstSource(const Config& config) {
  auto catalog = readSourceCatalog(config.surface.source, config.folder, config.schema_choice);
  if (catalog) return compileSurface(config, std::move(*catalog));
  return fail(Code::InvalidConfig, "{}: {}", config.file.position("/source"),
              catalog.error().message);
}

}  // namespace

Result<Draft> compileDraft(Deployment& deployment) {
  const Path& folder = deployment.folder();
  ASSIGN_OR_RETURN(Config config, readConfig(folder));
  if (isAirtableUrl(config.surface.source) && !hasBase44Folder(config))
    return compileAirtableDraft(config);
  ASSIGN_OR_RETURN(Draft draft,
                   hasBase44Folder(config) ? compileBase44(config) : compileAgainstSource(config));
  RETURN_IF_ERROR(addTenantMappings(config, draft));
  RETURN_IF_ERROR(vetNamedTools(config, folder, draft));
  return draft;
}

}  // namespace postern
