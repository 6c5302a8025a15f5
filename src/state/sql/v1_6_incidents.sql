-- Incidents and admins. An `account` here is one of users or of outside_people.

-- When all of the tenant's tokens were last revoked; 0 if never.
ALTER TABLE tenants ADD COLUMN revoked_at INTEGER NOT NULL DEFAULT 0;

-- What is turned off. For a tenant, tenants.enabled decides, and this only says when and why.
CREATE TABLE switches (
  kind TEXT NOT NULL,   -- "everything", "tool", "client", "user" or "tenant"
  target TEXT NOT NULL, -- a tool's name, a client's or tenant's id, or an account
  name TEXT NOT NULL,   -- the same for people to read
  tenant TEXT NOT NULL, -- empty unless it is a user or a tenant
  user_id TEXT NOT NULL,
  since INTEGER NOT NULL,
  reason TEXT NOT NULL,
  turned_by TEXT NOT NULL, -- as "by" in the trail
  by_tenant_admin INTEGER NOT NULL,
  PRIMARY KEY (kind, target)
) STRICT;

CREATE TRIGGER switch_turned_off AFTER INSERT ON switches
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER switch_turned_on AFTER DELETE ON switches
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER secret_rotated AFTER UPDATE ON secrets WHEN NEW.name LIKE '% signing'
BEGIN UPDATE revision SET number = number + 1; END;

-- Those who were made admins by name.
CREATE TABLE admins (
  account TEXT PRIMARY KEY,
  tenant TEXT NOT NULL -- empty for every tenant
) STRICT;

-- One-time links to /admin, and the sign-ins that they become.
CREATE TABLE admin_passes (
  secret_hash TEXT PRIMARY KEY,
  is_session INTEGER NOT NULL,
  tenant TEXT NOT NULL, -- empty for every tenant
  made_by TEXT NOT NULL, -- as "by" in the trail
  expires_at INTEGER NOT NULL
) STRICT;

-- One-time links that give a person their access key.
CREATE TABLE invitations (
  account TEXT PRIMARY KEY REFERENCES users,
  secret_hash TEXT NOT NULL UNIQUE,
  expires_at INTEGER NOT NULL
) STRICT;
