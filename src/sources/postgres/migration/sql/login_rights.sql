-- Postern's tables are its login's to use, and closed to other roles.
DO $login$
DECLARE
  own_table regclass;
  login CONSTANT text := {{login}};
BEGIN
  {{close_proposal_tables}}
  EXECUTE format('GRANT USAGE ON SCHEMA postern TO %I', login);
  IF NOT has_schema_privilege(login, 'public', 'USAGE') THEN
    EXECUTE format('GRANT USAGE ON SCHEMA public TO %I', login);
  END IF;
  FOR own_table IN SELECT c.oid FROM pg_class c WHERE {{is_proposal_table}} LOOP
    EXECUTE format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', own_table);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', own_table, login);
  END LOOP;
  {{keep_dumps}}
END $login$;
