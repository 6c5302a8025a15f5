CREATE TABLE people (id TEXT NOT NULL PRIMARY KEY, name TEXT NOT NULL, email TEXT);

-- Anyone who can sign in may own one, whether or not they are among the people yet.
CREATE TABLE celebrations (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  title TEXT NOT NULL,
  kind TEXT NOT NULL DEFAULT 'other'
    CHECK (kind IN ('wedding', 'birthday', 'anniversary', 'baby shower', 'graduation', 'other')),
  held_on DATE,
  venue TEXT,
  status TEXT NOT NULL DEFAULT 'planning' CHECK (status IN ('planning', 'confirmed', 'archived')),
  owner_id TEXT NOT NULL
);
CREATE INDEX celebrations_by_owner ON celebrations (owner_id);

CREATE TRIGGER owner_is_fixed BEFORE UPDATE OF owner_id ON celebrations WHEN NEW.owner_id <> OLD.owner_id
BEGIN SELECT RAISE(ABORT, 'OWNER_IS_FIXED'); END;

CREATE TABLE helpers (
  celebration_id INTEGER NOT NULL REFERENCES celebrations ON DELETE CASCADE,
  person_id TEXT NOT NULL REFERENCES people,
  role TEXT NOT NULL CHECK (role IN ('planner', 'viewer')),
  PRIMARY KEY (celebration_id, person_id)
);
CREATE INDEX helpers_by_person ON helpers (person_id);

CREATE TABLE guests (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  celebration_id INTEGER NOT NULL REFERENCES celebrations ON DELETE CASCADE,
  name TEXT NOT NULL,
  email TEXT,
  party_size INTEGER NOT NULL DEFAULT 1 CHECK (party_size BETWEEN 1 AND 12),
  table_number INTEGER,
  diet TEXT,
  invite_token TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))),
  UNIQUE (celebration_id, email)
);

CREATE TABLE rsvps (
  guest_id INTEGER PRIMARY KEY REFERENCES guests ON DELETE CASCADE,
  answer TEXT NOT NULL CHECK (answer IN ('yes', 'no', 'maybe')),
  attending INTEGER NOT NULL DEFAULT 0 CHECK (attending BETWEEN 0 AND 12),
  message TEXT,
  answered_on DATE NOT NULL DEFAULT CURRENT_DATE
) WITHOUT ROWID;
