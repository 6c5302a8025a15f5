#include <set>

#include "config/diff/facts.h"
#include "config/tools/sql_template.h"

namespace postern {
namespace {

std::string spellField(const Field& field) {
  return fmt::format("{} {}{}", field.name, typeName(field.type),
                     field.scale < 0 ? "" : fmt::format("({})", field.scale));
}

std::string spellNeeds(const std::vector<DataRequirement>& needs) {
  Strings words;
  for (const DataRequirement& need : needs)
    words.push_back(fmt::format("{}({})", need.entity, join(need.fields, ", ")));
  return join(words, ", ");
}

std::string readBy(const NamedTool& tool) {
  if (!tool.search.corpus.empty()) return "corpus " + tool.search.corpus;
  if (tool.kind == NamedTool::Kind::Search)
    return fmt::format("{} ({}, {}, {})", tool.search.entity, tool.search.title, tool.search.body,
                       tool.search.source);
  if (tool.kind != NamedTool::Kind::Sql)
    return std::string(trim(fmt::format("as {} does {}", tool.kindName(), tool.entity)));
  std::set<std::string> entities;
  for (const ResultSet& result : tool.results) {
    for (const SqlPiece& piece : result.sql) {
      if (piece.kind == SqlPiece::Kind::Entity) entities.insert(piece.text);
    }
  }
  return join({entities.begin(), entities.end()}, ", ");
}

}  // namespace

DiffFacts toolFacts(const NamedTool& tool, bool in_brief) {
  DiffFacts facts{{"reads", readBy(tool)}, {"roles", join(tool.roles, ", ")}};
  if (in_brief) return facts;
  facts.insert({{"words", toJson(Strings{tool.title, tool.group, tool.description, tool.method,
                                         tool.not_found})},
                {"withheld from", tool.withheld_from.empty() ? "" : toJson(tool.withheld_from)},
                {"wants", spellNeeds(tool.wants)},
                {"limit", std::to_string(tool.limit)},
                {"panels", toJson(tool.panels)},
                {"example", toJson(tool.example)}});
  for (const auto& [field, required, fallback, least, most] : tool.parameters) {
    facts["parameter " + field.name] =
        fmt::format("{}{}, default {}, from {} to {}, of {}: {}", typeName(field.type),
                    required ? ", required" : "", toJson(fallback), toJson(least), toJson(most),
                    toJson(field.choices), field.description);
  }
  for (const ResultSet& result : tool.results) {
    Strings fields;
    for (const Field& field : result.fields) fields.push_back(spellField(field));
    facts["fields of " + result.name] = join(fields, ", ");
    facts["rows of " + result.name] = fmt::format(
        "{}{} by {}", result.limit, result.paged ? " a page" : "", toJson(result.order));
    facts["needs of " + result.name] = spellNeeds(result.needs);
    facts["SQL of " + result.name] = spellSql(result.sql);
  }
  return facts;
}

void trimToDifference(std::string& before, std::string& after) {
  constexpr size_t kContext = 40;
  const size_t start =
      std::mismatch(before.begin(), before.end(), after.begin(), after.end()).first -
      before.begin();
  const size_t tail = std::mismatch(before.rbegin(), before.rend() - std::ptrdiff_t(start),
                                    after.rbegin(), after.rend() - std::ptrdiff_t(start))
                          .first -
                      before.rbegin();
  for (std::string* text : {&before, &after}) {
    if (tail > kContext)
      *text = std::string(utf8Prefix(*text, text->size() - tail + kContext)) + "...";
    if (start > kContext) text->replace(0, utf8Prefix(*text, start - kContext).size(), "...");
  }
}

}  // namespace postern
