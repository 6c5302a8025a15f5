#include "sources/postgres/schema_queries.h"

namespace postern {
namespace {

constexpr int kSchemaSeconds = 60;

constexpr const char* kRoleQuery = R"(
SELECT session_user, (SELECT pg_catalog.pg_has_role(session_user, oid, CASE
    WHEN current_setting('server_version_num')::int >= 160000 THEN 'SET' ELSE 'MEMBER' END)
  FROM pg_catalog.pg_roles WHERE rolname = $1))";

// Returns what `read` makes of each row's cells.
template <typename Read>
auto readRows(const PgResult& result, const Read& read) {
  std::vector<decltype(read(std::declval<PgCells&>()))> rows;
  rows.reserve(result.size());
  for (size_t row = 0; row < result.size(); ++row) {
    PgCells cells(result, row);
    rows.push_back(read(cells));
  }
  return rows;
}

// A braced list is evaluated from left to right, which these functions rely on.
PgSchemaFacts::Relation relationIn(PgCells& row) {
  return {{row.text(), row.text(), row.text(), row.text()},
          row.text(),
          row.text(),
          row.text(),
          row.text(),
          row.flag(),
          row.flag(),
          row.flag(),
          row.flag(),
          row.flag()};
}

PgSchemaFacts::Column columnIn(PgCells& row) {
  return {row.text(), row.text(), row.text(), row.text(), row.text(),
          row.flag(), row.text(), row.flag(), row.flag()};
}

PgSchemaFacts::UniqueIndex uniqueIndexIn(PgCells& row) {
  return {row.text(), row.flag(), row.text()};
}

PgSchemaFacts::Reference referenceIn(PgCells& row) {
  return {row.text(), row.text(), row.text(), row.text()};
}

std::pair<std::string, std::string> pairIn(PgCells& row) {
  std::string first = row.text();
  return {std::move(first), row.text()};
}

}  // namespace

Result<std::string> chooseRole(PgConnection& connection, const std::string& wanted) {
  if (wanted == kLoginRole) return std::string();
  const std::string role = wanted.empty() ? "authenticated" : wanted;
  const PgStatement question{kRoleQuery, {role}};
  ASSIGN_OR_RETURN(const PgResults answer,
                   connection.run({&question, 1}, secondsFromNow(kSchemaSeconds)));
  const Strings row = answer[0].texts().at(0);
  if (row[1] == "t") return role;
  if (wanted.empty()) return std::string();
  if (row[1].empty()) return fail(Code::InvalidConfig, "There is no role {}.", inQuotes(role));
  return fail(Code::InvalidConfig, "The login {0} may not become role {1}. Run GRANT {1} TO {0}.",
              quoteIdentifier(row[0]), quoteIdentifier(role));
}

Result<PgSchemaFacts> askSchemaFacts(PgConnection& connection, const std::string& role) {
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
  const size_t unique_indexes = pipeline.add(
      {R"(SELECT indrelid, indisprimary, array_to_string((indkey::int2[])[0:indnkeyatts - 1], ' ')
         FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
         ORDER BY 1, 3)"});
  const size_t foreign_keys = pipeline.add(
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
  PgSchemaFacts facts{.role = {own.text(), own.flag(), own.flag()},
                      .is_supabase = own.flag(),
                      .relations = readRows(results[relations], relationIn),
                      .columns = readRows(results[columns], columnIn),
                      .unique_indexes = readRows(results[unique_indexes], uniqueIndexIn),
                      .foreign_keys = readRows(results[foreign_keys], referenceIn),
                      .parents = readRows(results[parents], pairIn),
                      .view_reads = readRows(results[view_reads], pairIn),
                      .view_calls = readRows(results[view_calls], pairIn)};
  for (size_t row = 0; row < results[types].size(); ++row) {
    PgCells cells(results[types], row);
    PgSchemaFacts::DataType& type = facts.types[cells.text()];
    type = {cells.text(), cells.text(), cells.text(), cells.text(), cells.text()};
  }
  for (auto& [type, label] : readRows(results[labels], pairIn))
    facts.types[type].labels.push_back(std::move(label));
  return facts;
}

}  // namespace postern
