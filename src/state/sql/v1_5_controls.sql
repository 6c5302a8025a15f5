-- The owner's controls over assistants.

-- The assistants that may connect, separated by spaces; empty for any. See identity/accounts/tenant_hosts.h.
ALTER TABLE tenants ADD COLUMN hosts TEXT NOT NULL DEFAULT '';

-- What each user, key or client usually reads, and has read today.
CREATE TABLE habits (
  subject TEXT PRIMARY KEY,
  counts TEXT NOT NULL, -- JSON; see Habits::encode
  seen_at INTEGER NOT NULL
) STRICT;

-- One row for each episode of unusual activity.
CREATE TABLE alerts (
  id TEXT PRIMARY KEY,
  raised_at INTEGER NOT NULL,
  kind TEXT NOT NULL, -- "rows" or "refusals"
  subject TEXT NOT NULL,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL, -- empty for a key or a client that acts for itself
  client TEXT NOT NULL,
  host TEXT NOT NULL,
  amount INTEGER NOT NULL, -- the highest count of the episode
  threshold INTEGER NOT NULL,
  norm INTEGER -- null if there was none
) STRICT;

-- Users, keys and clients whose tool calls are refused until the owner resumes them.
CREATE TABLE pauses (subject TEXT PRIMARY KEY, paused_at INTEGER NOT NULL) STRICT;

CREATE TRIGGER pause_added AFTER INSERT ON pauses
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER pause_lifted AFTER DELETE ON pauses
BEGIN UPDATE revision SET number = number + 1; END;
