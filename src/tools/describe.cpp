#include "query/plan/planner.h"
#include "tools/answer.h"
#include "tools/arguments.h"

namespace postern {
namespace {

Json heading(const Surface& surface, const Entity& entity) {
  Json json{{"name", entity.name}};
  if (surface.generated_tools) json["tool"] = surface.toolName("read", entity.name);
  if (!entity.description.empty()) json["description"] = entity.description;
  return json;
}

Json describeField(const Field& field) {
  const bool is_masked = field.masked && !field.ruled;
  Json json{{"name", field.name},
            {"type", is_masked ? typeName(Type::Text) : field.typeInWords()},
            {"nullable", field.nullable}};
  if (field.masked) json[is_masked ? "masked" : "only_in_some_rows"] = true;
  if (!is_masked && field.scale != Field::kNoScale) json["scale"] = field.scale;
  if (!is_masked && !field.choices.empty()) json["values"] = field.choices;
  if (!field.description.empty()) json["description"] = field.description;
  return json;
}

Json describeRelation(const Relation& relation) {
  return {{"name", relation.name},
          {"entity", relation.target},
          {"many", relation.many},
          {"fields", relation.local},
          {"references", relation.remote}};
}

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

Result<Answer> describe(const Tool& tool, const Json& json_arguments,
                        const PublicationPtr& publication, const Caller& caller,
                        const CursorCodec& cursors) {
  ASSIGN_OR_RETURN(const DescribeArguments arguments, readDescribeArguments(tool, json_arguments));
  const Surface& surface = publication->surface();
  const Catalog& catalog = publication->viewFor(caller).catalog;
  Json answer;
  std::vector<std::pair<const char*, Json>> items;  // Each with the list that it belongs in.
  if (arguments.entity.empty() || (arguments.entity == "null" && catalog.find("null") == nullptr)) {
    answer["entities"] = Json::array();
    if (!surface.description.empty()) answer["description"] = surface.description;
    for (const auto& [name, entity] : catalog.entities)
      items.emplace_back("entities", heading(surface, entity));
  } else {
    const Entity* entity = catalog.find(arguments.entity);
    if (entity == nullptr) return unknownEntity(catalog, arguments.entity);
    answer = heading(surface, *entity);
    answer["key"] = entity->key;
    answer["fields"] = answer["relations"] = Json::array();
    for (const Field& field : entity->fields) items.emplace_back("fields", describeField(field));
    for (const Relation& relation : entity->relations)
      items.emplace_back("relations", describeRelation(relation));
  }

  const std::string context =
      Planner(publication, caller, cursors).cursorContext({"describe", arguments.entity});
  ASSIGN_OR_RETURN(const int64_t start, cursors.decodeOffset(arguments.cursor, context));
  auto size = int64_t(toJson(answer).size());
  for (int64_t next = start; next < std::ssize(items); ++next) {
    auto& [list, item] = items[next];
    size += int64_t(toJson(item).size()) + 1;
    if (size > publication->settings().limits.reply_bytes && next > start) {
      answer["next_cursor"] = cursors.encodeOffset(next, context);
      break;
    }
    answer[list].push_back(std::move(item));
  }
  return Answer{toJson(answer)};
}

Json answerAboutSelf(const NamedTool& tool, const Publication& publication, const Caller& caller,
                     const Toolbox& toolbox) {
  if (tool.kind == NamedTool::Kind::Help) return helpFor(publication, toolbox);
  if (tool.kind == NamedTool::Kind::Whoami) {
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
