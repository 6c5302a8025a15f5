#pragma once

#include "base/files.h"
#include "config/compiler.h"

namespace postern {

/// Has the database parse each named tool for each role, and reads the corpora's tables into the
/// draft. A tool is withheld from a role for which it cannot run. It is a mistake in the config if
/// it runs for none, or reaches anything but through {{Entity}}. Blocks.
Status vetNamedTools(const Config& config, const Path& folder, Draft& draft);

}  // namespace postern
