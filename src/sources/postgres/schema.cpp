#include "sources/postgres/schema.h"

#include <array>
#include <map>

#include "sources/postgres/postgres_driver.h"
#include "sources/postgres/row_security.h"
#include "sources/postgres/types.h"
#include "sources/proposal_tables.h"
#include "state/store.h"

namespace postern {
namespace {

constexpr int kSchemaSeconds = 60;

constexpr const char* kRoleQuery = R"(
SELECT session_user, (SELECT pg_catalog.pg_has_role(session_user, oid, CASE
    WHEN current_setting('server_version_num')::int >= 160000 THEN 'SET' ELSE 'MEMBER' END)
  FROM pg_catalog.pg_roles WHERE rolname = $1))";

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

// Returns the role that reads will run as. That is `wanted`, or else "authenticated" if the login
// may become it. It is empty for the login's own role.
Result<std::string> chooseRole(PgConnection& connection, const std::string& wanted) {
  if (wanted == kLoginRole) return std::string();
  const std::string role = wanted.empty() ? "authenticated" : wanted;
  ASSIGN_OR_RETURN(const auto rows,
                   connection.query({kRoleQuery, {role}}, secondsFromNow(kSchemaSeconds)));
  const Strings& row = rows.at(0);
  if (row[1] == "t") return role;
  if (wanted.empty()) return std::string();
  if (row[1].empty()) return fail(Code::InvalidConfig, "There is no role {}.", inQuotes(role));
  return fail(Code::InvalidConfig, "The login {0} may not become role {1}. Run GRANT {1} TO {0}.",
              quoteIdentifier(row[0]), quoteIdentifier(role));
}

// Reads the application's own tables and views, as the reading role sees them. A partition counts
// as its table. pg_catalog gives relations and types by OID, and columns by number.
class PgCatalogBuilder {
 public:
  explicit PgCatalogBuilder(const SchemaChoice& choice) : choice_(choice) {}

  Result<Catalog> read(PgConnection& connection, const std::string& role);

 private:
  struct DataType {
    std::string name;  // Empty unless the type is built in.
    std::string kind;  // As pg_type.typtype has it.
    std::string base;  // The base type of a domain.
    std::string modifier;
    std::string element;  // The type of an array's elements.
    Strings labels;       // An enumeration's values, in order.
  };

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
    return !is_supabase_ || !contains(kSupabaseSchemas, schema);
  }

  void addRelation(PgCells row) {
    const Safeguard safeguard{row.text(), row.text(), Safeguard::stateNamed(row.text()),
                              row.text()};
    Table& table = *in_order_.emplace_back(&tables_[row.text()]);
    Entity& entity = table.entity;
    entity.schema = row.text();
    const std::string kind = row.text();
    entity.description = row.text();
    table.is_partition = row.flag();
    const bool is_in_extension = row.flag();
    const bool has_children = row.flag();
    table.may_use_schema = row.flag();
    table.may_read_ctid = row.flag();

    entity.table = safeguard.name;
    entity.name = entityName(entity.schema, entity.table);
    const bool is_partitioned = kind == "p";
    const bool is_materialized = kind == "m";
    entity.is_view = kind != "r" && !is_partitioned;
    entity.computes = entity.is_view && !is_materialized;
    // A key does not hold across the tables that inherit from this one.
    entity.key_is_certain = is_partitioned || !has_children;
    table.security = {entity.name, safeguard};
    table.is_listed = isListed(entity.schema) && !table.is_partition && !is_in_extension &&
                      !contains(kProposalTables, entity.name);
    has_policies_ |= safeguard.state == Safeguard::State::Guarded ||
                     safeguard.state == Safeguard::State::Bypassed;
  }

  void applyType(const std::string& oid, int64_t modifier, Field& field, bool is_domain) const {
    const DataType& type = types_.at(oid);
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

  void addColumn(PgCells row) {
    Table& table = tables_.at(row.text());
    const std::string number = row.text();
    Field field{.name = row.text()};
    const std::string type = row.text();
    const int64_t modifier = parseInteger(row.text()).value_or(-1);
    field.nullable = !row.flag();
    field.description = row.text();
    const bool may_be_read = row.flag();
    table.entity.computes |= row.flag();

    applyType(type, modifier, field, false);
    table.columns[number] = field.name;
    if (!may_be_read || !table.may_use_schema) table.unreadable.push_back(field.name);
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

  void addUniqueIndex(PgCells row) {
    Table* table = find(row.text());
    if (table == nullptr) return;
    const bool is_primary = row.flag();
    const Strings names = columnNames(*table, row.text(), *table);
    is_primary ? void(table->entity.key = names) : table->entity.unique.push_back(names);
  }

  void connectRelations(const PgResult& parents, const PgResult& reads, const PgResult& calls) {
    for (const Strings& row : parents.texts()) {
      Table* child = find(row[0]);
      if (child != nullptr && child->is_partition) child->whole = find(row[1]);
    }
    for (const Strings& row : reads.texts()) {
      Table* view = find(row[0]);
      const Table* input = find(row[1]);
      if (view == nullptr || input == nullptr) continue;
      if (!contains(view->security.reads, &input->security))
        view->security.reads.push_back(&input->security);
    }
    for (const Strings& row : calls.texts()) {
      if (Table* view = find(row[0])) view->security.opaque_function = row[1];
    }
  }

  void addEntity(Table& table) {
    table.is_listed &= !table.entity.fields.empty() && catalog_.find(table.entity.name) == nullptr;
    if (!table.is_listed) return;
    Entity& entity = catalog_.entities[table.entity.name] = table.entity;
    entity.key_is_certain &= !entity.key.empty();
    // A ctid tells rows apart only within one partition or child table.
    if (entity.key.empty() && table.may_read_ctid) entity.row_id = "tableoid ctid";
    judgeRowSecurity(table.security, role_, has_policies_, entity);
    if (table.unreadable.size() < entity.fields.size()) {
      std::erase_if(entity.fields,
                    [&](const Field& field) { return contains(table.unreadable, field.name); });
      return;
    }
    const std::string schema = quoteIdentifier(entity.schema);
    entity.bypasses_rls = false;
    entity.obstacle = fmt::format(
        R"(Role {} may not read {}. Run GRANT {} TO {}, or choose another role with "postgres": {{"role": "NAME"}}.)",
        role_.name, entity.name,
        table.may_use_schema ? fmt::format("SELECT ON {}.{}", schema, quoteIdentifier(entity.table))
                             : "USAGE ON SCHEMA " + schema,
        quoteIdentifier(role_.name));
  }

  static const Table& wholeOf(const Table& table) {
    return table.whole == nullptr ? table : wholeOf(*table.whole);
  }

  // Before PostgreSQL 11 only partitions could have foreign keys, and many schemas still do that.
  void addForeignKey(PgCells row) {
    const Table* holder = find(row.text());
    const std::string numbers = row.text();
    const Table* parent = find(row.text());
    if (holder == nullptr || parent == nullptr) return;
    const Table& child = wholeOf(*holder);
    if (!child.is_listed || !parent->is_listed) return;
    const Strings columns = columnNames(*holder, numbers, child);
    const Strings parent_columns = columnNames(*parent, row.text(), *parent);
    if (!columns.empty() && !parent_columns.empty())
      catalog_.link(child.entity.name, columns, parent->entity.name, parent_columns);
  }

  const SchemaChoice& choice_;
  ReadingRole role_{};
  bool is_supabase_ = false;
  bool has_policies_ = false;
  std::map<std::string, DataType> types_;
  std::map<std::string, Table> tables_;
  std::vector<Table*> in_order_;  // Where two tables would have one name, the first gets it.
  Catalog catalog_;
};

Result<Catalog> PgCatalogBuilder::read(PgConnection& connection, const std::string& role) {
  const std::string all_relations =
      "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname !~ '^pg_' AND "
      "n.nspname <> 'information_schema' AND c.relkind IN ('r', 'p', 'v', 'm', 'f')";
  const std::string dependencies =
      "pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND "
      "r.ev_type = '1'";
  PgPipeline pipeline;
  pipeline.add({"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"});
  pipeline.add(
      {"SELECT pg_catalog.set_config('search_path', 'pg_catalog', true), "
       "pg_catalog.set_config('role', $1, true)",
       {role.empty() ? std::string(kLoginRole) : role}});
  const size_t reader = pipeline.add(
      {R"(SELECT rolname, rolsuper, rolbypassrls, EXISTS (SELECT FROM pg_proc p JOIN pg_namespace n
           ON n.oid = pronamespace WHERE nspname = 'auth' AND proname = 'uid')
         FROM pg_roles WHERE rolname = current_user)"});
  const size_t relations = pipeline.add(
      {fmt::format(R"(SELECT {}, c.oid, n.nspname, c.relkind, obj_description(c.oid, 'pg_class'),
           c.relispartition, EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass
             AND objid = c.oid AND deptype = 'e'),
           c.relhassubclass, has_schema_privilege(n.oid, 'USAGE'),
           c.relkind IN ('r', 'p', 'm') AND has_table_privilege(c.oid, 'SELECT')
         FROM {} ORDER BY n.nspname <> 'public', n.nspname, c.relname)",
                   safeguardColumns(), all_relations)});
  const size_t columns = pipeline.add(
      {fmt::format(R"(SELECT attrelid, attnum, attname, atttypid, atttypmod, attnotnull,
           col_description(attrelid, attnum), has_column_privilege(attrelid, attnum, 'SELECT'),
           attgenerated = 'v'
         FROM {} JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
         ORDER BY attrelid, attnum)",
                   all_relations)});
  const size_t types =
      pipeline.add({R"(SELECT oid, CASE WHEN typnamespace = 'pg_catalog'::regnamespace
             OR (typname = 'citext' AND typtype = 'b') THEN typname END,
           typtype, typbasetype, typtypmod, CASE WHEN typinput = 'array_in'::regproc THEN typelem END
         FROM pg_type)"});
  const size_t labels =
      pipeline.add({"SELECT enumtypid, enumlabel FROM pg_enum ORDER BY enumtypid, enumsortorder"});
  const size_t indexes = pipeline.add(
      {R"(SELECT indrelid, indisprimary, array_to_string((indkey::int2[])[0:indnkeyatts - 1], ' ')
         FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
         ORDER BY 1, 3)"});
  const size_t links = pipeline.add(
      {R"(SELECT conrelid, array_to_string(conkey, ' '), confrelid, array_to_string(confkey, ' ')
         FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY conname, conkey)"});
  const size_t parents =
      pipeline.add({"SELECT inhrelid, inhparent FROM pg_inherits ORDER BY inhseqno"});
  const size_t view_reads =
      pipeline.add({fmt::format(R"(SELECT DISTINCT r.ev_class, d.refobjid FROM {}
         WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class ORDER BY 1, 2)",
                                dependencies)});
  const size_t view_calls = pipeline.add(
      {fmt::format(R"(SELECT r.ev_class, p.oid::regproc FROM {} JOIN pg_proc p ON p.oid = d.refobjid
         WHERE d.refclassid = 'pg_proc'::regclass AND (p.prosecdef
           OR (p.prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
             AND p.oid::regproc::text NOT IN ('auth.uid', 'auth.jwt', 'auth.role', 'auth.email')
             AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass
               AND objid = p.oid AND deptype = 'e'))) ORDER BY 1, 2)",
                   dependencies)});
  pipeline.add({"ROLLBACK"});
  ASSIGN_OR_RETURN(const PgResults results,
                   connection.run(pipeline.statements, secondsFromNow(kSchemaSeconds)));

  PgCells own(results[reader], 0);
  role_ = {own.text(), own.flag(), own.flag()};
  is_supabase_ = own.flag();
  for (const Strings& row : results[types].texts())
    types_[row[0]] = {row[1], row[2], row[3], row[4], row[5]};
  for (const Strings& row : results[labels].texts()) types_[row[0]].labels.push_back(row[1]);
  for (size_t i = 0; i < results[relations].size(); ++i) addRelation({results[relations], i});
  for (size_t i = 0; i < results[columns].size(); ++i) addColumn({results[columns], i});
  for (size_t i = 0; i < results[indexes].size(); ++i) addUniqueIndex({results[indexes], i});
  connectRelations(results[parents], results[view_reads], results[view_calls]);
  for (Table* table : in_order_) addEntity(*table);
  for (size_t i = 0; i < results[links].size(); ++i) addForeignKey({results[links], i});
  for (auto& [name, entity] : catalog_.entities) entity.nameRelations();
  return std::move(catalog_);
}

Result<Catalog> askForCatalog(const std::string& url, const SchemaChoice& choice) {
  ASSIGN_OR_RETURN(const auto connection, PgConnection::open(url));
  ASSIGN_OR_RETURN(std::string role, chooseRole(*connection, choice.role));
  ASSIGN_OR_RETURN(Catalog catalog, PgCatalogBuilder(choice).read(*connection, role));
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

Result<Catalog> PostgresDriver::readCatalog(const std::string& url, const Path& /*folder*/,
                                            const SchemaChoice& choice) const {
  auto catalog = askForCatalog(url, choice);
  if (catalog || catalog.error().detail.empty()) return catalog;
  return fail(Code::Unavailable, "Cannot read the PostgreSQL database: {}.",
              catalog.error().detail);
}

// The server's start time identifies it, even through a pooler.
Result<std::string> PostgresDriver::identity(const std::string& url, const Path& /*folder*/) const {
  const PgStatement question{
      "SELECT extract(epoch FROM pg_catalog.pg_postmaster_start_time()), current_database()"};
  const auto connection = PgConnection::open(url);
  auto rows =
      connection ? (*connection)->query(question, secondsFromNow(5)) : fail(connection.error());
  if (rows) return join(rows->at(0), " ");
  if (rows.error().code == Code::SourceFault) rows.error().code = Code::Unavailable;
  return fail(rows.error());
}

}  // namespace postern
