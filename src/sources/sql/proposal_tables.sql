-- The proposal tables. Postern keeps them inside a source that it writes to, so that a change and
-- its record commit together. Times are Unix milliseconds. On SQLite the names have no schema.

CREATE TABLE postern.ai_postern_format (number BIGINT PRIMARY KEY, migration TEXT NOT NULL);
INSERT INTO postern.ai_postern_format VALUES (1, '');

CREATE TABLE public.ai_proposals (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  request TEXT NOT NULL, -- JSON: entity, operation, records
  reason TEXT NOT NULL DEFAULT '',
  status TEXT NOT NULL,  -- pending, applied, rejected, withdrawn, expired, stale, undone, unconfirmed or failed
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  decided_at BIGINT,
  decided_by TEXT
);
CREATE INDEX ai_proposals_by_person ON public.ai_proposals (tenant, user_id, status);
CREATE INDEX ai_proposals_by_age ON public.ai_proposals (expires_at);

-- The same, for writes that needed no approval.
CREATE TABLE postern.ai_direct_writes (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  request TEXT NOT NULL,
  reason TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  decided_at BIGINT,
  decided_by TEXT
);
CREATE INDEX ai_direct_writes_by_person ON postern.ai_direct_writes (tenant, user_id);
CREATE INDEX ai_direct_writes_by_age ON postern.ai_direct_writes (created_at);

-- What Postern worked out from a request. It holds whole rows, so it is nobody else's to read.
CREATE TABLE postern.ai_change_details (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  idempotency_key TEXT,
  user_name TEXT NOT NULL,
  client_name TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  basis TEXT NOT NULL,   -- a hash of the rows as they were found
  diff TEXT NOT NULL,    -- JSON, with the fields that the proposer may see
  lasting TEXT NOT NULL, -- why it cannot be undone; empty if it can
  effects TEXT NOT NULL, -- JSON: the rows of the trial, then those for undo; or a function's result
  purge_at BIGINT NOT NULL,
  UNIQUE (tenant, user_id, client_id, idempotency_key)
);
CREATE INDEX ai_change_details_by_age ON postern.ai_change_details (purge_at);

CREATE TABLE public.ai_connection_settings (
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  mode TEXT NOT NULL DEFAULT 'full' CHECK (mode IN ('full', 'propose_only', 'read_only', 'paused')),
  disconnected BIGINT NOT NULL DEFAULT 0,    -- 1 until the person connects it again
  disconnected_at BIGINT NOT NULL DEFAULT 0, -- tokens from before this stay refused
  PRIMARY KEY (tenant, user_id, client_id)
);

CREATE TABLE public.ai_activity_log (
  id TEXT PRIMARY KEY,
  created_at BIGINT NOT NULL,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  action TEXT NOT NULL, -- create, update, delete, call, propose, withdraw, approve, reject, undo or settings
  entity TEXT NOT NULL,
  records BIGINT NOT NULL,
  change_id TEXT,
  code TEXT -- of a refusal
);
CREATE INDEX ai_activity_log_by_person ON public.ai_activity_log (tenant, user_id, created_at);
CREATE INDEX ai_activity_log_by_age ON public.ai_activity_log (created_at);

CREATE TABLE public.ai_quota_usage (
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  day BIGINT NOT NULL, -- since 1970, in the config's time zone
  kind TEXT NOT NULL,  -- "proposals", or "create " and an entity
  used BIGINT NOT NULL,
  PRIMARY KEY (tenant, user_id, day, kind)
);
