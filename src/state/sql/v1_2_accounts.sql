-- Accounts and OAuth. A column named *_hash holds the SHA-256 of a secret that is stored nowhere.

CREATE TABLE tenants (
  id TEXT PRIMARY KEY,
  source TEXT NOT NULL, -- empty for the config's own
  enabled INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX tenants_ignoring_case ON tenants (lower(id));
CREATE INDEX tenants_by_source ON tenants (source);
INSERT INTO tenants VALUES ('default', '', 1, 0);

CREATE TABLE users (
  account TEXT PRIMARY KEY, -- random, so a later user of the same name or id is someone else
  tenant TEXT NOT NULL REFERENCES tenants,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  email TEXT NOT NULL,
  data TEXT NOT NULL, -- JSON
  key_hash TEXT UNIQUE,
  created_at INTEGER NOT NULL,
  UNIQUE (tenant, id),
  UNIQUE (name, tenant)
) STRICT;

CREATE INDEX users_ignoring_case ON users (tenant, lower(id));

CREATE TABLE api_keys (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL REFERENCES tenants,
  name TEXT NOT NULL,
  key_hash TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;

-- Clients that the operator added have a tenant and no expiry; those that registered, the reverse.
CREATE TABLE clients (
  id TEXT PRIMARY KEY,
  tenant TEXT REFERENCES tenants,
  metadata TEXT NOT NULL, -- JSON
  secret_hash TEXT,
  approved INTEGER NOT NULL, -- by the operator, or by a person's consent
  created_at INTEGER NOT NULL,
  expires_at INTEGER
) STRICT;
CREATE INDEX clients_by_age ON clients (approved, created_at);

-- Sign-ins to the pages.
CREATE TABLE sessions (
  cookie_hash TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES users,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_account ON sessions (account);

-- One row for each approval. Deleting it ends its code and all its tokens.
CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES users,
  client TEXT NOT NULL, -- an id in clients, or the URL of a metadata document
  client_name TEXT NOT NULL,
  host TEXT NOT NULL,
  redirect_uri TEXT NOT NULL,
  scope TEXT NOT NULL,
  audience TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  code_hash TEXT NOT NULL UNIQUE,
  code_challenge TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  renewed_at INTEGER,          -- when tokens were last issued; null until the code is exchanged
  expires_at INTEGER NOT NULL, -- of the code, and then of the newest refresh token
  ends_at INTEGER NOT NULL     -- no refresh extends it past this
) STRICT;
CREATE INDEX grants_by_account ON grants (account);
CREATE INDEX grants_by_client ON grants (client);

CREATE TABLE refresh_tokens (
  token_hash TEXT PRIMARY KEY,
  grant_id TEXT NOT NULL REFERENCES grants,
  sequence INTEGER NOT NULL, -- within the grant
  expires_at INTEGER NOT NULL,
  rotated_at INTEGER -- null until it is first used
) STRICT;
CREATE INDEX refresh_tokens_by_grant ON refresh_tokens (grant_id, sequence);

-- Consent handles and client assertions that were used, until they would expire anyway.
CREATE TABLE spent_values (value_hash TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT;

-- Revoked client-credential tokens, which have no grant to delete. An id of "client ID" stands for
-- all that the client was given until one token's lifetime before expires_at.
CREATE TABLE revoked_tokens (id TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT;

CREATE TRIGGER tenant_added AFTER INSERT ON tenants
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER tenant_changed AFTER UPDATE ON tenants
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER user_changed AFTER UPDATE ON users
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER user_removed AFTER DELETE ON users
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER api_key_removed AFTER DELETE ON api_keys
BEGIN UPDATE revision SET number = number + 1; END;

-- A client that registered itself outlives its grants, so no token hangs on its row.
CREATE TRIGGER client_removed AFTER DELETE ON clients WHEN OLD.tenant IS NOT NULL
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER grant_removed BEFORE DELETE ON grants
BEGIN
  DELETE FROM refresh_tokens WHERE grant_id = OLD.id;
  UPDATE revision SET number = number + 1;
END;

CREATE TRIGGER token_revoked AFTER INSERT ON revoked_tokens
BEGIN UPDATE revision SET number = number + 1; END;
