-- The application's tables: those in public and in the schemas of entities, and any other of the
-- same owners that an assistant's role can use or a foreign key can reach.
WITH candidates AS (
  SELECT c.oid, c.relowner, n.nspname = ANY ({{schemas}}) AS is_near
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^(pg_|(information_schema|postern)$)' AND NOT ({{is_proposal_table}})
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e'))
SELECT oid FROM candidates c WHERE is_near OR (relowner IN (SELECT relowner FROM candidates WHERE is_near)
  AND ({{is_in_reach}} OR EXISTS (SELECT FROM pg_constraint JOIN candidates parent ON parent.oid = confrelid
    WHERE conrelid = c.oid AND parent.is_near)))
