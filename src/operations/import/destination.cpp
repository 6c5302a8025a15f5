#include "operations/import/destination.h"

#include "base/crypto.h"
#include "config/entity_config.h"
#include "query/catalog/stored_zones.h"
#include "query/filter/parser.h"
#include "query/filter/rule.h"
#include "sources/sources.h"

namespace postern {
namespace {

// Writes only the part of the rule that names the tenant, since a row that fails the rest is still
// the tenant's.
std::string ownershipSql(const Destination& destination, const Filter& rule,
                         const std::string& alias) {
  if (rule.kind == Filter::Kind::Compare) {  // A tenant's id holds no quote.
    return fmt::format("CAST({}.{} AS text){} = '{}'", alias, quoteIdentifier(rule.field->name),
                       destination.loading->syntax().exact_collation, destination.tenant);
  }
  Strings parts;
  if (rule.kind == Filter::Kind::Related) {
    const std::string other = alias + "r";
    for (size_t i = 0; i < rule.relation->local.size(); ++i) {
      parts.push_back(fmt::format("{}.{} = {}.{}", other, quoteIdentifier(rule.relation->remote[i]),
                                  alias, quoteIdentifier(rule.relation->local[i])));
    }
    parts.push_back(ownershipSql(destination, rule.children[0], other));
    return fmt::format("EXISTS (SELECT 1 FROM {} AS {} WHERE {})",
                       destination.loading->tableName(*rule.target), other, join(parts, " AND "));
  }
  for (const Filter& child : rule.children) {
    if (confinesToTenant(child)) parts.push_back(ownershipSql(destination, child, alias));
  }
  if (parts.empty()) return "1 = 0";
  return "(" + join(parts, rule.kind == Filter::Kind::All ? " AND " : " OR ") + ")";
}

void findTenantFields(const Filter& rule, Strings& fields) {
  if (rule.kind == Filter::Kind::Compare && confinesToTenant(rule) &&
      !contains(fields, rule.field->name))
    fields.push_back(rule.field->name);
  if (rule.kind != Filter::Kind::All) return;
  for (const Filter& child : rule.children) findTenantFields(child, fields);
}

Result<const Entity*> findTable(const Catalog& catalog, const std::string& name) {
  const Entity* table = catalog.find(name);
  if (table == nullptr) {
    return fail(Code::UnknownEntity, "The source has no table {}. {}", inQuotes(name),
                suggestion(name, catalog.names()));
  }
  if (table->is_view)
    return fail(Code::NotAllowed, "{} is a view. Load the table behind it.", table->name);
  return table;
}

// Applies the config's keys and relations to the catalog, and returns each entity's "tenant".
Result<std::map<std::string, Json>> applyEntityConfig(const Config& config, Catalog& catalog,
                                                      bool checks_rls) {
  ConfigProblems problems(config.file);
  const ConfigNode listed = ConfigNode(config.file, problems)["entities"];
  assignStoredZones(catalog, config.stored_time_zone, config.settings.time_zone);
  for (auto& [name, entity] : catalog.entities) applyNotesAndKey(listed[name], entity);
  for (auto& [name, entity] : catalog.entities) applyRelations(listed[name], entity, catalog);
  std::map<std::string, Json> rules;
  for (const auto& [name, entity] : catalog.entities) {
    const ConfigNode rule = listed[name]["tenant"];
    if (!rule || (rule.json() == "rls" && !checks_rls)) continue;
    rules[name] = readExposure(listed[name], entity, catalog, {}).tenant;
  }
  RETURN_IF_ERROR(problems.status());
  return rules;
}

Status checkMayShare(const ImportContext& context, const std::string& entity, const Json& rule) {
  if (rule.is_null()) {
    return fail(
        Code::NotAllowed,
        "Tenants share this source, and nothing says whose the rows of {} are. {}", entity,
        R"(Give it a rule in the config, such as "tenant": {"org_id": "{{user.tenant}}"}, or mark it "tenant": "common".)");
  }
  if (rule == "common" && context.tenant.id != kDefaultTenant) {
    return fail(Code::NotAllowed,
                "{} is common to all tenants, so its rows would not be {}'s alone. To load them "
                "for everyone, leave out --tenant.",
                entity, context.tenant.id);
  }
  return {};
}

Status beginLoading(const ImportContext& context, const std::string& url,
                    Destination& destination) {
  ASSIGN_OR_RETURN(destination.loading, loadingFor(url));
  ASSIGN_OR_RETURN(destination.database, beginAsOwner(url, context.config.folder, context.role));
  return {};
}

}  // namespace

std::string Destination::owns(const Entity& entity, const std::string& alias) const {
  const auto rule = tenant_rules.find(entity.name);
  if (rule == tenant_rules.end()) return "1 = 1";
  return ownershipSql(*this, parseRule(rule->second, entity, catalog).value(), alias);
}

bool Destination::makesKeys() const {
  return std::all_of(table->key.begin(), table->key.end(), [&](const std::string& name) {
    const ColumnFacts& column = facts.columns.at(name);
    return column.is_numbered || !column.default_sql.empty() || contains(tenant_fields, name);
  });
}

Result<Destination> openDestination(const ImportContext& context, const std::string& entity) {
  if (driverFor(context.source()).isMirrored()) {
    return fail(Code::NotAllowed,
                "Tenant {} has its records in Airtable, which Postern only reads. Add them to the "
                "base there.",
                context.tenant.id);
  }
  const Config& config = context.config;
  const bool is_shared = context.tenant.shares_source;
  const bool is_under_policies =
      is_shared && member(member(member(config.file.root, "entities"), entity), "tenant") == "rls";
  SchemaChoice choice = context.schemaChoice();
  if (is_under_policies && context.role.empty()) choice = config.schema_choice;

  Destination destination{.tenant = context.tenant.id};
  Catalog& catalog = destination.catalog;
  ASSIGN_OR_RETURN(catalog, readSourceCatalog(context.source(), config.folder, choice));
  ASSIGN_OR_RETURN(destination.table, findTable(catalog, entity));
  ASSIGN_OR_RETURN(auto rules, applyEntityConfig(config, catalog, is_under_policies));
  const Json rule = rules[entity];
  if (rule.is_object()) {
    ASSIGN_OR_RETURN(const Filter filter, parseRule(rule, *destination.table, catalog));
    findTenantFields(filter, destination.tenant_fields);
  }
  if (is_shared) {
    RETURN_IF_ERROR(checkMayShare(context, entity, rule));
    destination.is_confined = rule != "common";
    std::erase_if(rules, [](const auto& entry) { return !entry.second.is_object(); });
    if (destination.is_confined) destination.tenant_rules = std::move(rules);
  }

  RETURN_IF_ERROR(beginLoading(context, context.source(), destination));
  if (is_under_policies)
    RETURN_IF_ERROR(destination.database->obeyPolicies(context.tenant, catalog));
  ASSIGN_OR_RETURN(destination.facts, destination.database->factsOf(*destination.table));
  return destination;
}

Result<Destination> openCorpus(const ImportContext& context, const std::string& url) {
  const Path& folder = context.config.folder;
  const SchemaChoice choice{context.schemaChoice().role};
  const std::string name(kCorpusTable);
  auto catalog = readSourceCatalog(url, folder, choice);
  if (!catalog && catalog.error().code != Code::NotFound) return fail(catalog.error());
  if (!catalog || catalog->find(name) == nullptr) {
    ASSIGN_OR_RETURN(const auto fresh, beginAsOwner(url, folder, context.role, true));
    RETURN_IF_ERROR(fresh->createCorpusTable());
    RETURN_IF_ERROR(fresh->commit());
    catalog = readSourceCatalog(url, folder, choice);
  }
  Destination destination;
  ASSIGN_OR_RETURN(destination.catalog, std::move(catalog));
  ASSIGN_OR_RETURN(destination.table, findTable(destination.catalog, name));
  RETURN_IF_ERROR(beginLoading(context, url, destination));
  ASSIGN_OR_RETURN(destination.facts, destination.database->factsOf(*destination.table));
  return destination;
}

std::optional<std::string> newKey(const Field& field) {
  if (field.type != Type::Text && field.type != Type::Uuid && field.type != Type::Any) return {};
  const std::string digits = hex(randomBytes(16));  // They are written as a version 4 UUID.
  return fmt::format("{}-{}-4{}-8{}-{}", digits.substr(0, 8), digits.substr(8, 4),
                     digits.substr(13, 3), digits.substr(17, 3), digits.substr(20));
}

}  // namespace postern
