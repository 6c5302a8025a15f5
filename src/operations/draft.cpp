#include "operations/draft.h"

#include "operations/base44/definition.h"
#include "sources/sources.h"

namespace postern {

Result<Draft> compileDraft(Deployment& deployment) {
  ASSIGN_OR_RETURN(Config config, readConfig(deployment.folder()));
  const StateOpener open_state = [&] { return deployment.openState(); };
  ASSIGN_OR_RETURN(Draft draft, hasBase44Folder(config)
                                    ? compileBase44(config)
                                    : driverFor(config.surface.source).compile(config, open_state));
  RETURN_IF_ERROR(completeDraft(config, draft));
  return draft;
}

}  // namespace postern
