#include "sources/postgres/schema.h"

#include <array>
#include <map>

#include "sources/postgres/row_security.h"
#include "sources/postgres/schema_queries.h"
#include "sources/postgres/time_dialect.h"
#include "sources/postgres/types.h"
#include "sources/postgres/views.h"
#include "sources/proposal_tables.h"
#include "state/store.h"

namespace postern {
namespace {

constexpr auto kSupabaseSchemas = std::to_array<std::string_view>(
    {"auth", "storage", "realtime", "_realtime", "_analytics", "vault", "extensions", "graphql",
     "graphql_public", "pgsodium", "pgsodium_masks", "pgbouncer", "net", "cron",
     "supabase_functions", "supabase_migrations"});

// The modifier of a numeric, less a header of 4, holds the signed scale in its low 11 bits.
int scaleOf(int64_t modifier) {
  constexpr int64_t kHeader = 4;
  return modifier < kHeader ? Field::kNoScale
                            : std::max(int(((modifier - kHeader) & 0x7FF) ^ 0x400) - 0x400, 0);
}

class PgCatalogBuilder {
 public:
  PgCatalogBuilder(const PgSchemaFacts& facts, const SchemaChoice& choice)
      : facts_(facts), choice_(choice) {}

  Catalog build() {
    for (const auto& relation : facts_.relations) addRelation(relation);
    for (const auto& column : facts_.columns) addColumn(column);
    for (const auto& index : facts_.unique_indexes) addUniqueIndex(index);
    connectRelations();
    const bool has_policies = std::ranges::any_of(facts_.relations, [](const auto& relation) {
      return relation.safeguard.state == "guarded" || relation.safeguard.state == "bypassed";
    });
    for (const auto& relation : facts_.relations) addEntity(tables_.at(relation.oid), has_policies);
    for (const auto& key : facts_.foreign_keys) addForeignKey(key);
    for (auto& [name, entity] : catalog_.entities) entity.nameRelations();
    return std::move(catalog_);
  }

 private:
  struct Table {
    Entity entity;
    SecuredRelation security;
    std::map<std::string, std::string> columns;  // By number.
    Strings unreadable;
    Table* whole = nullptr;  // The table that a partition belongs to.
    bool is_partition = false;
    bool is_listed = false;
    bool may_use_schema = false;
    bool may_read_ctid = false;
  };

  Table* find(const std::string& oid) {
    const auto found = tables_.find(oid);
    return found == tables_.end() ? nullptr : &found->second;
  }

  bool isListed(const std::string& schema) const {
    if (schema == kStateSchema || schema == kPrivateSchema) return false;
    if (!choice_.schemas.empty()) return contains(choice_.schemas, schema);
    return !facts_.is_supabase || !contains(kSupabaseSchemas, schema);
  }

  void addRelation(const PgSchemaFacts::Relation& relation) {
    Table& table = tables_[relation.oid];
    Entity& entity = table.entity;
    entity.schema = relation.schema;
    entity.table = relation.safeguard.name;
    entity.name = entityName(entity.schema, entity.table);
    entity.description = relation.comment;
    const bool is_partitioned = relation.kind == "p";
    const bool is_materialized = relation.kind == "m";
    entity.is_view = relation.kind != "r" && !is_partitioned;
    entity.computes = entity.is_view && !is_materialized;
    // A key does not hold across the tables that inherit from this one.
    entity.key_is_certain = is_partitioned || !relation.has_children;
    table.security = {entity.name, relation.safeguard};
    table.is_partition = relation.is_partition;
    table.is_listed = isListed(entity.schema) && !relation.is_partition &&
                      !relation.is_in_extension && !contains(kProposalTables, entity.name);
    table.may_use_schema = relation.may_use_schema;
    table.may_read_ctid = relation.may_read_ctid;
  }

  void applyType(const std::string& oid, int64_t modifier, Field& field, bool is_domain) const {
    const PgSchemaFacts::DataType& type = facts_.types.at(oid);
    if (type.kind == "d")
      return applyType(type.base, std::max(modifier, parseInteger(type.modifier).value_or(-1)),
                       field, true);
    if (!type.element.empty()) {
      applyType(type.element, -1, field, false);
      if (field.isRange()) field.native = kOtherType;
      field.type = Type::Array;
      field.native += "[]";
      return;
    }
    // A domain over one of the application's own types has no operators.
    const std::string_view own_kind = type.kind == "e"   ? kEnumType
                                      : type.kind == "r" ? kRangeType
                                      : type.kind == "m" ? kMultirangeType
                                                         : kOtherType;
    const PgType& known =
        pgType(type.name.empty() && !is_domain ? own_kind : std::string_view(type.name));
    field.type = known.type;
    field.native = known.name;
    if (known.name == "numeric") field.scale = scaleOf(modifier);
    field.choices = type.labels;
  }

  void addColumn(const PgSchemaFacts::Column& column) {
    Table& table = tables_.at(column.relation);
    Field field{
        .name = column.name, .nullable = !column.is_not_null, .description = column.comment};
    applyType(column.type, parseInteger(column.modifier).value_or(-1), field, false);
    table.columns[column.number] = field.name;
    if (!column.may_be_read || !table.may_use_schema) table.unreadable.push_back(field.name);
    table.entity.computes |= column.is_computed;
    table.entity.fields.push_back(std::move(field));
  }

  // Returns the names of these columns, or nothing unless the role may read them all.
  static Strings columnNames(const Table& table, const std::string& numbers, const Table& reader) {
    Strings names;
    for (const std::string& number : split(numbers, ' ')) {
      names.push_back(table.columns.at(number));
      if (contains(reader.unreadable, names.back())) return {};
    }
    return names;
  }

  void addUniqueIndex(const PgSchemaFacts::UniqueIndex& index) {
    Table* table = find(index.relation);
    if (table == nullptr) return;
    const Strings names = columnNames(*table, index.columns, *table);
    index.is_primary ? void(table->entity.key = names) : table->entity.unique.push_back(names);
  }

  void connectRelations() {
    for (const auto& [child_oid, parent_oid] : facts_.parents) {
      Table* child = find(child_oid);
      if (child != nullptr && child->is_partition) child->whole = find(parent_oid);
    }
    for (const auto& [view_oid, read_oid] : facts_.view_reads) {
      Table* view = find(view_oid);
      const Table* read = find(read_oid);
      if (view == nullptr || read == nullptr) continue;
      if (!contains(view->security.reads, &read->security))
        view->security.reads.push_back(&read->security);
    }
    for (const auto& [view_oid, function] : facts_.view_calls) {
      if (Table* view = find(view_oid)) view->security.opaque_function = function;
    }
  }

  void addEntity(Table& table, bool has_policies) {
    table.is_listed &= !table.entity.fields.empty() && catalog_.find(table.entity.name) == nullptr;
    if (!table.is_listed) return;
    Entity& entity = catalog_.entities[table.entity.name] = table.entity;
    entity.key_is_certain &= !entity.key.empty();
    // A ctid tells rows apart only within one partition or child table.
    if (entity.key.empty() && table.may_read_ctid) entity.row_id = "tableoid ctid";
    const ReadingRole& role = facts_.role;
    judgeRowSecurity(table.security, role, has_policies, entity);
    if (table.unreadable.size() < entity.fields.size()) {
      std::erase_if(entity.fields,
                    [&](const Field& field) { return contains(table.unreadable, field.name); });
      return;
    }
    const std::string schema = quoteIdentifier(entity.schema);
    entity.bypasses_rls = false;
    entity.obstacle = fmt::format(
        R"(Role {} may not read {}. Run GRANT {} TO {}, or choose another role with "postgres": {{"role": "NAME"}}.)",
        role.name, entity.name,
        table.may_use_schema ? fmt::format("SELECT ON {}.{}", schema, quoteIdentifier(entity.table))
                             : "USAGE ON SCHEMA " + schema,
        quoteIdentifier(role.name));
  }

  static const Table& wholeOf(const Table& table) {
    return table.whole == nullptr ? table : wholeOf(*table.whole);
  }

  // Before PostgreSQL 11 only partitions could have foreign keys, and many schemas still do that.
  void addForeignKey(const PgSchemaFacts::Reference& key) {
    const Table* holder = find(key.child);
    const Table* parent = find(key.parent);
    if (holder == nullptr || parent == nullptr) return;
    const Table& child = wholeOf(*holder);
    if (!child.is_listed || !parent->is_listed) return;
    const Strings columns = columnNames(*holder, key.columns, child);
    const Strings parent_columns = columnNames(*parent, key.parent_columns, *parent);
    if (!columns.empty() && !parent_columns.empty())
      catalog_.link(child.entity.name, columns, parent->entity.name, parent_columns);
  }

  const PgSchemaFacts& facts_;
  const SchemaChoice& choice_;

  std::map<std::string, Table> tables_;
  Catalog catalog_;
};

Result<Catalog> askForCatalog(const std::string& url, const SchemaChoice& choice) {
  ASSIGN_OR_RETURN(const auto connection, PgConnection::open(url));
  ASSIGN_OR_RETURN(std::string role, chooseRole(*connection, choice.role));
  ASSIGN_OR_RETURN(const PgSchemaFacts facts, askSchemaFacts(*connection, role));
  Catalog catalog = PgCatalogBuilder(facts, choice).build();
  RETURN_IF_ERROR(describePostgresViews(*connection, catalog));
  catalog.dialect = Dialect::Postgres;
  catalog.role = std::move(role);
  RETURN_IF_ERROR(findPostgresTimeEvidence(*connection, catalog));
  return catalog;
}

}  // namespace

std::string entityName(const std::string& schema, const std::string& table) {
  return schema == "public" ? table : schema + "." + table;
}

Result<Catalog> readPostgresCatalog(const std::string& url, const SchemaChoice& choice) {
  auto catalog = askForCatalog(url, choice);
  if (catalog || catalog.error().detail.empty()) return catalog;
  return fail(Code::Unavailable, "Cannot read the PostgreSQL database: {}.",
              catalog.error().detail);
}

Result<std::string> postgresIdentity(const std::string& url) {
  ASSIGN_OR_RETURN(const auto connection, PgConnection::open(url));
  const PgStatement question{
      "SELECT extract(epoch FROM pg_catalog.pg_postmaster_start_time()), current_database()"};
  ASSIGN_OR_RETURN(const PgResults answer, connection->run({&question, 1}, secondsFromNow(5)));
  return join(answer[0].texts().at(0), " ");
}

}  // namespace postern
