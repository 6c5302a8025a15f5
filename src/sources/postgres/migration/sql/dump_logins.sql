-- The logins that can read every row of the application's tables, as pg_dump must: of all of them,
-- or only of those in the schema public.
SELECT r.oid, r.rolname, dumps_all FROM pg_roles r, LATERAL (
  SELECT bool_and(is_readable) AS dumps_all, bool_and(is_readable) FILTER (WHERE nspname = 'public') AS dumps_public
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
    SELECT has_schema_privilege(r.oid, n.oid, 'USAGE') AND has_table_privilege(r.oid, c.oid, 'SELECT')
      AND (NOT relrowsecurity OR rolbypassrls OR pg_has_role(r.oid, relowner, 'USAGE') AND NOT relforcerowsecurity
        OR EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'postern_open'))) one (is_readable)
  WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|(information_schema|postern|postern_state)$)' AND NOT ({{is_proposal_table}})
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')) rights
WHERE rolcanlogin AND NOT rolsuper AND (dumps_all OR dumps_public)
