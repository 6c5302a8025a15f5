#pragma once

#include "base/files.h"

namespace postern {

/// The JSON Schema of postern.jsonc.
std::string_view editorSchema();

/// Puts a copy beside the folder's new config, unless one is there, and names it in "$schema".
Status attachEditorSchema(const Path& folder);

}  // namespace postern
