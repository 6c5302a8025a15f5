#include "operations/init/editor_schema.h"

#include "base/assets.h"
#include "config/config.h"

namespace postern {

std::string_view editorSchema() { return asset("config/postern.schema.json"); }

Status attachEditorSchema(const Path& folder) {
  constexpr std::string_view kName = "postern.schema.json";
  if (std::error_code error; !std::filesystem::exists(folder / kName, error))
    RETURN_IF_ERROR(writeFile(folder / kName, editorSchema()));
  ASSIGN_OR_RETURN(JsonFile config, readConfigFile(folder));
  config.text.pop_back();  // Parsing added a line break.
  config.text.insert(config.offsets.at("/name"), fmt::format("\"$schema\": \"./{}\",\n  ", kName));
  return writeFile(folder / kConfigName, config.text);
}

}  // namespace postern
