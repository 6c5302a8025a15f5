-- The accounts that may approve a change request: those of the other admins when it was made.
CREATE TABLE change_approvers (
  account TEXT NOT NULL,
  request INTEGER NOT NULL,
  PRIMARY KEY (account, request)
) STRICT;

-- Format 1 did not record when someone became an admin, so for its requests every other account
-- that existed counts.
INSERT INTO change_approvers SELECT u.account, r.number FROM change_requests r, users u
  WHERE u.created_at <= r.made_at AND u.account <> r.author_account;
INSERT INTO change_approvers SELECT p.account, r.number FROM change_requests r, outside_people p
  WHERE p.account <> r.author_account;

-- Who else could act as an account, having issued its key or made it an admin.
CREATE TABLE account_controllers (
  account TEXT NOT NULL,
  means TEXT NOT NULL,      -- "key" or "admin"
  controller TEXT NOT NULL, -- "id:ID", "email:ADDRESS" or "login:LOGIN"
  PRIMARY KEY (account, means, controller)
) STRICT;

-- JSON: everyone who could be behind the request, named as in account_controllers.
ALTER TABLE change_requests ADD COLUMN controllers TEXT NOT NULL DEFAULT '[]';

-- The system login that printed the link.
ALTER TABLE admin_passes ADD COLUMN login TEXT NOT NULL DEFAULT '';
