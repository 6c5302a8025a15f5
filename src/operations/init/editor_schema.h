#pragma once

#include "base/files.h"

namespace postern {

/// Returns the JSON Schema of postern.jsonc.
std::string_view editorSchema();

/// Writes that schema beside the folder's new config, unless it is there, and names it in
/// "$schema".
Status attachEditorSchema(const Path& folder);

}  // namespace postern
