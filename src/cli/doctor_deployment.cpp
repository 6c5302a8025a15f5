#include "cli/doctor_deployment.h"

#include "cli/deployment.h"

namespace postern {

void checkDeployment(const Path& folder, Findings& findings) {
  if (const auto draft = compileDraft(folder)) {
    findings.sound("config", "It is valid for its source.");
  } else {
    findings.fault("config", draft.error().message, "Correct it, and run \"postern diff\".");
  }
}

}  // namespace postern
