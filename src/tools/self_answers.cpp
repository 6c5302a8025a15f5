#include "tools/self_answers.h"

namespace postern {
namespace {

Json helpFor(const Publication& publication, const Toolbox& toolbox) {
  Json groups = Json::array();
  for (const Tool& tool : toolbox.tools()) {
    const std::string name =
        tool.named != nullptr && !tool.named->group.empty() ? tool.named->group : "Tools";
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const Json& one) { return one["name"] == name; });
    if (group == groups.end()) group = groups.insert(group, Json{{"name", name}});
    Strings parameters;
    for (const auto& item : member(tool.input_schema, "properties").items())
      parameters.push_back(item.key());
    (*group)["tools"].push_back(
        {{"name", tool.name},
         {"description", tool.description.substr(0, tool.description.find('\n'))},
         {"parameters", parameters}});
  }
  return {{"name", publication.settings().name},
          {"description", textOrNull(publication.surface().description)},
          {"tool_count", toolbox.tools().size()},
          {"groups", std::move(groups)}};
}

}  // namespace

Json answerAboutSelf(const NamedTool& tool, const Publication& publication, const Caller& caller,
                     const Toolbox& toolbox) {
  if (tool.kind == "help") return helpFor(publication, toolbox);
  if (tool.kind == "whoami") {
    const User person = caller.user.value_or(User());
    // An issuer may name people by their address.
    return {{"name", textOrNull(person.name.substr(0, person.name.find('@')))},
            {"organization", caller.tenant.id},
            {"role", textOrNull(person.role)}};
  }
  return {{"authenticated", true},
          {"auth", caller.auth},
          {"organization", caller.tenant.id},
          {"client", textOrNull(caller.client)},
          {"host", textOrNull(caller.host)},
          {"scope", textOrNull(caller.scope)},
          {"read_only", !publication.mayWrite(caller)},
          {"audience", textOrNull(caller.audience)},
          {"expires_at",
           textOrNull(caller.expires_at == Time::max() ? "" : formatTime(caller.expires_at))}};
}

}  // namespace postern
