-- Change management. A person is named as "NAME" or "TENANT/NAME", for people to read; an `account`
-- is one of users or of outside_people.

ALTER TABLE publications ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE publications ADD COLUMN reason TEXT NOT NULL DEFAULT '';
-- The second admin, and their change request; empty and 0 if it had none.
ALTER TABLE publications ADD COLUMN approver TEXT NOT NULL DEFAULT '';
ALTER TABLE publications ADD COLUMN request INTEGER NOT NULL DEFAULT 0;
-- The publish that this one brought back; 0 if it is no rollback.
ALTER TABLE publications ADD COLUMN restores INTEGER NOT NULL DEFAULT 0;
-- The last publish that changed the surface, if that one kept tokens and so is not the epoch.
ALTER TABLE publications ADD COLUMN edition INTEGER NOT NULL DEFAULT 0;
-- JSON: all that the source held, and what of it was decided by name.
ALTER TABLE publications ADD COLUMN inventory TEXT NOT NULL DEFAULT '{}';

-- Each asks to go from one publish to exactly one set of settings and surface.
CREATE TABLE change_requests (
  number INTEGER PRIMARY KEY,
  base INTEGER NOT NULL, -- the publish that was live
  digest TEXT NOT NULL,  -- of the settings and surface asked for
  changes TEXT NOT NULL, -- JSON: the diff
  restores INTEGER NOT NULL,
  reason TEXT NOT NULL,
  author TEXT NOT NULL,
  author_account TEXT NOT NULL,
  made_at INTEGER NOT NULL,
  verdict TEXT NOT NULL, -- "open", "approved" or "rejected"
  decider TEXT NOT NULL,
  decider_account TEXT NOT NULL,
  decider_tenant TEXT NOT NULL,
  decider_id TEXT NOT NULL,
  decided_at INTEGER NOT NULL
) STRICT;

-- Reviews that someone signed off.
CREATE TABLE sign_offs (
  number INTEGER PRIMARY KEY,
  publication INTEGER NOT NULL,
  signer TEXT NOT NULL,
  note TEXT NOT NULL,
  signed_at INTEGER NOT NULL
) STRICT;
