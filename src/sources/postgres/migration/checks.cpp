// Compares the grants, policies and migration of a PostgreSQL source with a publication.
#include "sources/postgres/migration/migration.h"
#include "sources/postgres/postgres_driver.h"
#include "sources/sources.h"

namespace postern {
namespace {

// Lists the policies that test the claim "aal", directly or in a function, and make no exception
// for a client.
constexpr const char* kSecondFactorPoliciesQuery = R"(
WITH RECURSIVE calls (policy, proc) AS (
  SELECT objid, refobjid FROM pg_catalog.pg_depend
    WHERE classid = 'pg_catalog.pg_policy'::regclass AND refclassid = 'pg_catalog.pg_proc'::regclass
      AND refobjid IN (SELECT oid FROM pg_catalog.pg_proc WHERE prokind = 'f')
  UNION SELECT policy, called.oid FROM calls, pg_get_functiondef(proc) body, pg_catalog.pg_proc called
    WHERE called.oid >= 16384 AND called.prokind = 'f'
      AND strpos(body, called.proname || '(') > 0)
SELECT c.relnamespace::regnamespace::text, c.relname, p.polname
FROM pg_catalog.pg_policy p JOIN pg_catalog.pg_class c ON c.oid = polrelid,
  concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid),
    (SELECT string_agg(pg_get_functiondef(proc), ' ') FROM calls WHERE policy = p.oid)) words
WHERE c.relrowsecurity AND p.polname !~ '^postern_' AND words ~ '\maal[12]?\M' AND words !~ 'client_id'
ORDER BY 1, 2, 3)";

// Lists the grants that role $1, or else the login, lacks on table $2.$3, each after the operation
// that needs it.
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

// Warns of published writes that lack a grant, of which an assistant is told only NOT_ALLOWED.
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

// With Supabase, warns of published tables whose policies ask for a second factor. An assistant's
// session has had none, so it finds those tables empty.
Status checkSecondFactorPolicies(Transaction& database, const Publication& live,
                                 Findings& findings) {
  if (!live.settings().auth.provider.isSupabase()) return {};
  ASSIGN_OR_RETURN(const auto policies, database.query(kSecondFactorPoliciesQuery, {}));
  Strings affected;
  for (const auto& entry : live.surface().exposures) {
    const Entity& entity = *live.surface().catalog.find(entry.first);
    for (const StateRow& policy : policies) {
      const auto is_its_table = [&](const Safeguard& table) {
        return table.schema == policy.text(0) && table.name == policy.text(1);
      };
      if (std::ranges::any_of(entity.safeguards, is_its_table))
        affected.push_back(fmt::format("{} (policy {})", entry.first, policy.text(2)));
    }
  }
  if (affected.empty()) return {};
  findings.warning(
      "second-factor",
      fmt::format("An assistant's session is aal1, so it gets no rows, or cannot write, where a "
                  "policy asks for aal2: {}.",
                  join(affected, ", ")),
      "Close those entities. Or, to let assistants in, add to each policy: OR auth.jwt() ->> "
      "'client_id' IS NOT NULL, and set \"approved_only\".");
  return {};
}

void describeMissingGuards(const Publication& live, bool has_proposal_tables, Findings& findings) {
  if (live.isWritable() && !has_proposal_tables) {
    findings.fault("migration",
                   "Postern's tables, such as ai_proposals, are missing, so calls are refused.",
                   R"(Apply what "postern sql" prints, or run "postern publish".)");
  } else if (live.settings().auth.tokens_reach_database) {
    findings.warning(
        "migration",
        "An assistant's token can do on the database's own API all that its person can.",
        live.settings().auth.provider.isSupabase()
            ? R"(Apply what "postern sql" prints.)"
            : R"(Apply what "postern sql" prints. If it has no such API, set "auth": {"tokens_reach_database": false}.)");
  } else if (live.isWritable()) {
    findings.sound(
        "migration",
        "No token reaches the database, so Postern alone enforces proposals and ceilings.");
  }
}

}  // namespace

Status checkMigrationOfSource(Editor& editor, const Publication& live, Findings& findings) {
  RETURN_IF_ERROR(checkWriteGrants(editor.proposalTables(), live, findings));
  RETURN_IF_ERROR(checkSecondFactorPolicies(editor.proposalTables(), live, findings));
  ASSIGN_OR_RETURN(const bool has_guards, checkMigration(editor, live));
  if (!has_guards) {
    ASSIGN_OR_RETURN(const bool has_proposal_tables, editor.hasProposalTables());
    describeMissingGuards(live, has_proposal_tables, findings);
    return {};
  }
  if (live.settings().auth.tokens_reach_database)
    findings.sound("migration", "The database enforces the surface on assistants' tokens.");
  ASSIGN_OR_RETURN(const Findings effects, migrationEffects(editor, live));
  findings.all.insert(findings.all.end(), effects.all.begin(), effects.all.end());
  ASSIGN_OR_RETURN(const Strings bypasses, migrationBypasses(editor, live));
  if (bypasses.empty()) return {};
  findings.warning(
      "migration",
      fmt::format("A token can read past its policies through: {}.", join(bypasses, ", ")),
      "Check what each shows. Give a view security_invoker, or revoke the role's rights to it.");
  return {};
}

// The proposal tables are made now, since every read of a writable surface looks for a pause.
Status PostgresDriver::prepare(const TenantSource& source, Findings& warnings) const {
  const Publication& publication = source.publication;
  return editSource(source.folder, publication, source.tenant, [&](Editor& editor) -> Status {
    ASSIGN_OR_RETURN(const bool has_guards, checkMigration(editor, publication));
    Findings found;
    if (has_guards && !publication.settings().auth.tokens_reach_database) {
      ASSIGN_OR_RETURN(found, migrationEffects(editor, publication));
    }
    RETURN_IF_ERROR(checkSecondFactorPolicies(editor.proposalTables(), publication, found));
    warnings.all.insert(warnings.all.end(), found.all.begin(), found.all.end());
    if (!publication.isWritable()) return {};
    return openProposalTables(editor, publication.surface().catalog);
  });
}

}  // namespace postern
