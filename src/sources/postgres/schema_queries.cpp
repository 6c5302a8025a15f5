#include "sources/postgres/schema_queries.h"

#include "sources/postgres/row_security.h"

namespace postern {
namespace {

constexpr int kSchemaSeconds = 60;

constexpr const char* kRoleQuery = R"(
SELECT session_user, (SELECT pg_catalog.pg_has_role(session_user, oid, CASE
    WHEN current_setting('server_version_num')::int >= 160000 THEN 'SET' ELSE 'MEMBER' END)
  FROM pg_catalog.pg_roles WHERE rolname = $1))";

// What follows the two statements that open the transaction, in the order of PgSchemaFacts.
Strings factQueries() {
  const std::string relations =
      "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname !~ '^pg_' AND "
      "n.nspname <> 'information_schema' AND c.relkind IN ('r', 'p', 'v', 'm', 'f')";
  const std::string dependencies =
      "pg_rewrite r JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND "
      "r.ev_type = '1'";
  return {
      R"(SELECT rolname, rolsuper, rolbypassrls, EXISTS (SELECT FROM pg_proc p JOIN pg_namespace n
           ON n.oid = pronamespace WHERE nspname = 'auth' AND proname = 'uid')
         FROM pg_roles WHERE rolname = current_user)",
      fmt::format(R"(SELECT {}, c.oid, n.nspname, c.relkind, obj_description(c.oid, 'pg_class'),
           c.relispartition, EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass
             AND objid = c.oid AND deptype = 'e'),
           c.relhassubclass, has_schema_privilege(n.oid, 'USAGE'),
           c.relkind IN ('r', 'p', 'm') AND has_table_privilege(c.oid, 'SELECT')
         FROM {} ORDER BY n.nspname <> 'public', n.nspname, c.relname)",
                  safeguardColumns(), relations),
      fmt::format(R"(SELECT attrelid, attnum, attname, atttypid, atttypmod, attnotnull,
           col_description(attrelid, attnum), has_column_privilege(attrelid, attnum, 'SELECT'),
           attgenerated = 'v'
         FROM {} JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
         ORDER BY attrelid, attnum)",
                  relations),
      R"(SELECT oid, CASE WHEN typnamespace = 'pg_catalog'::regnamespace
             OR (typname = 'citext' AND typtype = 'b') THEN typname END,
           typtype, typbasetype, typtypmod, CASE WHEN typinput = 'array_in'::regproc THEN typelem END
         FROM pg_type)",
      "SELECT enumtypid, enumlabel FROM pg_enum ORDER BY enumtypid, enumsortorder",
      R"(SELECT indrelid, indisprimary, array_to_string((indkey::int2[])[0:indnkeyatts - 1], ' ')
         FROM pg_index WHERE indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
         ORDER BY 1, 3)",
      R"(SELECT conrelid, array_to_string(conkey, ' '), confrelid, array_to_string(confkey, ' ')
         FROM pg_constraint WHERE contype = 'f' AND conparentid = 0 ORDER BY conname, conkey)",
      "SELECT inhrelid, inhparent FROM pg_inherits ORDER BY inhseqno",
      fmt::format(R"(SELECT DISTINCT r.ev_class, d.refobjid, d.refobjsubid FROM {}
         WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid <> r.ev_class ORDER BY 1, 2, 3)",
                  dependencies),
      fmt::format(R"(SELECT r.ev_class, p.oid::regproc FROM {} JOIN pg_proc p ON p.oid = d.refobjid
         WHERE d.refclassid = 'pg_proc'::regclass AND (p.prosecdef
           OR (p.prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal'))
             AND p.oid::regproc::text NOT IN ('auth.uid', 'auth.jwt', 'auth.role', 'auth.email')
             AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass
               AND objid = p.oid AND deptype = 'e'))) ORDER BY 1, 2)",
                  dependencies),
  };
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
  std::vector<PgStatement> statements{
      {"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
      {"SELECT pg_catalog.set_config('search_path', 'pg_catalog', true), "
       "pg_catalog.set_config('role', $1, true)",
       {role.empty() ? std::string(kLoginRole) : role}}};
  for (std::string& query : factQueries()) statements.push_back({std::move(query)});
  statements.push_back({"ROLLBACK"});
  ASSIGN_OR_RETURN(const PgResults results,
                   connection.run(statements, secondsFromNow(kSchemaSeconds)));
  auto result = results.begin() + 2;
  const auto next = [&] { return (result++)->texts(); };
  return PgSchemaFacts{next().at(0), next(), next(), next(), next(),
                       next(),       next(), next(), next(), next()};
}

}  // namespace postern
