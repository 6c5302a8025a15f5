// The definitions of an owner's named tools.
#include "query/plan/request.h"
#include "tools/tool_definitions.h"

namespace postern {
namespace {

Json jsonTypeOf(Type type) {
  switch (type) {
    case Type::Integer:
      return "integer";
    case Type::Real:
      return "number";
    case Type::Decimal:
      return Json::array({"number", "string"});
    case Type::Boolean:
      return "boolean";
    default:
      return "string";
  }
}

Json parameterSchema(const ToolParameter& parameter) {
  const Field& field = parameter.field;
  Strings words{field.description};
  if (field.type == Type::Date) words.emplace_back("As YYYY-MM-DD.");
  if (field.type == Type::DateTime) words.emplace_back("As in 2024-03-31T18:00:00Z.");
  if (!parameter.fallback.is_null())
    words.push_back(fmt::format("Default: {}.", toJson(parameter.fallback)));
  Json schema =
      withChoices(property(jsonTypeOf(field.type), trim(join(words, " "))), field.choices);
  if (!parameter.least.is_null()) schema["minimum"] = parameter.least;
  if (!parameter.most.is_null()) schema["maximum"] = parameter.most;
  return schema;
}

Json limitSchema(int64_t fallback) {
  return property("integer", fmt::format("The most rows to return. Default {}, at most {}.",
                                         fallback, kLargestLimit));
}

Tool namedQueryTool(const NamedTool& named) {
  Json properties = Json::object();
  Strings required;
  for (const ToolParameter& parameter : named.parameters) {
    properties[parameter.field.name] = parameterSchema(parameter);
    if (parameter.required) required.push_back(parameter.field.name);
  }
  if (const ResultSet* paged = named.pagedResult()) {
    properties["limit"] = limitSchema(paged->limit);
    properties["cursor"] =
        property("string", "next_cursor of the previous reply, with the same other arguments.");
  }
  Json outputs{{"note", {{"type", "string"}}}, {"next_cursor", {{"type", "string"}}}};
  for (const ResultSet& result : named.results) {
    Json& output = outputs[result.name] =
        property(result.one ? Json::array({"object", "null"}) : Json("array"),
                 join(namesOf(result.fields), ", "));
    if (!result.one) output["items"] = {{"type", "object"}};
  }
  return {.kind = Tool::Kind::NamedQuery,
          .input_schema = objectSchema(std::move(properties), required),
          .output_schema = {{"type", "object"}, {"properties", std::move(outputs)}}};
}

Tool selfTool(NamedTool::Kind kind) {
  return {.kind = Tool::Kind::Self,
          .description =
              kind == NamedTool::Kind::Help
                  ? "List the tools that you can use here, and what each is for."
              : kind == NamedTool::Kind::Whoami
                  ? "Give the signed-in person's name, organisation and role."
                  : "Say how this connection is signed in, what it may do and when that ends.",
          .input_schema = objectSchema(Json::object()),
          .output_schema = outputSchema({})};
}

}  // namespace

Tool namedTool(const NamedTool& named, const Catalog& catalog) {
  Tool tool = !named.results.empty()                     ? namedQueryTool(named)
              : named.kind == NamedTool::Kind::Describe  ? describeTool(catalog)
              : named.kind == NamedTool::Kind::Aggregate ? aggregateTool(catalog)
              : named.kind == NamedTool::Kind::Query ? queryTool(*catalog.find(named.entity), "")
                                                     : selfTool(named.kind);
  tool.named = &named;
  tool.name = named.name;
  tool.title = named.title;
  if (named.kind == NamedTool::Kind::Query)
    tool.input_schema["properties"]["limit"] = limitSchema(named.limit);
  if (!named.description.empty()) {
    const size_t details =
        named.kind == NamedTool::Kind::Query ? tool.description.find('\n') : std::string::npos;
    tool.description =
        named.description + tool.description.substr(std::min(details, tool.description.size()));
  }
  if (named.example.is_object()) tool.example = named.example;
  if (tool.example.is_null()) tool.example = Json::object();
  return tool;
}

}  // namespace postern
