#include "tools/tool_names.h"

#include <set>

#include "tools/toolbox.h"

namespace postern {

Strings everyToolName(const Publication& publication) {
  Strings roles = publication.roles();
  roles.emplace_back();
  std::set<std::string> names;
  for (const std::string& role : roles) {
    const Caller caller{.user = User{.role = role}};
    const Toolbox toolbox(publication, publication.viewFor(caller), true);
    for (const Tool& tool : toolbox.tools()) names.insert(tool.name);
  }
  return {names.begin(), names.end()};
}

}  // namespace postern
