// The published tools in a browser, through the same runner, limits and trail as an assistant's.
#include "http/url.h"
#include "web/page_visit.h"

namespace postern {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string shownJson(const OrderedJson& value, int indent = -1) {
  return value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

Json cellValues(const OrderedJson& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : shownJson(value);
  return {{"text", text}, {"faint", value.is_null()}, {"nested", value.is_structured()}};
}

// The answer's first list of objects as a table. Null if it has none.
Json tableValues(const OrderedJson& answer) {
  for (const char* list : {"rows", "fields", "entities", "proposals"}) {
    if (!answer.contains(list) || answer[list].empty()) continue;
    Strings columns;
    for (const OrderedJson& row : answer[list]) {
      for (const auto& item : row.items()) {
        if (!contains(columns, item.key())) columns.push_back(item.key());
      }
    }
    Json rows = Json::array();
    for (const OrderedJson& row : answer[list]) {
      Json cells = Json::array();
      for (const std::string& name : columns) {
        cells.push_back(cellValues(row.value(name, OrderedJson(""))));
      }
      rows.push_back({{"cells", std::move(cells)}});
    }
    return {{"columns", columns}, {"rows", rows}, {"count", counted(std::ssize(rows), "row")}};
  }
  return {};
}

Json answerValues(const std::string& text, Json arguments) {
  const OrderedJson answer = OrderedJson::parse(text);
  Json values{{"json", shownJson(answer, 2)},
              {"table", tableValues(answer)},
              {"note", answer.value("note", "")},
              {"status", answer.value("status", "")},
              {"review_url", answer.value("review_url", "")}};
  if (answer.contains("next_cursor")) {
    arguments["cursor"] = answer.value("next_cursor", "");
    values["next_arguments"] = toJson(arguments, 2);
  }
  return values;
}

Result<Json> runFromPage(const PageVisit& visit, const std::string& tool, std::string_view typed) {
  Caller caller = visit.session->caller;
  caller.scope = visit.site.allScopes();
  RETURN_IF_ERROR(admitCall(visit.services, visit.site, caller));
  const auto arguments = parseJson(trim(typed).empty() ? "{}" : typed);
  if (!arguments) {
    return fail(Code::InvalidArgument, "The arguments are not valid JSON. {}",
                arguments.error().message);
  }
  ASSIGN_OR_RETURN(const std::string answer,
                   blockOn(visit.services.tools.run(visit.publication, caller, tool, *arguments,
                                                    visit.site.origin)));
  return answerValues(answer, *arguments);
}

Json argumentHelp(const Tool& tool) {
  Json help = Json::array();
  for (const auto& item : member(tool.input_schema, "properties").items()) {
    help.push_back({{"name", item.key()}, {"text", textMember(item.value(), "description")}});
  }
  return help;
}

}  // namespace

Result<Response> tryPage(const PageVisit& visit) {
  if (!visit.session) return visit.page(200, "sign_in", {{"title", "Sign in"}});
  const auto toolbox =
      visit.services.tools.toolsFor(visit.publication, visit.session->caller, true);
  const std::vector<Tool>& tools = toolbox->tools();
  std::string name = fieldValue(visit.isPost() ? visit.form : visit.query, "tool");
  const Tool* tool = toolbox->find(name);
  // The second tool reads records, if any does.
  if (tool == nullptr) tool = &tools[std::min<size_t>(1, tools.size() - 1)];
  if (name.empty()) name = tool->name;

  Json values{{"title", "Try the tools"},    {"tool", tool->name},
              {"label", tool->title},        {"description", tool->description},
              {"help", argumentHelp(*tool)}, {"arguments", toJson(tool->example, 2)}};
  for (const Tool& one : tools) {
    values["tools"].push_back({{"name", one.name}, {"chosen", &one == tool}});
  }
  if (!visit.isPost()) return visit.page(200, "try", values);

  const std::string typed = repairUtf8(fieldValue(visit.form, "arguments"));
  values["arguments"] = typed;
  const Result<Json> answer = runFromPage(visit, name, typed);
  values[answer ? "answer" : "refusal"] = answer ? *answer : Json(refusalText(answer.error()));
  const bool is_limited = !answer && answer.error().code == Code::RateLimited;
  Response response = visit.page(is_limited ? 429 : 200, "try", values);
  if (is_limited) response.add("Retry-After", "60");
  return response;
}

}  // namespace postern
