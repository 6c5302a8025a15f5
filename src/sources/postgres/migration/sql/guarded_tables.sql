-- Each of the application's tables, with what is published of it. `withheld` gives, by operation,
-- why a token may not do in the database what the surface allows.
WITH RECURSIVE reads AS MATERIALIZED ({{reads}}),
tables AS MATERIALIZED (
  SELECT c.oid, format('%I.%I', nspname, relname) AS name, relispartition, relowner, relforcerowsecurity, entity, direct, daily_ceiling
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN ({{entities}}) s ON (s.schema_name, s.table_name) = (n.nspname, c.relname)
  WHERE c.oid IN ({{app_tables}})),
-- The owners of views and functions, each with the tables whose policies do not apply to it.
exempt AS MATERIALIZED (
  SELECT r.oid AS who, tables.oid AS what FROM pg_roles r, tables WHERE r.oid IN (SELECT runs_as FROM reads)
    AND (rolsuper OR rolbypassrls OR pg_has_role(r.oid, relowner, 'USAGE') AND NOT relforcerowsecurity)),
-- What gives a token less than it gives the person. `cause` is the table whose policies do that,
-- for as long as a caller with other rights could still get past them.
thinned (id, cause) AS (
  SELECT oid, oid FROM tables WHERE entity IS NULL
  UNION SELECT reader, CASE WHEN part = 'policy' THEN reader WHEN runs_as IS NULL THEN cause END
    FROM reads JOIN thinned ON target = id
    WHERE commands ~ 'r' AND NOT EXISTS (SELECT FROM exempt WHERE (who, what) = (runs_as, cause))),
misled AS MATERIALIZED (
  SELECT DISTINCT reader, part, commands FROM reads JOIN thinned ON target = id
  WHERE negates AND NOT EXISTS (SELECT FROM exempt WHERE (who, what) = (runs_as, cause))),
paths (start, id) AS (
  SELECT reader, target FROM reads WHERE part = 'policy'
  UNION SELECT start, target FROM paths JOIN reads ON reader = id WHERE part IN ('policy', 'view') AND runs_as IS NULL)
SELECT tables.*, oid IN (SELECT id FROM paths WHERE start = id) AS reads_itself,
  (SELECT jsonb_object_agg(operation, reason) FROM (
    SELECT operation, format('Assistants can %s %s only through Postern: %s could take the empty answer of a closed '
      'table for a yes.',
      operation, name, CASE min(part) WHEN 'policy' THEN 'a policy on it' ELSE 'its ' || min(part) END) AS reason
    FROM (VALUES ('read', 'r'), ('create', 'a'), ('update', 'w'), ('delete', 'd')) operations (operation, letter)
    JOIN misled ON reader = tables.oid AND commands ~ letter
    WHERE entity IS NOT NULL AND operation = ANY (direct || 'read'::text) GROUP BY operation) reasons) AS withheld
FROM tables
