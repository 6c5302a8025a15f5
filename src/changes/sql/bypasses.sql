-- What none of this governs. Each runs with its owner's rights, so look at what it shows and does.
SELECT CASE c.relkind WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'view' END AS kind,
       c.oid::regclass::text AS bypasses_the_policies
FROM pg_class c
WHERE c.relkind IN ('v', 'm', 'f') AND coalesce(c.reloptions::text, '') !~* 'security_invoker=(t|y|on|1)'
  AND c.relnamespace IN (SELECT t.relnamespace FROM postern.app_tables() a JOIN pg_class t ON t.oid = a.id)
UNION ALL
SELECT 'SECURITY DEFINER function', p.oid::regprocedure::text
FROM pg_proc p
WHERE p.prosecdef AND p.prorettype <> 'trigger'::regtype
  AND p.pronamespace IN (SELECT t.relnamespace FROM postern.app_tables() a JOIN pg_class t ON t.oid = a.id)
ORDER BY 1, 2;
