CREATE OR REPLACE FUNCTION postern.now_ms() RETURNS bigint LANGUAGE sql VOLATILE
  RETURN (extract(epoch FROM clock_timestamp()) * 1000)::bigint;

-- It locks a row, so that one person's charges run one after another.
CREATE OR REPLACE FUNCTION postern.charge(what text, most bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET timezone = {{time_zone}} AS $$
DECLARE
  today CONSTANT date := clock_timestamp();
  total bigint;
BEGIN
  INSERT INTO public.ai_quota_usage AS u VALUES (postern.tenant(), postern.user_id(), today - date '1970-01-01', what, 1)
    ON CONFLICT (tenant, user_id, day, kind) DO UPDATE SET used = u.used + 1 RETURNING used INTO total;
  IF most > 0 AND total > most THEN
    RAISE 'OVER_LIMIT: the ceiling for "%" is % a day. It resets at %.', what, most,
      to_char((today + 1)::timestamptz AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"');
  END IF;
END $$;

-- The rows that one transaction writes to an entity make one line of activity.
CREATE OR REPLACE FUNCTION postern.note(deed text, subject text, change text, amount bigint) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO public.ai_activity_log AS line
  SELECT left(encode(sha256(convert_to((pg_current_xact_id(), extract(epoch FROM now()), who.*, deed, subject, change)::text,
      'UTF8')), 'hex'), 24), postern.now_ms(), who.*, deed, subject, amount, change, NULL
    FROM (VALUES (postern.tenant(), postern.user_id(), postern.client_id())) who
  ON CONFLICT (id) DO UPDATE SET records = line.records + amount;
END $$;

-- Refuses an assistant all but the statements that its arguments name. Unlike a policy it also
-- sees TRUNCATE, foreign keys at work, and what a view or a function writes with its owner's rights.
CREATE OR REPLACE FUNCTION postern.on_statement() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  -- What triggers go on to write is left to the policies and to on_nested.
  IF TG_LEVEL = 'STATEMENT' AND TG_OP <> 'TRUNCATE' AND pg_trigger_depth() > 1 THEN RETURN NULL; END IF;
  IF postern.mode() <> 'full' THEN
    RAISE insufficient_privilege USING MESSAGE = format('NOT_ALLOWED: this connection is %s.',
      replace(postern.mode(), '_', '-'));
  END IF;
  IF TG_OP = ANY (TG_ARGV) THEN RETURN NULL; END IF;
  RAISE insufficient_privilege USING MESSAGE = 'NOT_ALLOWED: an assistant may not make this change directly.';
END $$;

-- A policy would let a trigger's UPDATE or DELETE pass with no row changed, and so skip its work.
CREATE OR REPLACE FUNCTION postern.on_nested() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RAISE insufficient_privilege USING MESSAGE =
    'NOT_ALLOWED: a trigger would go on to make a change that an assistant may not make directly.';
END $$;

-- After a direct write. Its arguments are the entity and its ceiling.
CREATE OR REPLACE FUNCTION postern.on_write() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF TG_OP = 'INSERT' THEN PERFORM postern.charge('create ' || TG_ARGV[0], TG_ARGV[1]::bigint); END IF;
  PERFORM postern.note(replace(lower(TG_OP), 'insert', 'create'), TG_ARGV[0], NULL, 1);
  RETURN NULL;
END $$;

-- An assistant gives a request and a reason. All else about a proposal is set here.
CREATE OR REPLACE FUNCTION postern.on_proposal() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE asked jsonb;
BEGIN
  IF NEW.id IS NOT NULL AND postern.claims() IS NULL THEN RETURN NEW; END IF; -- Postern's own, or a restore.
  IF postern.mode() NOT IN ('full', 'propose_only') THEN
    RAISE insufficient_privilege USING MESSAGE = 'NOT_ALLOWED: only a connected assistant that may write can propose.';
  END IF;
  IF octet_length(NEW.request) > 1048576 OR octet_length(NEW.reason) > 2000 THEN
    RAISE 'OVER_LIMIT: a request has at most 1 MiB, and a reason 2000 bytes.';
  END IF;
  asked := NEW.request::jsonb;
  IF jsonb_typeof(asked -> 'records') IS DISTINCT FROM 'array' THEN
    RAISE 'INVALID_ARGUMENT: a request is a JSON object with entity, operation and a list of records.';
  END IF;
  IF NOT EXISTS (SELECT FROM postern.ai_surface WHERE entity = asked ->> 'entity' AND asked ->> 'operation' = ANY (writes)) THEN
    RAISE insufficient_privilege USING MESSAGE = 'NOT_ALLOWED: no such operation is published for such an entity.';
  END IF;
  PERFORM postern.charge('proposals', {{proposals_per_day}});
  NEW.id := 'p_' || left(replace(gen_random_uuid()::text, '-', ''), 20);
  NEW.tenant := postern.tenant();
  NEW.user_id := postern.user_id();
  NEW.client_id := postern.client_id();
  NEW.reason := coalesce(NEW.reason, '');
  NEW.status := 'pending';
  NEW.created_at := postern.now_ms();
  NEW.expires_at := NEW.created_at + {{expire_hours}}::bigint * 3600000;
  NEW.decided_at := NULL;
  NEW.decided_by := NULL;
  IF (SELECT count(*) FROM public.ai_proposals WHERE (tenant, user_id, status) = (NEW.tenant, NEW.user_id, 'pending')
      AND expires_at > NEW.created_at) >= {{proposals_waiting}} THEN
    RAISE 'OVER_LIMIT: the limit is {{proposals_waiting}} waiting at once. Ask the person to decide some.';
  END IF;
  PERFORM postern.note('propose', asked ->> 'entity', NEW.id, jsonb_array_length(asked -> 'records'));
  RETURN NEW;
END $$;
