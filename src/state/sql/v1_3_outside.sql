-- Other people's sign-in.

-- Who a provider said that one of Postern's own users is, the first time that they signed in.
CREATE TABLE linked_identities (
  account TEXT NOT NULL REFERENCES users,
  issuer TEXT NOT NULL,
  subject TEXT NOT NULL,
  PRIMARY KEY (account, issuer)
) STRICT;

-- People of an outside issuer, as last seen. For the operator's commands: every request is judged
-- by the claims of its own token.
CREATE TABLE outside_people (
  account TEXT PRIMARY KEY, -- a hash of issuer and subject
  issuer TEXT NOT NULL,
  tenant TEXT NOT NULL REFERENCES tenants,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  claims TEXT NOT NULL, -- JSON, without what differs from token to token
  listed INTEGER NOT NULL,    -- 0 from "user remove" until they are seen again
  removed_at INTEGER NOT NULL -- or when their tokens were last revoked; 0 if never
) STRICT;
CREATE INDEX outside_people_ignoring_case ON outside_people (tenant, lower(id));

-- Their sign-ins to the pages.
CREATE TABLE outside_sessions (
  cookie_hash TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES outside_people,
  token TEXT NOT NULL, -- the issuer's access token, sealed under the cookie
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX outside_sessions_by_account ON outside_sessions (account);

-- One row for each person, client and session at the issuer. Rows are never deleted: the issuer
-- may refresh a session for ever, and its row is what goes on refusing it.
CREATE TABLE outside_connections (
  id TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES outside_people,
  client TEXT NOT NULL,
  session_id TEXT NOT NULL, -- empty if tokens name none, and for a consent given on Postern's page
  client_name TEXT NOT NULL,
  redirect_uri TEXT NOT NULL, -- empty unless Postern served the consent
  writes INTEGER NOT NULL,
  epoch INTEGER NOT NULL, -- of the surface for which it stands; 0 if it never has
  created_at INTEGER NOT NULL,
  disconnected INTEGER NOT NULL,
  ended_at INTEGER NOT NULL, -- of the last disconnect, even if it was allowed again; 0 if none
  withdrawn INTEGER NOT NULL -- whether its grant at Supabase is deleted
) STRICT;
CREATE INDEX outside_connections_by_account ON outside_connections (account, client);

CREATE TRIGGER outside_connection_changed AFTER UPDATE ON outside_connections
BEGIN UPDATE revision SET number = number + 1; END;
