-- What the application's policies, triggers, constraints, defaults, rules, views and functions read.
-- * reader    the table, view, domain or function; `part` says which part of it reads
-- * commands  of 'r', 'a', 'w' and 'd', as in pg_policy: when a table's part runs
-- * runs_as   the role whose rights apply, where that is not the caller's
-- * negates   whether finding fewer rows could let more through. Only a plain policy is known not to.
WITH RECURSIVE functions AS MATERIALIZED (
  SELECT p.oid, lower(proname) AS name, prosqlbody::text AS tree, CASE WHEN prosecdef THEN proowner END AS runs_as, body,
    -- A table can be named only after one of these words.
    regexp_replace(substring(body FROM '\m(?:from|table|update|into)\M.*'), '\m(new|old)\."?\w+', '', 'g') AS clauses,
    lanname NOT IN ('sql', 'plpgsql') OR body ~ '\m(execute|\w+_to_xml\w*|ts_stat)\M' AS is_opaque
  FROM pg_proc p JOIN pg_language l ON l.oid = prolang, lower(prosrc) body
  WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal') AND pronamespace IS DISTINCT FROM to_regnamespace('postern')),
relations AS MATERIALIZED (
  SELECT oid, lower(relname) AS name FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v')),
-- A write to a parent also runs what its partitions and children have.
family (id, member) AS (
  SELECT oid, oid FROM relations UNION SELECT id, inhrelid FROM family JOIN pg_inherits ON inhparent = member),
write_parts (id, part, commands, tree) AS (
  SELECT tgrelid, format('trigger %I', tgname), concat(CASE WHEN tgtype & 4 > 0 THEN 'a' END,
      CASE WHEN tgtype & 16 > 0 THEN 'w' END, CASE WHEN tgtype & 8 > 0 THEN 'd' END), concat(':funcid ', tgfoid, ' ', tgqual)
    FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgname !~ {{our_names}}
  UNION ALL SELECT conrelid, format('constraint %I', conname), 'aw', conbin::text FROM pg_constraint WHERE contype = 'c'
  UNION ALL SELECT attrelid, format('column %I', attname), 'aw', concat(':type ', atttypid, ' ', adbin)
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid >= 16384 AND attnum > 0 AND (adbin IS NOT NULL OR atttypid >= 16384)),
parts (id, part, commands, tree, words, runs_as) AS (
  SELECT polrelid, 'policy', replace(polcmd::text, '*', 'rawd'), concat(polqual, polwithcheck),
      concat_ws(' ', pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)), NULL::oid
    FROM pg_policy WHERE polname !~ {{our_names}}
  -- An update can move a row between partitions, which is a delete and an insert.
  UNION ALL SELECT family.id, part, CASE WHEN family.id <> member AND commands <> '' THEN commands || 'w' ELSE commands END,
      tree, NULL, NULL
    FROM write_parts JOIN family ON member = write_parts.id
  UNION ALL SELECT ev_class, CASE ev_type WHEN '1' THEN 'view' ELSE format('rule %I', rulename) END,
      translate(ev_type::text, '1234', 'rwad'), concat(ev_qual, ev_action), CASE ev_type WHEN '1' THEN '' END,
      CASE WHEN coalesce(reloptions::text, '') !~* 'security_invoker=(t|y|on|1)' THEN relowner END
    FROM pg_rewrite JOIN pg_class c ON c.oid = ev_class WHERE ev_class >= 16384 AND relkind <> 'm'
  UNION ALL SELECT y.oid, 'type', 'r', concat(':type ', greatest(typbasetype, typelem), ' ', typdefaultbin, conbin), NULL, NULL
    FROM pg_type y LEFT JOIN pg_constraint ON contypid = y.oid WHERE y.oid >= 16384
  UNION ALL SELECT oid, 'function', 'r', tree, NULL, runs_as FROM functions)
-- A view or a rule lends its owner's rights to the tables that it names, and not to functions.
SELECT id AS reader, part, commands, hit[2]::oid AS target,
    CASE WHEN part = 'function' OR hit[1] = 'relid' THEN runs_as END AS runs_as,
    hit[1] <> 'relid' OR words IS NULL
      OR words ~* '\m(not(?! null)|is null|is distinct|all|case|coalesce|except|false|count|sum|min|max)\M' AS negates
  FROM parts, regexp_matches(tree, ':(relid|funcid|opfuncid|type) (\d{5,})', 'g') hit
-- A body that is kept as text has only names to go by, and one that builds statements not even those.
UNION SELECT f.oid, 'function', 'r', r.oid, runs_as, true
  FROM functions f, regexp_matches(clauses, '\w+', 'g') hit JOIN relations r ON r.name = hit[1]
UNION SELECT f.oid, 'function', 'r', r.oid, runs_as, true
  FROM functions f JOIN relations r ON is_opaque OR (r.name ~ '\W' AND strpos(clauses, replace(r.name, '"', '""')) > 0)
UNION SELECT f.oid, 'function', 'r', called.oid, f.runs_as, true
  FROM functions f, regexp_matches(body, '(?:"([^"]+)"|(\w+))\s*\(', 'g') hit
  JOIN functions called ON called.name = coalesce(hit[1], hit[2])
