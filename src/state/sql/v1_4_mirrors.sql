-- What all nodes know of each Airtable base. No token and no record is here.

CREATE TABLE airtable_bases (
  base TEXT PRIMARY KEY,
  holder TEXT NOT NULL,          -- of the lease to refresh a mirror; random for each refresh
  held_until INTEGER NOT NULL,
  next_call_at INTEGER NOT NULL, -- the rate limit's next free turn
  paused_until INTEGER NOT NULL, -- after a 429
  month TEXT NOT NULL,           -- YYYY-MM, in UTC
  calls INTEGER NOT NULL,        -- in that month
  full_calls INTEGER NOT NULL,   -- what the last full pass took
  fault TEXT NOT NULL            -- of the last refresh; empty if it went well
) STRICT;

CREATE TABLE airtable_schemas (
  base TEXT PRIMARY KEY,
  answer TEXT NOT NULL, -- JSON: its tables and fields as last seen, to publish from in an outage
  pins TEXT NOT NULL    -- JSON: the ids that the published names were found under
) STRICT;
