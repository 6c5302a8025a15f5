// The "/" page, where a person tries the published tools as their assistant would call them.
#include "config/tools/panels.h"
#include "http/url.h"
#include "tools/view.h"
#include "web/page_request.h"
#include "web/render.h"

namespace postern {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string shownJson(const OrderedJson& value, int indent = -1) {
  return value.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

// Returns a value as a person reads it, with a paragraph for each record of a list. The exact JSON
// is further down the page.
std::string cellText(const OrderedJson& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_primitive() || value.empty()) return shownJson(value);
  Strings pieces;
  for (const auto& item : value.items())
    pieces.push_back((value.is_object() ? item.key() + ": " : "") + cellText(item.value()));
  return join(pieces, value.is_object() ? " · " : value[0].is_object() ? "\n\n" : ", ");
}

Json cellValues(const OrderedJson& value) {
  return {{"text", cellText(value)}, {"faint", value.is_null()}, {"nested", value.is_structured()}};
}

bool isListOfRows(const OrderedJson& value) {
  return value.is_array() && std::all_of(value.begin(), value.end(),
                                         [](const OrderedJson& row) { return row.is_object(); });
}

Json tableValues(const OrderedJson& list) {
  Strings columns;
  for (const OrderedJson& row : list) {
    for (const auto& item : row.items()) {
      if (!contains(columns, item.key())) columns.push_back(item.key());
    }
  }
  Json rows = Json::array();
  for (const OrderedJson& row : list) {
    Json cells = Json::array();
    for (const std::string& name : columns) {
      cells.push_back(cellValues(row.value(name, OrderedJson(""))));
    }
    rows.push_back({{"cells", std::move(cells)}});
  }
  return {{"columns", columns}, {"rows", rows}};
}

Json factValues(const std::string& name, const OrderedJson& value) {
  Json fact = cellValues(value);
  fact["name"] = name;
  return fact;
}

// Lays out an answer: its plain members first, then each list as a table and each object as facts.
Json partValues(const OrderedJson& answer) {
  Json plain = Json::array();
  Json parts = Json::array();
  for (const auto& item : answer.items()) {
    if (contains(std::array{"note", "status", "review_url", "next_cursor", "method", "panels"},
                 item.key()) ||
        (item.key() == "title" && answer.contains("panels")))
      continue;
    const OrderedJson& value = item.value();
    Json part{{"heading", labelFor(item.key())}};
    if (isListOfRows(value)) {
      part["count"] = counted(std::ssize(value), "row");
      part[value.empty() ? "is_empty" : "table"] = value.empty() ? Json(true) : tableValues(value);
    } else if (value.is_object()) {
      for (const auto& fact : value.items())
        part["facts"]["list"].push_back(factValues(fact.key(), fact.value()));
    } else {
      plain.push_back(factValues(item.key(), value));
      continue;
    }
    parts.push_back(std::move(part));
  }
  if (!plain.empty()) parts.insert(parts.begin(), Json{{"facts", {{"list", std::move(plain)}}}});
  return parts;
}

Json answerValues(const std::string& text, Json arguments) {
  // A record's own JSON may nest too deeply to lay out.
  if (const auto checked = parseJson(text); !checked && checked.error().code == Code::OverLimit)
    return {{"json", text}, {"note", "This answer nests too deeply for a table."}};
  const OrderedJson answer = OrderedJson::parse(text);
  Json values{{"json", shownJson(answer, 2)}, {"parts", partValues(answer)}};
  for (const char* name : {"note", "status", "review_url", "method"}) {
    if (answer.contains(name)) values[name] = cellText(answer[name]);
  }
  if (answer.contains("panels")) values["view"] = {{"input", toJson(arguments)}};
  if (answer.contains("next_cursor")) {
    arguments["cursor"] = answer.value("next_cursor", "");
    values["next_arguments"] = toJson(arguments, 2);
  }
  return values;
}

Result<Json> runFromPage(const PageRequest& page, const std::string& tool, std::string_view typed) {
  ASSIGN_OR_RETURN(const Admitted admitted,
                   page.services.admission.admitSession(page.snapshot, page.request.header("Host"),
                                                        *page.session));
  const auto arguments = parseJson(trim(typed).empty() ? "{}" : typed);
  if (!arguments) {
    return fail(Code::InvalidArgument, "The arguments are not valid JSON. {}",
                arguments.error().message);
  }
  const HasLeft has_left = [&] { return page.request.isAbandoned(); };
  ASSIGN_OR_RETURN(const std::string answer,
                   blockOn(page.services.tools.run(admitted, tool, *arguments, has_left)));
  return answerValues(answer, *arguments);
}

Json argumentHelp(const Tool& tool) {
  Json help = Json::array();
  for (const auto& item : member(tool.input_schema, "properties").items()) {
    help.push_back({{"name", item.key()}, {"text", textMember(item.value(), "description")}});
  }
  return help;
}

// A scene is a tool with a view that needs nothing typed, so that one click can draw it.
bool isScene(const Tool& tool) {
  const Json& required = member(tool.input_schema, "required");
  return hasView(tool) && std::all_of(required.begin(), required.end(), [&](const Json& name) {
           return tool.example.contains(name.get<std::string>());
         });
}

// The menu lists the scenes, and then the other tools by group. Groups fold up if the list is long.
Json menuValues(const std::vector<Tool>& tools, const Tool* chosen) {
  constexpr size_t kMostUnfolded = 16;
  Json scenes = Json::array();
  Json groups = Json::array();
  for (const Tool& tool : tools) {
    Json entry{{"name", tool.name}, {"chosen", &tool == chosen}};
    if (isScene(tool)) {
      entry["label"] = tool.title == tool.name ? labelFor(tool.name) : tool.title;
      entry["about"] = tool.description;
      scenes.push_back(std::move(entry));
      continue;
    }
    const std::string name =
        tool.named != nullptr && !tool.named->group.empty() ? tool.named->group : "Your tools";
    auto group = std::find_if(groups.begin(), groups.end(),
                              [&](const Json& one) { return one["group"] == name; });
    if (group == groups.end()) group = groups.insert(group, Json{{"group", name}});
    (*group)["tools"].push_back(std::move(entry));
    (*group)["size"] = (*group)["tools"].size();
    if (&tool == chosen || tools.size() <= kMostUnfolded) (*group)["open"] = true;
  }
  if (groups.size() == 1) groups[0]["open"] = true;
  return {{"title", "Try the tools"},
          {"has_scenes", !scenes.empty()},
          {"scenes", scenes},
          {"groups", groups}};
}

}  // namespace

Result<Response> tryPage(const PageRequest& page) {
  if (!page.session) return page.render(200, "sign_in", {{"title", "Sign in"}});
  const auto toolbox = page.services.tools.toolsFor(page.publication, page.session->caller, true);
  const std::vector<Tool>& tools = toolbox->tools();
  if (tools.empty()) return page.message(200, "No tools", "Nothing is published for your role.");
  std::string name = fieldValue(page.isPost() ? page.form : page.query, "tool");
  if (name.empty() && std::any_of(tools.begin(), tools.end(), isScene))
    return page.render(200, "try", menuValues(tools, nullptr));
  const Tool* tool = toolbox->find(name);
  // The default is the second tool, which reads records. The first is describe.
  if (tool == nullptr) tool = &tools[std::min<size_t>(1, tools.size() - 1)];
  if (name.empty()) name = tool->name;

  Json values = menuValues(tools, tool);
  values.update({{"tool", tool->name},
                 {"label", tool->title},
                 {"description", tool->description},
                 {"help", argumentHelp(*tool)},
                 {"arguments", toJson(tool->example, 2)}});
  if (!page.isPost()) return page.render(200, "try", values);

  if (hasField(page.form, "arguments") || !isScene(*tool))
    values["arguments"] = repairUtf8(fieldValue(page.form, "arguments"));
  const Result<Json> answer = runFromPage(page, name, textMember(values, "arguments"));
  values[answer ? "answer" : "refusal"] = answer ? *answer : Json(refusalText(answer.error()));
  const bool is_drawn = answer && answer->contains("view");
  values["is_drawn"] = is_drawn;
  const bool is_limited = !answer && answer.error().code == Code::RateLimited;
  Response response = page.render(is_limited ? 429 : 200, "try", values);
  if (is_limited) response.add("Retry-After", "60");
  if (is_drawn) allowView(response);
  return response;
}

}  // namespace postern
