-- For each table, a hash of the guards that it needs and of those that it has. "postern publish" and
-- "postern doctor" compare it with the one that this migration leaves.
CREATE TABLE IF NOT EXISTS postern.ai_seals (name text PRIMARY KEY, seal bytea NOT NULL);

CREATE OR REPLACE FUNCTION postern.seals() RETURNS TABLE (name text, seal bytea)
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT c.oid::regclass::text, sha256(convert_to((needs.statements, c.relrowsecurity,
    ARRAY(SELECT (polname, polcmd, polpermissive, polroles::regrole[], pg_get_expr(polqual, c.oid), pg_get_expr(polwithcheck, c.oid))
      FROM pg_policy WHERE polrelid = c.oid AND (polname ~ {{our_names}} OR needs.guarded IS NULL
        OR EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'postern_open')) ORDER BY polname),
    ARRAY(SELECT (tgenabled, pg_get_triggerdef(oid)) FROM pg_trigger WHERE tgrelid = c.oid AND tgname ~ {{our_names}}
      ORDER BY tgname))::text, 'UTF8'))
  FROM pg_class c LEFT JOIN (SELECT guarded, array_agg(statement ORDER BY statement) AS statements
    FROM postern.guards() GROUP BY 1) needs ON needs.guarded = c.oid
  WHERE needs.guarded IS NOT NULL OR {{is_proposal_table}} $$;

CREATE OR REPLACE FUNCTION postern.unguarded_tables() RETURNS TABLE (name text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT name FROM (SELECT * FROM postern.seals() EXCEPT TABLE postern.ai_seals) broken ORDER BY 1 $$;
