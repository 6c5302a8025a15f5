-- Takes out the policies and triggers of an earlier run.
DO $clear$
DECLARE stale record;
BEGIN
  FOR stale IN SELECT polname, polrelid::regclass AS name,
      NOT EXISTS (SELECT FROM pg_policy WHERE polrelid = p.polrelid AND polname !~ {{our_names}}) AS is_alone
    FROM pg_policy p WHERE polname ~ {{our_names}}
  LOOP
    EXECUTE format('DROP POLICY %I ON %s', stale.polname, stale.name);
    -- A table that has since got policies of its own keeps them in force.
    IF stale.polname = 'postern_open' AND stale.is_alone THEN
      EXECUTE format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', stale.name);
    END IF;
  END LOOP;
  FOR stale IN SELECT tgname, tgrelid::regclass AS name FROM pg_trigger WHERE tgname ~ {{our_names}} AND tgparentid = 0
  LOOP
    EXECUTE format('DROP TRIGGER %I ON %s', stale.tgname, stale.name);
  END LOOP;
END $clear$;
DROP FUNCTION IF EXISTS postern.policy_reads; -- Earlier versions made it.
