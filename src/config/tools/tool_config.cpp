#include "config/tools/tool_config.h"

#include <boost/algorithm/string/replace.hpp>

#include "config/tools/panels.h"
#include "config/tools/sql_template.h"

namespace postern {
namespace {

class ToolReader {
 public:
  ToolReader(const ConfigNode& root, const Path& folder, const Surface& surface)
      : root_(root),
        folder_(folder),
        surface_(surface),
        constants_(root["constants"] ? root["constants"].json() : Json::object()) {}

  NamedTool read(const ConfigNode& node) const {
    NamedTool tool{.name = node.key(), .title = node.key()};
    if (!isPlainName(tool.name) || tool.name.size() > kLongestToolName)
      node.complain("A tool's name is up to 48 ASCII letters, digits and \"_\".");
    if (contains(surface_.tools, tool.name))
      node.complain(
          R"(A generated tool has this name. Choose another, or set "generated_tools" to false.)");
    node["title"].read(tool.title);
    node["group"].read(tool.group);
    tool.roles = readToolRoles(node["roles"]);
    tool.description = textWithConstants(node["description"]);
    if (node["example"]) tool.example = node["example"].json();
    if (node["sql"]) {
      readSqlTool(node, tool);
    } else if (node["search"]) {
      readSearchTool(node, tool);
    } else if (node["built_in"]) {
      readBuiltIn(node, tool);
    } else {
      node.complain(R"(A tool has "sql", "search" or "built_in".)");
    }
    if (tool.description.empty() && !node["built_in"])
      node.complain(R"(A model chooses a tool by its "description". Add one.)");
    return tool;
  }

 private:
  static void allowToolKeys(const ConfigNode& node, Strings keys) {
    keys.insert(keys.end(), {"title", "description", "group", "roles", "example"});
    node.allowKeys(keys);
  }

  std::string textWithConstants(const ConfigNode& node) const {
    constexpr size_t kLongestWords = 100'000;
    std::string words = node.text();
    for (const ConfigNode& constant : root_["constants"].members()) {
      if (words.size() > kLongestWords) {
        node.complain("With its constants this is too long.");
        return {};
      }
      const Json& value = constant.json();
      boost::replace_all(words, "{{constants." + constant.key() + "}}",
                         value.is_string() ? value.get<std::string>() : toJson(value));
    }
    if (words.find("{{constants.") != std::string::npos)
      node.complain(R"(This names a constant that "constants" lacks.)");
    return words;
  }

  void readBuiltIn(const ConfigNode& node, NamedTool& tool) const {
    const auto& names = NamedTool::kKindNames;
    const Strings built_in(names.begin() + size_t(NamedTool::Kind::Help), names.end());
    tool.kind = NamedTool::kindNamed(node["built_in"].choice(built_in).value_or(""));
    if (tool.kind != NamedTool::Kind::Query) return allowToolKeys(node, {"built_in"});
    allowToolKeys(node, {"built_in", "entity", "limit"});
    node["entity"].read(tool.entity);
    node["limit"].read(tool.limit, 1, kMostResultRows);
    checkReadable(node["entity"], {tool.entity}, surface_);
  }

  void readSearchTool(const ConfigNode& node, NamedTool& tool) const {
    allowToolKeys(node, {"search", "method"});
    tool.kind = NamedTool::Kind::Search;
    tool.method = textWithConstants(node["method"]);
    const ConfigNode search = node["search"];
    SearchTarget& target = tool.search;
    if (search["corpus"]) {
      search.allowKeys({"corpus"});
      search["corpus"].read(target.corpus);
      target.entity = kCorpusTable;
      if (!surface_.corpora.contains(target.corpus))
        search["corpus"].complain(
            R"(Name it under "corpora", as in {"research": "sqlite:research.db"}.)");
    } else {
      search.allowKeys({"corpus", "entity", "title", "body", "source"});
      search["entity"].read(target.entity);
      search["title"].read(target.title);
      search["body"].read(target.body);
      search["source"].read(target.source);
      if (checkReadable(search, {target.entity, {target.title, target.body, target.source}},
                        surface_) &&
          surface_.catalog.find(target.entity)->key.size() != 1)
        search.complain("A searched entity needs a key of one field.");
    }
    tool.parameters = {
        {.field = {.name = "query",
                   .type = Type::Text,
                   .description =
                       R"(Words or a question. Put an "exact phrase" in double quotes.)"},
         .required = true}};
    tool.results = {
        {.name = "rows",
         .fields = {{"title", Type::Text}, {"source", Type::Text}, {"snippet", Type::Text}},
         .order = {"-score", "id"},
         .paged = true,
         .limit = 10,
         .needs = {{target.entity}}}};
  }

  void readSqlTool(const ConfigNode& node, NamedTool& tool) const {
    allowToolKeys(
        node, {"sql", "parameters", "results", "needs", "wants", "not_found", "method", "panels"});
    tool.kind = NamedTool::Kind::Sql;
    readSignature(node, root_["definitions"], surface_, tool);
    node["not_found"].read(tool.not_found);
    tool.method = textWithConstants(node["method"]);
    if (node["panels"])
      tool.panels = readPanels(node["panels"], tool.results, root_["constants"]["currency"]);

    const std::string file = node["sql"].text();
    auto sections =
        readSqlTemplate((folder_ / file).lexically_normal(), surface_.catalog.dialect, constants_);
    if (!sections) return node["sql"].complain(sections.error().message);
    Strings used;
    for (ResultSet& result : tool.results) {
      const bool is_unmarked = tool.results.size() == 1 && sections->contains("");
      auto section = sections->extract(is_unmarked ? "" : result.name);
      if (!section) {
        return node["sql"].complain(
            fmt::format(R"({} lacks the line "-- result: {}".)", file, result.name));
      }
      result.sql = std::move(section.mapped());
      for (const SqlPiece& piece : result.sql) checkPiece(node["sql"], piece, tool, used);
    }
    for (const auto& [name, sql] : *sections)
      node["results"].complain(
          fmt::format("{} has a result {} that is not declared here.", file, inQuotes(name)));
    for (const ToolParameter& parameter : tool.parameters) {
      if (!contains(used, parameter.field.name))
        node["parameters"][parameter.field.name].complain(
            fmt::format("{} never uses :{}.", file, parameter.field.name));
    }
  }

  void checkPiece(const ConfigNode& node, const SqlPiece& piece, const NamedTool& tool,
                  Strings& used) const {
    using Kind = SqlPiece::Kind;
    if (piece.kind == Kind::Entity)
      checkReadable(node, {piece.text, piece.field.empty() ? Strings() : Strings{piece.field}},
                    surface_);
    if (piece.kind == Kind::UserValue && !piece.text.starts_with("data.") &&
        !contains(std::array{"id", "email", "role", "tenant"}, piece.text))
      node.complain(fmt::format("A user has id, email, role, tenant and data.KEY, and no {}.",
                                inQuotes(piece.text)));
    if (piece.kind != Kind::Parameter && piece.field.empty()) return;
    const std::string& name =
        used.emplace_back(piece.kind == Kind::Parameter ? piece.text : piece.parameter);
    if (tool.parameter(name) == nullptr)
      node.complain(fmt::format(R"(The SQL uses :{}, which "parameters" lacks.)", name));
  }

  const ConfigNode& root_;
  const Path& folder_;
  const Surface& surface_;
  const Json constants_;
};

}  // namespace

Strings readToolRoles(const ConfigNode& node) {
  Strings roles;
  node.read(roles);
  if (node && (roles.empty() || contains(roles, "")))
    node.complain(R"(Name some roles, or leave "roles" out for everyone.)");
  return roles;
}

void readNamedTools(const ConfigNode& root, const Path& folder, Surface& surface) {
  for (const ConfigNode& node : root["corpora"].members())
    node.read(surface.corpora[node.key()].source);
  const ToolReader reader(root, folder, surface);
  for (const ConfigNode& node : root["tools"].membersAsWritten()) {
    surface.named_tools.push_back(reader.read(node));
    surface.tools.push_back(node.key());
  }
}

}  // namespace postern
