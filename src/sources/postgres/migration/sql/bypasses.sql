-- What an assistant's role can reach past the policies. Look at what each shows and does.
WITH schemas AS (
  SELECT oid, quote_ident(nspname) AS name FROM pg_namespace n WHERE nspname !~ '^(pg_|(information_schema|postern)$)'
    AND EXISTS (SELECT FROM pg_roles r WHERE rolname = ANY ({{roles}}) AND has_schema_privilege(r.oid, n.oid, 'USAGE')))
SELECT CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END AS kind,
  s.name || '.' || quote_ident(c.relname) AS bypasses_the_policies
FROM pg_class c JOIN schemas s ON s.oid = c.relnamespace
WHERE CASE WHEN c.relkind IN ('v', 'm', 'f') THEN coalesce(c.reloptions::text, '') !~* 'security_invoker=(t|y|on|1)'
    WHEN c.relkind IN ('r', 'p') THEN NOT ({{is_proposal_table}}) AND {{is_in_reach}} AND c.oid NOT IN ({{app_tables}}) END
  AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
UNION ALL
SELECT 'SECURITY DEFINER function', format('%s.%I(%s)', s.name, p.proname, oidvectortypes(p.proargtypes))
FROM pg_proc p JOIN schemas s ON s.oid = p.pronamespace
WHERE p.prosecdef AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
  AND EXISTS (SELECT FROM pg_roles r WHERE rolname = ANY ({{roles}}) AND has_function_privilege(r.oid, p.oid, 'EXECUTE'))
ORDER BY 1, 2
