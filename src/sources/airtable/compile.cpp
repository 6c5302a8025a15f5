#include "sources/airtable/airtable_driver.h"
#include "sources/airtable/layout.h"
#include "sources/airtable/mapping.h"
#include "sources/airtable/rule_safety.h"
#include "sources/job_sql.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

// Drops the tables and columns that are not published. Ids stay, since they tell which rows belong
// to a record.
void keepPublished(Layout& layout, const Surface& surface) {
  const RuleFields in_rules = fieldsInRules(surface);
  std::erase_if(layout.tables, [&](const TableLayout& table) {
    return surface.catalog.find(table.entity) == nullptr;
  });
  for (TableLayout& table : layout.tables) {
    const Entity& published = *surface.catalog.find(table.entity);
    std::erase_if(table.columns, [&](const ColumnLayout& column) {
      return published.field(column.name) == nullptr &&
             (column.from == ColumnLayout::From::Stored ||
              column.from == ColumnLayout::From::Created);
    });
    for (ColumnLayout& column : table.columns) {
      column.is_in_rule = in_rules.named.contains({table.entity, column.name});
      column.is_negated = in_rules.negated.contains({table.entity, column.name});
    }
  }
}

void addSearchIndexes(const Catalog& made, Surface& surface) {
  Strings indexed;
  for (const NamedTool& tool : surface.named_tools) {
    const SearchTarget& target = tool.search;
    if (tool.kind != NamedTool::Kind::Search || !target.corpus.empty() ||
        contains(indexed, target.entity) || made.find(searchIndexName(target.entity)) != nullptr)
      continue;
    indexed.push_back(target.entity);
    surface.airtable.schema += "\n;" + sqliteSearchIndex(target);
  }
}

// Refuses writes, and rules that admit a row for lack of a related one.
void refuseUnsupported(const ConfigNode& root, const Surface& surface) {
  if (surface.hasWritingFunction())
    root["functions"].complain(
        "Airtable has no place for the record of a change, so functions must be read-only.");
  for (const auto& [name, exposure] : surface.exposures) {
    if (!exposure.isWritable()) continue;
    const ConfigNode entity = root["entities"][name];
    (entity ? entity["operations"] : root["default_operations"])
        .complain(fmt::format(R"(Airtable is read-only here, so {} can have only "read".)", name));
  }
  for (const RuleFlaw& flaw : negatedRelations(surface))
    root["entities"][flaw.entity].complain(flaw.text);
}

void freezeBound(Layout& layout, const std::string& base, Draft& draft) {
  if (layout.hasComputedFieldInRule()) {
    draft.warnings.emplace_back(
        "A rule relies on a field that Airtable computes, so every refresh is a full pass.");
  }
  layout.base = base;
  draft.surface.airtable.layouts[""] = encodeLayout(layout);
}

// Returns the SQL of the mirror's jobs, after trying it on an empty mirror. Like the schema, it
// becomes part of the publication.
std::string readMirrorJobs(const Config& config, const ConfigNode& root, const Catalog& catalog) {
  const std::vector<Job> jobs = readJobs(root["jobs"]);
  std::string sql;
  for (const ConfigNode& item : root["airtable"]["jobs"].items()) {
    const auto job = std::find_if(jobs.begin(), jobs.end(),
                                  [&](const Job& one) { return item.json() == one.name; });
    const auto statements = job == jobs.end()
                                ? fail(Code::NotFound, R"(The config's "jobs" has no such job.)")
                                : jobStatements(config, *job, catalog, std::string(kTodayInJobs));
    if (!statements) {
      item.complain(statements.error().message);
      continue;
    }
    for (const JobStatement& statement : *statements) sql += statement.sql + ";\n";
    if (const auto tried = MirrorBlueprint::of(config.surface.airtable.schema + "\n;" + sql);
        !tried)
      item.complain(tried.error().message);
  }
  return sql;
}

Layout publishedMapping(const ConfigNode& node, const MirrorBlueprint& blueprint,
                        const std::string& jobs, Draft& draft) {
  Layout layout = readMapping(node, blueprint);
  layout.jobs = jobs;
  for (const TableLayout& table : layout.tables) {
    if (draft.surface.catalog.find(table.entity) == nullptr)
      draft.warnings.push_back(table.entity + " is mapped but closed, so it is not copied.");
  }
  keepPublished(layout, draft.surface);
  for (const RuleFlaw& flaw : unsoundTests(draft.surface, layout)) {
    const ConfigNode table = node["tables"][flaw.entity];
    (table ? table : node).complain(flaw.text);
  }
  return layout;
}

void readTenantMappings(const ConfigNode& node, const MirrorBlueprint& blueprint,
                        const std::string& jobs, Draft& draft) {
  for (const ConfigNode& tenant : node["tenants"].members()) {
    tenant.allowKeys({"confirmed", "tables"});
    if (tenant.key().empty() || tenant.key() == kDefaultTenant)
      tenant.complain(R"(Name another tenant. The config's own base has "airtable"."tables".)");
    draft.surface.airtable.layouts[tenant.key()] =
        encodeLayout(publishedMapping(tenant, blueprint, jobs, draft));
  }
}

Result<Draft> compileOwn(const Config& config, const BaseSchema& schema, const std::string& base) {
  Layout layout = ownLayout(schema);
  ASSIGN_OR_RETURN(MirrorBlueprint blueprint, MirrorBlueprint::of(ownSchemaSql(layout)));
  addBaseNotes(layout, schema, blueprint.catalog);
  addComputedInputs(layout, schema, blueprint.catalog);
  ASSIGN_OR_RETURN(Draft draft, compileSurface(config, std::move(blueprint.catalog)));
  keepPublished(layout, draft.surface);
  draft.surface.airtable.schema = ownSchemaSql(layout);
  addSearchIndexes({}, draft.surface);
  freezeBound(layout, base, draft);
  return draft;
}

Result<Draft> compileMapped(const Config& config, const BaseSchema& schema,
                            const std::string& base) {
  ASSIGN_OR_RETURN(const MirrorBlueprint blueprint, blueprintOf(config));
  ASSIGN_OR_RETURN(MirrorBlueprint bare, MirrorBlueprint::of(config.surface.airtable.schema));
  ASSIGN_OR_RETURN(Draft draft, compileSurface(config, std::move(bare.catalog)));
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  const ConfigNode node = root["airtable"];
  const std::string jobs = readMirrorJobs(config, root, blueprint.catalog);
  Layout layout = publishedMapping(node, blueprint, jobs, draft);
  readTenantMappings(node, blueprint, jobs, draft);
  RETURN_IF_ERROR(problems.status());

  Pins unused;
  for (const Mismatch& mismatch : bindLayout(layout, schema, BindBy::Names, unused)) {
    const ConfigNode table = node["tables"][mismatch.entity];
    (mismatch.column.empty() ? table : table["fields"][mismatch.column]).complain(mismatch.text);
  }
  RETURN_IF_ERROR(problems.status());
  if (layout.tables.empty())
    draft.warnings.emplace_back(R"("airtable" maps no table, so every entity is empty.)");
  addSearchIndexes(blueprint.catalog, draft.surface);
  freezeBound(layout, base, draft);
  return draft;
}

void requireSchemaForMappings(const ConfigNode& node) {
  if (!node["schema"] && (node["tables"] || node["tenants"] || node["jobs"]))
    node.complain(R"(A mapping needs "schema": the SQL file that makes the tables to fill.)");
}

}  // namespace

Result<Draft> compileForBase(const Config& config, const BaseSchema& schema) {
  ASSIGN_OR_RETURN(const AirtableUrl url, parseAirtableUrl(config.surface.source));
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  requireSchemaForMappings(root["airtable"]);
  RETURN_IF_ERROR(problems.status());
  ASSIGN_OR_RETURN(Draft draft, root["airtable"]["schema"] ? compileMapped(config, schema, url.base)
                                                           : compileOwn(config, schema, url.base));
  refuseUnsupported(root, draft.surface);
  RETURN_IF_ERROR(problems.status());
  return draft;
}

Status addTenantMappings(const Config& config, Draft& draft) {
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  const ConfigNode node = root["airtable"];
  requireSchemaForMappings(node);
  if (!node["schema"]) return problems.status();
  if (draft.surface.catalog.dialect != Dialect::Sqlite)
    node["schema"].complain("A mirror is SQLite, so the config's source must be that or Airtable.");
  RETURN_IF_ERROR(problems.status());
  ASSIGN_OR_RETURN(const MirrorBlueprint blueprint, blueprintOf(config));
  if (const Strings unlike = driftFrom(draft.surface.catalog, blueprint.catalog); !unlike.empty())
    node["schema"].complain("This differs from the source in: " + join(unlike, ", ") + ".");
  const std::string jobs = readMirrorJobs(config, root, blueprint.catalog);
  if (node["tables"])
    draft.surface.airtable.layouts[""] =
        encodeLayout(publishedMapping(node, blueprint, jobs, draft));
  readTenantMappings(node, blueprint, jobs, draft);
  addSearchIndexes(blueprint.catalog, draft.surface);
  refuseUnsupported(root, draft.surface);
  return problems.status();
}

Result<Catalog> starterCatalogOf(const BaseSchema& schema) {
  const Layout layout = ownLayout(schema);
  ASSIGN_OR_RETURN(MirrorBlueprint blueprint, MirrorBlueprint::of(ownSchemaSql(layout)));
  markSensitiveFields(layout, schema, blueprint.catalog);
  return std::move(blueprint.catalog);
}

}  // namespace postern
