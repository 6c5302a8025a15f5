-- Takes out the policies and triggers of an earlier run.
DO $clear$
DECLARE stale record;
BEGIN
  FOR stale IN SELECT polname, polrelid::regclass AS name FROM pg_policy
    WHERE polname IN ('postern_open', 'postern_select', 'postern_insert', 'postern_update',
                      'postern_delete', 'postern_login', 'postern_own', 'postern_ask', 'postern_set')
  LOOP
    EXECUTE format('DROP POLICY %I ON %s', stale.polname, stale.name);
    IF stale.polname = 'postern_open' THEN
      EXECUTE format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', stale.name);
    END IF;
  END LOOP;
  FOR stale IN SELECT tgname, tgrelid::regclass AS name FROM pg_trigger t JOIN pg_proc p ON p.oid = tgfoid
    WHERE pronamespace = to_regnamespace('postern') AND tgparentid = 0
  LOOP
    EXECUTE format('DROP TRIGGER %I ON %s', stale.tgname, stale.name);
  END LOOP;
END $clear$;
