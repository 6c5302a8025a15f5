#include "operations/doctor/grants.h"

namespace postern {
namespace {

// The grants that role $1 (or the login) lacks on table $2.$3, each after the operation it is for.
constexpr const char* kMissingGrantsQuery = R"(
WITH target AS (
  SELECT coalesce(nullif($1::text, ''), session_user::text) AS who, c.oid AS id,
    format('%I.%I', nspname, relname) AS name
  FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
  WHERE nspname = $2::text AND relname = $3::text)
SELECT operation, format('GRANT %s ON %s TO %I;', privilege, name, who)
FROM target, LATERAL (VALUES
  ('create', 'INSERT', has_any_column_privilege(who, id, 'INSERT')),
  ('update', 'UPDATE', has_any_column_privilege(who, id, 'UPDATE')),
  ('delete', 'DELETE', has_table_privilege(who, id, 'DELETE'))) AS needs(operation, privilege, held)
WHERE NOT held
UNION
SELECT 'create', format('GRANT USAGE ON SEQUENCE %I.%I TO %I;', nspname, relname, who)
FROM target JOIN pg_catalog.pg_attrdef a ON adrelid = id
  JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_attrdef'::regclass AND objid = a.oid
    AND refclassid = 'pg_catalog.pg_class'::regclass
  JOIN pg_catalog.pg_class s ON s.oid = refobjid
  JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE CASE WHEN relkind = 'S' THEN NOT has_sequence_privilege(who, s.oid, 'USAGE, UPDATE') END
ORDER BY 1, 2)";

}  // namespace

Status checkWriteGrants(Transaction& database, const Publication& live, Findings& findings) {
  const Catalog& catalog = live.surface().catalog;
  for (const auto& [name, exposure] : live.surface().exposures) {
    if (!exposure.isWritable()) continue;
    const Entity& entity = *catalog.find(name);
    ASSIGN_OR_RETURN(
        const auto missing,
        database.query(kMissingGrantsQuery, {catalog.role, entity.schema, entity.table}));
    Strings grants;
    for (const StateRow& row : missing) {
      if (exposure.allows(row.text(0))) grants.push_back(row.text(1));
    }
    if (grants.empty()) continue;
    findings.warning("grants",
                     fmt::format("The database will refuse published writes to {}.", name),
                     "As its owner, run: " + join(grants, " "));
  }
  return {};
}

}  // namespace postern
