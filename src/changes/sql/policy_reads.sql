-- What the application's own policies read, also by way of views and functions that run with the
-- caller's rights, and whether finding fewer rows there could let more through, as with NOT EXISTS.
-- Of a function, that is assumed. `command` is a policy's, 'r' for a view and 'f' for a function.
CREATE OR REPLACE FUNCTION postern.policy_reads() RETURNS TABLE (reader oid, command "char", target oid, negates boolean)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  WITH functions AS (SELECT oid, proname, prosrc, prosqlbody FROM pg_proc WHERE oid >= 16384 AND NOT prosecdef),
  parts (id, command, tree, words) AS (
    SELECT polrelid, polcmd, concat(polqual, polwithcheck),
        concat_ws(' ', pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
      FROM pg_policy WHERE polname !~ {{our_names}}
    UNION ALL SELECT ev_class, 'r', ev_action::text, '' FROM pg_rewrite JOIN pg_class c ON c.oid = ev_class
      WHERE reloptions::text ~* 'security_invoker=(t|y|on|1)'
    UNION ALL SELECT oid, 'f', prosqlbody::text, '' FROM functions)
  SELECT id, command, found[2]::oid, found[1] = 'funcid'
      OR words ~* '\m(not(?! null)|is null|is distinct|all|case|coalesce|except|false|count|sum|min|max)\M'
    FROM parts, regexp_matches(tree, ':(relid|funcid) (\d+)', 'g') found
  -- A body that is kept as text has only names to go by.
  UNION SELECT f.oid, 'f', c.oid, true
    FROM functions f, regexp_matches(lower(prosrc), '\m(?:from|join|table)\s+(?:only\s+)?(?:"?\w+"?\.)?"?(\w+)', 'g') found
    JOIN pg_class c ON lower(relname) = found[1]
  UNION SELECT f.oid, 'f', called.oid, true
    FROM functions f, regexp_matches(lower(prosrc), '(\w+)"?\s*\(', 'g') found
    JOIN functions called ON lower(called.proname) = found[1] $$;
