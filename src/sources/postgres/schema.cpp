#include "sources/postgres/schema.h"

#include <array>
#include <map>

#include "sources/postgres/row_security.h"
#include "sources/postgres/schema_queries.h"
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

// numeric's modifier, less a header of 4, holds the scale in its low 11 bits, with a sign.
int scaleOf(int64_t modifier) {
  constexpr int64_t kHeader = 4;
  return modifier < kHeader ? Field::kNoScale
                            : std::max(int(((modifier - kHeader) & 0x7FF) ^ 0x400) - 0x400, 0);
}

class PgCatalogBuilder {
 public:
  PgCatalogBuilder(const PgSchemaFacts& facts, const SchemaChoice& choice)
      : facts_(facts), choice_(choice) {
    for (const Strings& row : facts.types) types_[row[0]] = &row;
    for (const Strings& row : facts.labels) labels_[row[0]].push_back(row[1]);
  }

  Catalog build() {
    for (const Strings& row : facts_.relations) addRelation(row);
    for (const Strings& row : facts_.columns) addColumn(row);
    for (const Strings& row : facts_.unique) addUniqueIndex(row);
    connectRelations();
    const bool has_policies =
        std::any_of(facts_.relations.begin(), facts_.relations.end(),
                    [](const Strings& row) { return row[2] == "guarded" || row[2] == "bypassed"; });
    for (const Strings& row : facts_.relations) addEntity(tables_.at(row[4]), has_policies);
    for (const Strings& row : facts_.foreign_keys) addForeignKey(row);
    for (auto& [name, entity] : catalog_.entities) entity.nameRelations();
    return std::move(catalog_);
  }

 private:
  struct Table {
    Entity entity;
    SecuredRelation security;
    std::map<std::string, std::string> columns;  // By number.
    Strings unreadable;
    Table* whole = nullptr;  // Of a partition.
    bool is_partition = false;
    bool is_listed = false;
    bool may_use_schema = false;
    bool has_row_places = false;  // The role can read its rows' ctid.
  };

  Table* find(const std::string& oid) {
    const auto found = tables_.find(oid);
    return found == tables_.end() ? nullptr : &found->second;
  }

  bool isListed(const std::string& schema) const {
    if (schema == kStateSchema || schema == kPrivateSchema) return false;
    if (!choice_.schemas.empty()) return contains(choice_.schemas, schema);
    return facts_.role[3] != "t" || !contains(kSupabaseSchemas, schema);
  }

  void addRelation(const Strings& row) {
    Table& table = tables_[row[4]];
    Entity& entity = table.entity;
    entity.schema = row[5];
    entity.table = row[1];
    entity.name = entityName(entity.schema, entity.table);
    entity.description = row[7];
    entity.is_view = row[6] != "r" && row[6] != "p";
    entity.computes = entity.is_view && row[6] != "m";
    // A key does not hold across the tables that inherit from this one.
    entity.key_is_certain = row[6] == "p" || row[10] != "t";
    table.security = {entity.name, {row[0], row[1], row[2], row[3]}};
    table.is_partition = row[8] == "t";
    table.is_listed = isListed(entity.schema) && !table.is_partition && row[9] != "t" &&
                      !contains(kProposalTables, entity.name);
    table.may_use_schema = row[11] == "t";
    table.has_row_places = row[12] == "t";
  }

  void applyType(const std::string& oid, int64_t modifier, Field& field, bool is_domain) const {
    const Strings& type = *types_.at(oid);
    if (type[2] == "d")
      return applyType(type[3], std::max(modifier, parseInteger(type[4]).value_or(-1)), field,
                       true);
    if (!type[5].empty()) {
      applyType(type[5], -1, field, false);
      if (field.isRange()) field.native = kOtherType;
      field.type = Type::Array;
      field.native += "[]";
      return;
    }
    // A domain over one of the application's own types has no operators.
    const std::string_view own_kind = type[2] == "e"   ? kEnumType
                                      : type[2] == "r" ? kRangeType
                                      : type[2] == "m" ? kMultirangeType
                                                       : kOtherType;
    const PgType& known =
        pgType(type[1].empty() && !is_domain ? own_kind : std::string_view(type[1]));
    field.type = known.type;
    field.native = known.name;
    if (known.name == "numeric") field.scale = scaleOf(modifier);
    if (labels_.contains(oid)) field.choices = labels_.at(oid);
  }

  void addColumn(const Strings& row) {
    Table& table = tables_.at(row[0]);
    Field field{.name = row[2], .nullable = row[5] != "t", .description = row[6]};
    applyType(row[3], parseInteger(row[4]).value_or(-1), field, false);
    table.columns[row[1]] = field.name;
    if (row[7] != "t" || !table.may_use_schema) table.unreadable.push_back(field.name);
    table.entity.computes |= row[8] == "t";
    table.entity.fields.push_back(std::move(field));
  }

  // Empty unless the role may read them all.
  static Strings columnNames(const Table& table, const std::string& numbers, const Table& reader) {
    Strings names;
    for (const std::string& number : split(numbers, ' ')) {
      names.push_back(table.columns.at(number));
      if (contains(reader.unreadable, names.back())) return {};
    }
    return names;
  }

  void addUniqueIndex(const Strings& row) {
    Table* table = find(row[0]);
    if (table == nullptr) return;
    const Strings names = columnNames(*table, row[2], *table);
    row[1] == "t" ? void(table->entity.key = names) : table->entity.unique.push_back(names);
  }

  void connectRelations() {
    for (const Strings& row : facts_.parents) {
      Table* child = find(row[0]);
      if (child != nullptr && child->is_partition) child->whole = find(row[1]);
    }
    for (const Strings& row : facts_.view_reads) {
      Table* view = find(row[0]);
      const Table* read = find(row[1]);
      if (view == nullptr || read == nullptr) continue;
      if (!contains(view->security.reads, &read->security))
        view->security.reads.push_back(&read->security);
    }
    for (const Strings& row : facts_.view_calls) {
      if (Table* view = find(row[0])) view->security.opaque_function = row[1];
    }
  }

  void addEntity(Table& table, bool has_policies) {
    table.is_listed &= !table.entity.fields.empty() && catalog_.find(table.entity.name) == nullptr;
    if (!table.is_listed) return;
    Entity& entity = catalog_.entities[table.entity.name] = table.entity;
    entity.key_is_certain &= !entity.key.empty();
    // A ctid tells rows apart only within one partition or child table.
    if (entity.key.empty() && table.has_row_places) entity.row_id = "tableoid ctid";
    const ReadingRole role{facts_.role[0], facts_.role[1] == "t", facts_.role[2] == "t"};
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
  void addForeignKey(const Strings& row) {
    const Table* holder = find(row[0]);
    const Table* parent = find(row[2]);
    if (holder == nullptr || parent == nullptr) return;
    const Table& child = wholeOf(*holder);
    if (!child.is_listed || !parent->is_listed) return;
    const Strings columns = columnNames(*holder, row[1], child);
    const Strings parent_columns = columnNames(*parent, row[3], *parent);
    if (!columns.empty() && !parent_columns.empty())
      catalog_.link(child.entity.name, columns, parent->entity.name, parent_columns);
  }

  const PgSchemaFacts& facts_;
  const SchemaChoice& choice_;
  std::map<std::string, const Strings*> types_;
  std::map<std::string, Strings> labels_;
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
