-- Postern's tables are its login's to use, and closed to other roles.
DO $login$
DECLARE
  book regclass;
  login CONSTANT text := {{login}};
BEGIN
  {{close_books}}
  EXECUTE format('GRANT USAGE ON SCHEMA postern TO %I', login);
  IF NOT has_schema_privilege(login, 'public', 'USAGE') THEN
    EXECUTE format('GRANT USAGE ON SCHEMA public TO %I', login);
  END IF;
  FOR book IN SELECT c.oid FROM pg_class c WHERE {{book_tables}} LOOP
    EXECUTE format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', book);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', book, login);
  END LOOP;
  {{keep_dumps}}
END $login$;
