#pragma once

#include "state/store.h"

namespace postern {

/// Returns the governance report, in Markdown. It is made from the live publication and the state,
/// never from the config, so it says only what is enforced. It holds no secret and no application
/// data.
Result<std::string> governanceReport(Transaction& reading, Time now);

}  // namespace postern
