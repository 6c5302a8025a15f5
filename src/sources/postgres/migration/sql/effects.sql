-- What the migration takes from sessions that it is not meant to hold, each with its fix.
WITH switched AS (
  SELECT c.oid, relowner, relforcerowsecurity, format('%I.%I', nspname, relname) AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid IN ({{app_tables}})
    AND (NOT relrowsecurity OR EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'postern_open'))),
logins AS (SELECT oid, rolname FROM pg_roles WHERE rolcanlogin AND NOT rolsuper AND NOT rolbypassrls),
held AS (
  SELECT l.oid, rolname, s.oid AS id, name FROM logins l, switched s
  WHERE rolname <> {{login}} AND (relforcerowsecurity OR NOT pg_has_role(l.oid, relowner, 'USAGE'))),
-- Postern's tables get row-level security too. Before they exist, their owner is taken to be that of yours.
owners AS (
  SELECT relowner FROM pg_class c WHERE {{is_proposal_table}}
  UNION SELECT relowner FROM pg_class WHERE oid IN ({{app_tables}}) AND NOT EXISTS (SELECT FROM pg_class c WHERE {{is_proposal_table}}))
SELECT 'dump' AS subject, format('Row-level security stops pg_dump and other backups by login %I.', rolname) AS effect,
    format('If it takes your backups, have a superuser run: ALTER ROLE %I BYPASSRLS; It then reads past every policy. '
      'pg_dump --enable-row-security runs without that, but leaves out the rows that policies hide.', rolname) AS fix
  FROM logins l WHERE oid IN (SELECT oid FROM held WHERE has_table_privilege(oid, id, 'SELECT'))
    OR (oid IN (SELECT oid FROM ({{dump_logins}}) d) AND NOT EXISTS (SELECT FROM owners WHERE pg_has_role(l.oid, relowner, 'USAGE')))
UNION ALL
SELECT 'copy', format('Row-level security stops COPY FROM by login %I into %s%s.', rolname, min(name),
      CASE WHEN count(*) > 1 THEN format(' and %s more', count(*) - 1) END),
    'Have it use INSERT, or copy as the owner of the table.'
  FROM held WHERE has_any_column_privilege(oid, id, 'INSERT') GROUP BY rolname
UNION ALL
SELECT 'withheld', value, {{withheld_fix}}
  FROM ({{guarded_tables}}) t, jsonb_each_text(withheld)
ORDER BY 1, 2
