// completeDraft: the checks of a draft that need its databases.
#include "query/plan/planner.h"
#include "sources/sources.h"

namespace postern {
namespace {

Result<Catalog> corpusCatalog(const std::string& name, const std::string& url, const Path& folder) {
  const std::string fix = fmt::format(R"(Fill it with "postern documents load {} FOLDER".)", name);
  auto catalog = readSourceCatalog(url, folder, {});
  if (!catalog) return fail(Code::InvalidConfig, "{} {}", catalog.error().message, fix);
  std::erase_if(catalog->entities, [](const auto& entry) { return entry.first != kCorpusTable; });
  if (catalog->entities.empty())
    return fail(Code::InvalidConfig, "It has no table {}. {}", kCorpusTable, fix);
  Entity& table = catalog->entities.begin()->second;
  if (!table.obstacle.empty()) return fail(Code::InvalidConfig, "{}", table.obstacle);
  const Strings needed{"id", "title", "source", "body"};
  std::erase_if(table.fields, [&](const Field& field) { return !contains(needed, field.name); });
  if (table.fields.size() != needed.size() || table.key != Strings{"id"})
    return fail(Code::InvalidConfig, "Its table {} needs the key id, and title, source and body.",
                kCorpusTable);
  table.relations.clear();
  table.unique.clear();
  return catalog;
}

class NamedToolChecker {
 public:
  NamedToolChecker(PublicationPtr publication, const Path& folder)
      : publication_(std::move(publication)), folder_(folder) {}

  // Fails as NotAllowed if the tool reaches something directly, which is a mistake in the config.
  // Any other failure only keeps the tool from this role.
  Status check(const NamedTool& tool, const std::string& role) {
    const Caller caller{.tenant = {std::string(kDefaultTenant)}, .user = User{.role = role}};
    if (!contains(publication_->viewFor(caller).tools, &tool))
      return fail(Code::InvalidConfig,
                  "It reads an entity or a field that is closed, hidden or masked.");
    if (tool.results.empty()) return {};
    ASSIGN_OR_RETURN(
        const Plan plan,
        Planner(publication_, caller, cursors_).namedQuery({.tool = tool.name, .is_trial = true}));
    const Driver& driver = driverOf(plan.catalog());
    std::unique_ptr<SqlChecker>& checker = checkers_[&driver];
    if (!checker) checker = driver.sqlChecker(folder_);
    if (tool.kind == NamedTool::Kind::Search) return checker->checkSearch(plan);
    for (const NamedQuery::Part& part : plan.namedQuery()->parts) {
      Status checked = checker->checkResult(plan, part);
      if (checked) continue;
      checked.error().message =
          fmt::format("Result {}: {}", part.result->name, checked.error().message);
      return checked;
    }
    return {};
  }

 private:
  const PublicationPtr publication_;
  const Path& folder_;
  const CursorCodec cursors_{""};
  std::map<const Driver*, std::unique_ptr<SqlChecker>> checkers_;  // A corpus may have another.
};

}  // namespace

// A tool is withheld from a role for which it cannot run. It is a mistake in the config if it runs
// for none, or reaches anything other than through {{Entity}}.
Status completeDraft(const Config& config, Draft& draft) {
  for (const Driver* driver : drivers()) RETURN_IF_ERROR(driver->extendDraft(config, draft));
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  for (auto& [name, corpus] : draft.surface.corpora) {
    auto catalog = corpusCatalog(name, corpus.source, config.folder);
    if (!catalog) root["corpora"][name].complain(catalog.error().message);
    corpus.catalog = std::move(catalog).value_or(Catalog());
  }
  RETURN_IF_ERROR(problems.status());
  if (draft.surface.named_tools.empty()) return {};

  ASSIGN_OR_RETURN(const PublicationPtr publication,
                   Publication::make(0, 0, draft.settings, draft.surface));
  Strings everyone = publication->roles();
  everyone.emplace_back();
  NamedToolChecker checker(publication, config.folder);
  for (size_t i = 0; i < draft.surface.named_tools.size(); ++i) {
    NamedTool& tool = draft.surface.named_tools[i];
    const Strings& roles = tool.roles.empty() ? everyone : tool.roles;
    for (const std::string& role : roles) {
      Status checked = checker.check(publication->surface().named_tools[i], role);
      if (checked) continue;
      const Error& error = checked.error();
      if (error.code == Code::Unavailable || error.code == Code::SourceFault) return checked;
      tool.withheld_from.push_back(role);
      if (error.code == Code::NotAllowed || tool.withheld_from.size() == roles.size())
        root["tools"][tool.name].complain(error.message);
      draft.warnings.push_back(fmt::format(
          "{} is withheld from {}. {}", tool.name,
          role.empty() ? "everyone without a role of their own" : "role " + role, error.message));
    }
  }
  return problems.status();
}

}  // namespace postern
