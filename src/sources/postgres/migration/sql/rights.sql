-- A person, or their assistant, may read their own part of four of Postern's tables.
DO $rights$
DECLARE
  t record;
  login CONSTANT text := {{login}};
  people CONSTANT text := (SELECT string_agg(quote_ident(rolname), ', ') FROM pg_roles WHERE rolname = ANY ({{roles}}));
BEGIN
  REVOKE ALL ON ALL FUNCTIONS IN SCHEMA postern FROM PUBLIC;
  GRANT EXECUTE ON FUNCTION postern.claims, postern.claim, postern.user_id, postern.tenant, postern.client_id,
    postern.client_of, postern.mode, postern.is_own, postern.on_statement, postern.on_nested, postern.on_write TO PUBLIC;
  EXECUTE format('GRANT EXECUTE ON FUNCTION postern.unguarded_tables TO %I', login);
  FOR t IN SELECT c.oid::regclass AS name, c.relname, c.relnamespace = 'public'::regnamespace AS is_public
    FROM pg_class c WHERE {{is_proposal_table}}
  LOOP
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t.name);
    EXECUTE format('CREATE POLICY postern_ai_login ON %s TO %I USING (postern.claims() IS NULL)', t.name, login);
    EXECUTE format('CREATE TRIGGER postern_ai_statement BEFORE %s UPDATE OR DELETE OR TRUNCATE ON %s
      WHEN (postern.client_id() IS NOT NULL) EXECUTE FUNCTION postern.on_statement()',
      CASE WHEN t.relname <> 'ai_proposals' THEN 'INSERT OR' END, t.name);
    CONTINUE WHEN NOT t.is_public;
    EXECUTE format('GRANT SELECT ON %s TO %s', t.name, people);
    EXECUTE format('CREATE POLICY postern_ai_own ON %s FOR SELECT TO %s USING (postern.is_own(tenant, user_id) %s)', t.name, people,
      CASE WHEN t.relname <> 'ai_quota_usage' THEN 'AND client_id = coalesce(postern.client_id(), client_id)' END);
  END LOOP;
  EXECUTE format('GRANT INSERT (request, reason) ON public.ai_proposals TO %s', people);
  EXECUTE format('CREATE POLICY postern_ai_ask ON public.ai_proposals FOR INSERT TO %s
    WITH CHECK (postern.client_id() IS NOT NULL)', people);
  CREATE TRIGGER postern_ai_proposal BEFORE INSERT ON public.ai_proposals FOR EACH ROW EXECUTE FUNCTION postern.on_proposal();
  EXECUTE format('GRANT UPDATE (mode) ON public.ai_connection_settings TO %s', people);
  EXECUTE format('CREATE POLICY postern_ai_set ON public.ai_connection_settings FOR UPDATE TO %s
    USING (postern.is_own(tenant, user_id) AND postern.client_id() IS NULL)', people);
END $rights$;

DELETE FROM postern.ai_seals;
INSERT INTO postern.ai_seals SELECT * FROM postern.seals() ORDER BY 1;
