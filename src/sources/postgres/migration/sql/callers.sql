-- These functions say who is asking. A RETURN body is bound when it is made, so its callers need no rights in this schema.
CREATE OR REPLACE FUNCTION postern.claims() RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE
  RETURN nullif(current_setting('request.jwt.claims', true), '')::jsonb;

-- A dot reaches into an object. A claim's own name may hold dots too, so the longest name wins.
CREATE OR REPLACE FUNCTION postern.claim(claims jsonb, path text) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  WHILE claims IS NOT NULL AND claims ->> path IS NULL LOOP
    SELECT value, substr(path, length(key) + 2) INTO claims, path FROM jsonb_each(claims)
      WHERE jsonb_typeof(value) = 'object' AND starts_with(path, key || '.') ORDER BY length(key) DESC;
  END LOOP;
  RETURN claims ->> path;
END $$;

CREATE OR REPLACE FUNCTION postern.user_id() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
  RETURN {{user}};
CREATE OR REPLACE FUNCTION postern.tenant() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
  RETURN {{tenant}};

-- Returns the OAuth client that a token was given to, or null for the person's own token.
CREATE OR REPLACE FUNCTION postern.client_of(claims jsonb) RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SET search_path = pg_catalog, pg_temp AS $$
DECLARE client text := claims ->> 'client_id';
BEGIN
  -- Verifying a second factor at Supabase drops client_id, and leaves these marks.
  IF client IS NULL AND (claims ->> 'amr' ~ '"oauth_provider/' OR {{is_supabase}} AND claims ->> 'scope' <> '') THEN
    RETURN 'unnamed-client';
  END IF;
  -- Other issuers have other names for it, which the application's own tokens carry too.
  IF client IS NULL AND {{is_for_postern}} THEN
    client := coalesce(claims ->> 'azp', claims ->> 'cid', claims ->> 'appid');
  END IF;
  RETURN CASE WHEN client <> ALL ({{first_party_clients}}) THEN client END;
END $$;

-- The assistant that has come straight to the database; otherwise null. Postern applies the same
-- limits to its own calls, in the same tables, and needs closed tables for its rules.
CREATE OR REPLACE FUNCTION postern.client_id() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
  RETURN CASE
    WHEN current_setting('postern.gateway', true) = 'on' AND session_user = {{login}} THEN NULL
    -- Most sessions stop here, without parsing their claims.
    WHEN current_setting('request.jwt.claims', true) ~ '"(client_id"|scope"|oauth_provider|azp"|cid"|appid")'
    THEN postern.client_of(postern.claims()) END;

-- Returns 'first_party', the connection's mode, or 'disconnected'.
CREATE OR REPLACE FUNCTION postern.mode() RETURNS text
LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  client CONSTANT text := postern.client_id();
  person text;
  place text;
  setting public.ai_connection_settings;
BEGIN
  IF client IS NULL THEN RETURN 'first_party'; END IF;
  person := postern.user_id();
  place := postern.tenant();
  IF place IS NULL THEN RETURN 'disconnected'; END IF;
  IF person IS NULL THEN RETURN 'read_only'; END IF;
  SELECT * INTO setting FROM public.ai_connection_settings WHERE (tenant, user_id, client_id) = (place, person, client);
  IF FOUND THEN
    RETURN CASE WHEN setting.disconnected = 1
        OR (postern.claims() ->> 'iat')::numeric + 1 <= setting.disconnected_at / 1000.0
      THEN 'disconnected' ELSE setting.mode END;
  END IF;
  IF {{approved_only}} THEN RETURN 'disconnected'; END IF;
  IF NOT {{is_supabase}} THEN RETURN 'full'; END IF;
  -- Supabase lets one assistant approve another, which must not shed the first one's settings.
  RETURN (SELECT CASE WHEN bool_or(disconnected_at > 0 OR mode = 'paused') THEN 'disconnected'
      WHEN count(*) > 0 THEN 'read_only' ELSE 'full' END
    FROM public.ai_connection_settings WHERE (tenant, user_id) = (place, person));
END $$;

CREATE OR REPLACE FUNCTION postern.is_own(tenant text, user_id text) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
  RETURN tenant = postern.tenant() AND user_id = postern.user_id() AND postern.mode() NOT IN ('paused', 'disconnected');
