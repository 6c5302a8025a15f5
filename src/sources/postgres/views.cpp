#include "sources/postgres/schema.h"

namespace postern {
namespace {

constexpr int kViewSeconds = 60;

constexpr const char* kNamesOfColumns = R"(
SELECT c.oid, nspname, whole.relname, attnum, attname
FROM pg_catalog.pg_class c
JOIN pg_catalog.pg_class whole ON whole.oid = coalesce(pg_catalog.pg_partition_root(c.oid), c.oid)
JOIN pg_catalog.pg_namespace n ON n.oid = whole.relnamespace AND nspname !~ '^pg_'
JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname <> 'information_schema')";

// Lists the application's own functions, and those that run a query which they are given as text.
constexpr const char* kOpaqueFunctions = R"(
SELECT p.oid FROM pg_catalog.pg_proc p
JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
JOIN pg_catalog.pg_language l ON l.oid = prolang
WHERE prosecdef OR proname ~ '_to_xml|^(dblink|crosstab|connectby|ts_stat|ts_rewrite)'
  OR (lanname NOT IN ('c', 'internal') AND nspname <> 'pg_catalog'
    AND NOT (nspname = 'auth' AND proname IN ('uid', 'jwt', 'role', 'email'))
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend
      WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid = p.oid AND deptype = 'e')))";

// Lists each view's parse tree, and whether it accepts INSERT, UPDATE and DELETE. A foreign table
// has no tree.
constexpr const char* kTreesOfViews = R"(
SELECT c.oid, ev_action::text, events & 8 > 0, events & 4 > 0, events & 16 > 0
FROM pg_catalog.pg_class c LEFT JOIN pg_catalog.pg_rewrite ON ev_class = c.oid AND ev_type = '1',
  LATERAL (SELECT CASE relkind WHEN 'v' THEN pg_catalog.pg_relation_is_updatable(c.oid, true)
    ELSE 0 END) takes(events)
WHERE relkind IN ('v', 'm', 'f') AND NOT relispartition AND c.oid >= 16384)";

constexpr const char* kTreesOfGeneratedColumns = R"(
SELECT adrelid, attname, adbin::text FROM pg_catalog.pg_attrdef
JOIN pg_catalog.pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated <> '')";

constexpr const char* kAncestors = R"(
WITH RECURSIVE ancestors(child, ancestor) AS (
  SELECT inhrelid, inhparent FROM pg_catalog.pg_inherits
  UNION SELECT child, inhparent FROM ancestors JOIN pg_catalog.pg_inherits ON inhrelid = ancestor)
SELECT child, ancestor FROM ancestors)";

// For each table, those that it inherits from and those that inherit from it. They share rows.
using RelatedTables = std::map<std::string, Strings>;

void addInheritance(Lineage& lineage, const std::set<ColumnName>& of, const RelatedTables& related,
                    const Catalog& catalog) {
  for (const ColumnName& column : of) {
    if (!related.contains(column.entity)) continue;
    for (const std::string& name : related.at(column.entity)) {
      const Entity* other = catalog.find(name);
      if (other != nullptr && (column.field.empty() || other->field(column.field) != nullptr))
        lineage.columns.insert({name, column.field});
    }
  }
}

void addInheritance(Entity& entity, const RelatedTables& related, const Catalog& catalog) {
  if (!entity.is_view && !related.contains(entity.name)) return;
  addInheritance(entity.inputs.rows, {{entity.name, ""}}, related, catalog);
  for (const Field& field : entity.fields) {
    Lineage& lineage =
        entity.inputs.fields.emplace(field.name, Lineage{.is_copy = true}).first->second;
    std::set<ColumnName> columns = lineage.columns;
    columns.insert({entity.name, field.name});
    addInheritance(lineage, columns, related, catalog);
  }
}

}  // namespace

Status describePostgresViews(PgConnection& connection, Catalog& catalog) {
  PgPipeline pipeline;
  pipeline.add({"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"});
  const size_t columns = pipeline.add({kNamesOfColumns});
  const size_t functions = pipeline.add({kOpaqueFunctions});
  const size_t operators =
      pipeline.add({"SELECT oid FROM pg_catalog.pg_operator WHERE oprname = '='"});
  const size_t views = pipeline.add({kTreesOfViews});
  const size_t generated = pipeline.add({kTreesOfGeneratedColumns});
  const size_t ancestors = pipeline.add({kAncestors});
  pipeline.add({"ROLLBACK"});
  ASSIGN_OR_RETURN(const PgResults results,
                   connection.run(pipeline.statements, secondsFromNow(kViewSeconds)));
  PgNames names;
  for (const Strings& row : results[columns].texts()) {
    PgNames::Relation& relation = names.relations[row[0]];
    relation.entity = entityName(row[1], row[2]);
    relation.columns[parseInteger(row[3]).value_or(0)] = row[4];
  }
  for (const Strings& row : results[functions].texts()) names.opaque_functions.insert(row[0]);
  for (const Strings& row : results[operators].texts()) names.equality_operators.insert(row[0]);
  const auto entity_of = [&](const std::string& oid) {
    return names.relations.contains(oid) ? names.relations.at(oid).entity : "";
  };

  std::map<std::string, ViewInputs> direct;
  std::set<ColumnName> computed_times;
  const Strings operations{"create", "update", "delete"};
  for (const Strings& row : results[views].texts()) {
    const std::string name = entity_of(row[0]);
    if (name.empty()) continue;
    direct[name] = inputsOfPgView(row[0], row[1], names, computed_times);
    for (size_t i = 0; catalog.entities.contains(name) && i < operations.size(); ++i) {
      if (row[2 + i] == "t") catalog.entities.at(name).view_writes.push_back(operations[i]);
    }
  }
  for (const Strings& row : results[generated].texts())
    direct[entity_of(row[0])].fields[row[1]] = lineageOfPgExpression(row[0], row[2], names);
  RelatedTables related;
  for (const Strings& row : results[ancestors].texts()) {
    const std::string child = entity_of(row[0]);
    const std::string ancestor = entity_of(row[1]);
    if (child == ancestor) continue;  // A partition has the name of its table.
    related[child].push_back(ancestor);
    related[ancestor].push_back(child);
  }
  for (auto& [name, entity] : catalog.entities) {
    entity.inputs = withIndirectInputs(name, direct);
    addInheritance(entity, related, catalog);
    for (Field& field : entity.fields)
      field.is_as_written = computed_times.contains({name, field.name});
  }
  return {};
}

}  // namespace postern
