#include "config/diff/diff.h"

#include <set>

#include "base/crypto.h"
#include "base/redaction.h"
#include "config/diff/facts.h"

namespace postern {
namespace {

std::string labelOfSql(std::string_view sql) {
  return "SQL with the hash " + hex(sha256(sql)).substr(0, 8);
}

DiffFacts airtableFacts(const AirtableMapping& mapping) {
  DiffFacts facts;
  if (mapping.schema.empty()) return facts;
  facts["airtable schema"] = labelOfSql(mapping.schema);
  for (const auto& [tenant, layout] : mapping.layouts) {
    if (const std::string jobs = textMember(layout, "jobs"); !jobs.empty())
      facts["airtable jobs"] = labelOfSql(jobs);
    for (const Json& table : member(layout, "tables")) {
      const std::string subject = fmt::format(
          "airtable {}{}", tenant.empty() ? "" : "(" + tenant + ") ", textMember(table, "entity"));
      facts[subject] = textMember(table, "summary");
      for (const Json& column : member(table, "columns")) {
        if (const std::string summary = textMember(column, "summary"); !summary.empty())
          facts[subject + "." + textMember(column, "name")] = summary;
      }
    }
  }
  return facts;
}

DiffFacts generalFacts(const Surface& surface) {
  DiffFacts facts{
      {"source", withoutPassword(surface.source)},
      {"database role", surface.catalog.role},
      {"description", toJson(surface.description)},
      {"scope_prefix", surface.scope_prefix},
      {"generated_tools", toJson(surface.generated_tools)},
      {"tool_style", surface.tool_style == ToolStyle::Compact ? "compact" : "per_entity"}};
  for (const auto& [name, corpus] : surface.corpora)
    facts["corpus " + name] = withoutPassword(corpus.source);
  facts.merge(airtableFacts(surface.airtable));
  return facts;
}

std::string rolesFact(const Strings& roles) { return roles.empty() ? "everyone" : toJson(roles); }

DiffFacts toolFacts(const AppFunction& function, bool /*in_brief*/) {
  return {{"words", toJson(Strings{function.title, function.description})},
          {"input", toJson(function.input_schema)},
          {"handler", function.handler},
          {"annotations",
           fmt::format("{}read-only, {}destructive, {}idempotent", function.read_only ? "" : "not ",
                       function.destructive ? "" : "not ", function.idempotent ? "" : "not ")},
          {"approval", function.approval ? "needed" : "none"},
          {"roles", rolesFact(function.roles)}};
}

DiffFacts toolFacts(const Agent& agent, bool /*in_brief*/) {
  return {{"description", toJson(agent.description)},
          {"file", agent.file},
          {"handler", agent.handler},
          {"roles", rolesFact(agent.roles)}};
}

template <typename Tool>
bool toolNarrows(const Tool& before, const Tool& after, const std::string& subject) {
  if constexpr (std::is_same_v<Tool, NamedTool>) {
    if (subject == "withheld from") return isSubset(before.withheld_from, after.withheld_from);
  } else if constexpr (std::is_same_v<Tool, AppFunction>) {
    if (subject == "approval") return after.approval;
  }
  return subject == "roles" && !after.roles.empty() &&
         (before.roles.empty() || isSubset(after.roles, before.roles));
}

// Adds lines for new and changed tools. A removed one appears only in the list of tools.
template <typename Tool>
void compareTools(const std::string& label, const std::vector<Tool>& before,
                  const std::vector<Tool>& after, Differences& changes) {
  for (const Tool& is : after) {
    const Tool* was = findNamed(before, is.name);
    const bool is_new = was == nullptr;
    const size_t first = changes.size();
    compareFacts(
        label + " " + is.name, "tool", is_new ? DiffFacts() : toolFacts(*was, false),
        toolFacts(is, is_new),
        [&](const Difference& change) { return !is_new && toolNarrows(*was, is, change.subject); },
        changes);
    for (Difference& change : std::span(changes).subspan(first))
      trimToDifference(change.before, change.after);
  }
}

std::string missingFrom(const Strings& others, Strings names) {
  const std::set<std::string> known(others.begin(), others.end());
  std::erase_if(names, [&](const std::string& name) { return known.contains(name); });
  return join(names, ", ");
}

template <typename Tool>
void keepSharedTools(std::vector<Tool>& tools, const std::vector<Tool>& others) {
  std::erase_if(tools, [&](const Tool& tool) { return findNamed(others, tool.name) == nullptr; });
  for (Tool& tool : tools) tool.roles.clear();
}

// Returns the surface without the parts that some line can prove narrowing. The rest must be equal
// on both sides, so a change to a member that the diff does not know is never missed.
Surface partWithoutProofs(Surface surface, const Surface& other) {
  surface.tools.clear();
  surface.followed_rules.clear();
  surface.generated_tools = false;
  std::erase_if(surface.corpora,
                [&](const auto& entry) { return !other.corpora.contains(entry.first); });
  std::erase_if(surface.exposures,
                [&](const auto& entry) { return !other.exposures.contains(entry.first); });
  for (auto& [name, exposure] : surface.exposures) {
    exposure.everyone = {};
    exposure.roles.clear();
    exposure.data_class.clear();
    exposure.tenant = nullptr;
    exposure.writes.clear();
    exposure.handlers.clear();
    exposure.checks.clear();
    exposure.daily_ceiling = 0;
    exposure.blind_create = exposure.bypass_rls = false;
  }
  auto& entities = surface.catalog.entities;
  std::erase_if(entities,
                [&](const auto& entry) { return other.catalog.find(entry.first) == nullptr; });
  for (auto& [name, entity] : entities) {
    const Entity& theirs = *other.catalog.find(name);
    std::erase_if(entity.fields,
                  [&](const Field& field) { return theirs.field(field.name) == nullptr; });
    std::erase_if(entity.relations, [&](const Relation& relation) {
      return theirs.relation(relation.name) == nullptr;
    });
    if (!surface.exposures.contains(name)) entity.key.clear();
  }
  keepSharedTools(surface.named_tools, other.named_tools);
  keepSharedTools(surface.functions, other.functions);
  keepSharedTools(surface.agents, other.agents);
  for (NamedTool& tool : surface.named_tools) tool.withheld_from.clear();
  for (AppFunction& function : surface.functions) function.approval = false;
  return surface;
}

bool allNarrow(const Differences& changes) {
  return std::ranges::all_of(changes, [](const Difference& one) { return one.narrows; });
}

Differences compareSurfaces(const Surface& before, const Surface& after) {
  Differences changes;
  const NarrowingTest general = [](const Difference& change) {
    return change.subject == "generated_tools"
               ? change.after == "false"
               : change.subject.starts_with("corpus ") && change.after.empty();
  };
  compareFacts("", "access", generalFacts(before), generalFacts(after), general, changes);
  if (before.source != after.source &&
      withoutPassword(before.source) == withoutPassword(after.source))
    changes.push_back({"", "source", "its password", "another", false, "access"});
  if (std::string gone = missingFrom(after.tools, before.tools); !gone.empty())
    changes.push_back({"", "tools", std::move(gone), "", true, "tool"});
  if (std::string added = missingFrom(before.tools, after.tools); !added.empty())
    changes.push_back({"", "tools", "", std::move(added), false, "tool"});

  std::set<std::string> names;
  for (const Surface* surface : {&before, &after}) {
    for (const auto& [name, entity] : surface->catalog.entities) names.insert(name);
  }
  for (const std::string& name : names) compareEntity(before, after, name, changes);
  compareTools("tool", before.named_tools, after.named_tools, changes);
  compareTools("function", before.functions, after.functions, changes);
  compareTools("agent", before.agents, after.agents, changes);
  if (before != after && allNarrow(changes) &&
      (changes.empty() || partWithoutProofs(before, after) != partWithoutProofs(after, before)))
    changes.push_back({"", "schema", "as published", "changed in detail", false, "schema"});
  return changes;
}

// Compares the classes of closed entities. One that was open has its class among its own lines.
void compareClosedClasses(const Settings& before, const Surface& was_live, const Draft& draft,
                          Differences& changes) {
  std::map<std::string, std::pair<DiffFacts, DiffFacts>> paired;
  for (const auto& [name, label] : before.governance.closed_classes)
    paired[name].first["class while closed"] = label;
  for (const auto& [name, label] : draft.settings.governance.closed_classes)
    paired[name].second["class while closed"] = label;
  for (const auto& [name, sides] : paired) {
    if (was_live.exposures.contains(name)) continue;
    compareFacts(
        name, "setting", sides.first, sides.second,
        [](const Difference& change) { return change.before.empty(); }, changes);
  }
}

}  // namespace

void compareFacts(const std::string& entity, std::string_view kind, const DiffFacts& before,
                  const DiffFacts& after, const NarrowingTest& narrows, Differences& changes) {
  std::map<std::string, Difference> paired;
  for (const auto& [subject, statement] : before) paired[subject].before = statement;
  for (const auto& [subject, statement] : after) paired[subject].after = statement;
  for (auto& [subject, change] : paired) {
    if (change.before == change.after) continue;
    change.entity = entity;
    change.subject = subject;
    change.kind = kind;
    change.narrows = narrows(change);
    changes.push_back(std::move(change));
  }
}

Differences diffSurface(const Publication* live, const Draft& draft) {
  const Surface nothing;
  const Settings defaults;
  const Surface& surface = live != nullptr ? live->surface() : nothing;
  const Settings& settings = live != nullptr ? live->settings() : defaults;
  Differences changes;
  compareSettings(settings, draft.settings, changes);
  for (Difference& change : compareSurfaces(surface, draft.surface))
    changes.push_back(std::move(change));
  compareClosedClasses(settings, surface, draft, changes);
  return changes;
}

bool onlyNarrows(const Surface& before, const Surface& after) {
  return allNarrow(compareSurfaces(before, after));
}

}  // namespace postern
