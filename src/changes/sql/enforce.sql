{{clear}}
DO $books$
BEGIN
  IF to_regclass('postern.ai_postern_format') IS NOT NULL THEN RETURN; END IF;
{{books}}
END $books$;

-- The published tables, with the writes that need no approval. Every other table is closed.
CREATE TABLE IF NOT EXISTS postern.tables (
  schema_name text, table_name text, entity text NOT NULL, direct text[] NOT NULL,
  daily_ceiling bigint NOT NULL, PRIMARY KEY (schema_name, table_name));
DELETE FROM postern.tables;
{{tables}}

CREATE OR REPLACE FUNCTION postern.claims() RETURNS jsonb LANGUAGE sql STABLE AS $$
  SELECT nullif(current_setting('request.jwt.claims', true), '')::jsonb $$;
CREATE OR REPLACE FUNCTION postern.user_id() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT {{user}} $$;
CREATE OR REPLACE FUNCTION postern.tenant() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT {{tenant}} $$;
CREATE OR REPLACE FUNCTION postern.now_ms() RETURNS bigint LANGUAGE sql VOLATILE AS $$
  SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint $$;

-- The assistant that has come straight to the database; otherwise null. Postern applies the same
-- limits to its own calls, in the same tables, and needs closed tables for its rules.
CREATE OR REPLACE FUNCTION postern.client_id() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT postern.claims() ->> 'client_id'
  WHERE NOT (session_user = {{login}} AND coalesce(current_setting('postern.gateway', true), '') = 'on') $$;

-- 'first_party', a connection's mode, or 'disconnected'.
CREATE OR REPLACE FUNCTION postern.mode() RETURNS text LANGUAGE sql STABLE SECURITY DEFINER SET search_path = '' AS $$
  SELECT CASE WHEN postern.client_id() IS NULL THEN 'first_party'
    WHEN postern.user_id() IS NULL OR postern.tenant() IS NULL THEN 'read_only'
    ELSE coalesce((
      SELECT CASE WHEN disconnected = 1 OR (postern.claims() ->> 'iat')::numeric + 1 <= disconnected_at / 1000.0
        THEN 'disconnected' ELSE mode END
      FROM public.ai_connection_settings
      WHERE tenant = postern.tenant() AND user_id = postern.user_id() AND client_id = postern.client_id()), 'full')
  END $$;

CREATE OR REPLACE FUNCTION postern.is_own(tenant text, user_id text) RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT tenant = postern.tenant() AND user_id = postern.user_id()
    AND postern.mode() NOT IN ('paused', 'disconnected') $$;

-- The row that it locks makes a person's charges take turns.
CREATE OR REPLACE FUNCTION postern.charge(what text, most bigint) RETURNS void LANGUAGE plpgsql SET search_path = '' AS $$
DECLARE
  today bigint := postern.now_ms() / 86400000;
  total bigint;
BEGIN
  INSERT INTO public.ai_quota_usage AS u VALUES (postern.tenant(), postern.user_id(), today, what, 1)
    ON CONFLICT (tenant, user_id, day, kind) DO UPDATE SET used = u.used + 1 RETURNING used INTO total;
  IF most > 0 AND total > most THEN
    RAISE 'OVER_LIMIT: the ceiling for "%" is % a day. It resets at %T00:00:00Z.', what, most,
      to_char(date '1970-01-01' + (today + 1)::int, 'YYYY-MM-DD');
  END IF;
END $$;

CREATE OR REPLACE FUNCTION postern.note(action text, entity text, change_id text) RETURNS void LANGUAGE sql SET search_path = '' AS $$
  INSERT INTO public.ai_activity_log VALUES (gen_random_uuid()::text, postern.now_ms(), postern.tenant(),
    postern.user_id(), postern.client_id(), action, entity, 1, change_id, NULL) $$;

-- After a direct write. Its arguments are the entity and its ceiling.
CREATE OR REPLACE FUNCTION postern.on_write() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
  IF postern.client_id() IS NULL THEN RETURN NULL; END IF;
  IF TG_OP = 'INSERT' THEN PERFORM postern.charge('create ' || TG_ARGV[0], TG_ARGV[1]::bigint); END IF;
  PERFORM postern.note(replace(lower(TG_OP), 'insert', 'create'), TG_ARGV[0], NULL);
  RETURN NULL;
END $$;

-- For what no policy sees: TRUNCATE, and the work of foreign keys.
CREATE OR REPLACE FUNCTION postern.refuse() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
  IF postern.client_id() IS NULL THEN RETURN NULL; END IF;
  RAISE insufficient_privilege USING MESSAGE = 'NOT_ALLOWED: an assistant may not make this change directly.';
END $$;

-- An assistant gives a request and a reason. All else about a proposal is set here.
CREATE OR REPLACE FUNCTION postern.on_proposal() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = '' AS $$
BEGIN
  IF NEW.id IS NOT NULL AND postern.claims() IS NULL THEN RETURN NEW; END IF; -- Postern's own.
  IF postern.mode() NOT IN ('full', 'propose_only') OR NOT {{takes_proposals}} THEN
    RAISE insufficient_privilege USING MESSAGE = 'NOT_ALLOWED: only a connected assistant that may write can propose.';
  END IF;
  IF octet_length(NEW.request) > 1048576 OR octet_length(NEW.reason) > 2000 THEN
    RAISE 'OVER_LIMIT: a request has at most 1 MiB, and a reason 2000 bytes.';
  END IF;
  PERFORM postern.charge('proposals', {{proposals_per_day}});
  IF (SELECT count(*) FROM public.ai_proposals WHERE tenant = postern.tenant() AND user_id = postern.user_id()
      AND status = 'pending' AND expires_at > postern.now_ms()) >= {{proposals_waiting}} THEN
    RAISE 'OVER_LIMIT: the limit is {{proposals_waiting}} proposals waiting at once.';
  END IF;
  NEW.id := 'p_' || left(replace(gen_random_uuid()::text, '-', ''), 20);
  NEW.tenant := postern.tenant();
  NEW.user_id := postern.user_id();
  NEW.client_id := postern.client_id();
  NEW.status := 'pending';
  NEW.created_at := postern.now_ms();
  NEW.expires_at := NEW.created_at + {{expire_hours}}::bigint * 3600000;
  NEW.decided_at := NULL;
  NEW.decided_by := NULL;
  PERFORM postern.note('propose', left(coalesce(NEW.request::jsonb ->> 'entity', ''), 200), NEW.id);
  RETURN NEW;
END $$;

CREATE OR REPLACE FUNCTION postern.app_tables() RETURNS TABLE (id oid) LANGUAGE sql STABLE AS $$
  SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p') AND n.nspname = ANY ({{schemas}})
    AND NOT ({{book_tables}})
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend
      WHERE classid = 'pg_catalog.pg_class'::regclass AND objid = c.oid AND deptype = 'e') $$;

CREATE OR REPLACE FUNCTION postern.unguarded_tables() RETURNS TABLE (name text) LANGUAGE sql STABLE AS $$
  SELECT c.oid::regclass::text FROM postern.app_tables() a JOIN pg_catalog.pg_class c ON c.oid = a.id
  WHERE NOT c.relrowsecurity
    OR (SELECT count(*) FROM pg_catalog.pg_policy
        WHERE polrelid = c.oid AND NOT polpermissive AND polname ~ '^postern_') <> 4
    OR EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgname ~ '^postern_' AND tgenabled = 'D') $$;

DO $tables$
DECLARE
  t record;
  k record;
  first_party CONSTANT text := $$(SELECT postern.mode()) = 'first_party'$$;
  writes CONSTANT text := $$(SELECT postern.mode()) IN ('first_party', 'full')$$;
  reads CONSTANT text := $$(SELECT postern.mode()) NOT IN ('paused', 'disconnected')$$;
  governed CONSTANT text := {{role}};
BEGIN
  FOR t IN SELECT c.oid, c.oid::regclass AS name, c.relrowsecurity, c.relispartition, p.entity,
      coalesce(p.direct, '{}') AS direct, p.daily_ceiling
    FROM postern.app_tables() a JOIN pg_class c ON c.oid = a.id JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN postern.tables p ON p.schema_name = n.nspname AND p.table_name = c.relname
  LOOP
    -- Restrictive policies do nothing until this is on, and then nothing passes without a permissive one.
    IF NOT t.relrowsecurity THEN
      EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t.name);
      EXECUTE format('CREATE POLICY postern_open ON %s USING (true) WITH CHECK (true)', t.name);
    END IF;
    EXECUTE format('CREATE POLICY postern_select ON %s AS RESTRICTIVE FOR SELECT TO %I USING (%s)',
      t.name, governed, CASE WHEN t.entity IS NULL THEN first_party ELSE reads END);
    EXECUTE format('CREATE POLICY postern_insert ON %s AS RESTRICTIVE FOR INSERT TO %I WITH CHECK (%s)',
      t.name, governed, CASE WHEN 'create' = ANY (t.direct) THEN writes ELSE first_party END);
    EXECUTE format('CREATE POLICY postern_update ON %s AS RESTRICTIVE FOR UPDATE TO %I USING (%s)',
      t.name, governed, CASE WHEN 'update' = ANY (t.direct) THEN writes ELSE first_party END);
    EXECUTE format('CREATE POLICY postern_delete ON %s AS RESTRICTIVE FOR DELETE TO %I USING (%s)',
      t.name, governed, CASE WHEN 'delete' = ANY (t.direct) THEN writes ELSE first_party END);
    EXECUTE format('CREATE TRIGGER postern_truncate BEFORE TRUNCATE ON %s EXECUTE FUNCTION postern.refuse()', t.name);
    CONTINUE WHEN t.relispartition;
    IF t.direct <> '{}' THEN
      EXECUTE format('CREATE TRIGGER postern_write AFTER %s ON %s FOR EACH ROW EXECUTE FUNCTION postern.on_write(%L, %L)',
        replace(array_to_string(t.direct, ' OR '), 'create', 'insert'), t.name, t.entity, t.daily_ceiling);
    END IF;
    SELECT bool_or(confdeltype = 'c') AS deletes, string_agg(DISTINCT quote_ident(attname), ', ')
        FILTER (WHERE confdeltype IN ('n', 'd') OR confupdtype IN ('c', 'n', 'd')) AS resets INTO k
      FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
      WHERE contype = 'f' AND conrelid = t.oid;
    IF k.deletes AND NOT 'delete' = ANY (t.direct) THEN
      EXECUTE format('CREATE TRIGGER postern_cascade AFTER DELETE ON %s FOR EACH ROW EXECUTE FUNCTION postern.refuse()', t.name);
    END IF;
    IF k.resets IS NOT NULL AND NOT 'update' = ANY (t.direct) THEN
      EXECUTE format('CREATE TRIGGER postern_reset AFTER UPDATE OF %s ON %s FOR EACH ROW EXECUTE FUNCTION postern.refuse()',
        k.resets, t.name);
    END IF;
  END LOOP;
END $tables$;

-- The books are Postern's. A person, or their assistant, may read their own part of four of them.
DO $rights$
DECLARE
  t record;
  login CONSTANT text := {{login}};
  governed CONSTANT text := {{role}};
BEGIN
  {{close_books}}
  EXECUTE format('REVOKE ALL ON FUNCTION postern.charge, postern.note, postern.on_write, postern.on_proposal FROM PUBLIC, %I', governed);
  GRANT EXECUTE ON FUNCTION postern.charge, postern.note, postern.on_write, postern.on_proposal TO CURRENT_USER;
  EXECUTE format('GRANT USAGE ON SCHEMA postern, public TO %I, %I', login, governed);
  FOR t IN SELECT c.oid::regclass AS name, c.relname, c.relnamespace = 'public'::regnamespace AS is_public
    FROM pg_class c WHERE {{book_tables}}
  LOOP
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t.name);
    EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', t.name, login);
    EXECUTE format('CREATE POLICY postern_login ON %s TO %I USING (postern.claims() IS NULL)', t.name, login);
    EXECUTE format('CREATE TRIGGER postern_truncate BEFORE TRUNCATE ON %s EXECUTE FUNCTION postern.refuse()', t.name);
    CONTINUE WHEN NOT t.is_public;
    EXECUTE format('GRANT SELECT ON %s TO %I', t.name, governed);
    EXECUTE format('CREATE POLICY postern_own ON %s FOR SELECT TO %I USING (postern.is_own(tenant, user_id) %s)',
      t.name, governed,
      CASE WHEN t.relname <> 'ai_quota_usage' THEN 'AND client_id = coalesce(postern.client_id(), client_id)' END);
  END LOOP;
  EXECUTE format('GRANT INSERT (request, reason) ON public.ai_proposals TO %I', governed);
  EXECUTE format('CREATE POLICY postern_ask ON public.ai_proposals FOR INSERT TO %I
    WITH CHECK (postern.client_id() IS NOT NULL)', governed);
  CREATE TRIGGER postern_proposal BEFORE INSERT ON public.ai_proposals FOR EACH ROW EXECUTE FUNCTION postern.on_proposal();
  EXECUTE format('GRANT UPDATE (mode) ON public.ai_connection_settings TO %I', governed);
  EXECUTE format($$CREATE POLICY postern_set ON public.ai_connection_settings FOR UPDATE TO %I
    USING (postern.is_own(tenant, user_id) AND postern.claims() ->> 'client_id' IS NULL)$$, governed);
END $rights$;
