-- Times are Unix milliseconds. Every table has a primary key, which logical replication needs.

-- One row. Triggers raise it whenever a credential may have ended or a surface was published.
CREATE TABLE revision (number INTEGER PRIMARY KEY) STRICT;
INSERT INTO revision VALUES (1);

-- Keys that Postern made for itself: for tokens, cursors and the trail.
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- Every publish. The highest number is live.
CREATE TABLE publications (
  number INTEGER PRIMARY KEY,
  epoch INTEGER NOT NULL, -- the number of the last publish that ended all tokens
  published_at INTEGER NOT NULL,
  settings TEXT NOT NULL, -- JSON
  surface TEXT NOT NULL   -- JSON
) STRICT;

CREATE TRIGGER publication_added AFTER INSERT ON publications
BEGIN UPDATE revision SET number = number + 1; END;

-- Rows read by each user, key or client on each UTC day.
CREATE TABLE row_usage (
  day INTEGER NOT NULL,
  subject TEXT NOT NULL,
  row_count INTEGER NOT NULL,
  PRIMARY KEY (day, subject)
) STRICT;

-- Each caller's calls in the last minute, where several nodes must count them together.
CREATE TABLE call_usage (
  subject TEXT PRIMARY KEY,
  slots TEXT NOT NULL, -- see SlidingWindow::encode
  expires_at INTEGER NOT NULL
) STRICT;

-- The trail. Each mac covers the node, the sequence, the record and the mac before it.
CREATE TABLE audit (
  node TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  record TEXT NOT NULL, -- JSON
  mac TEXT NOT NULL,
  PRIMARY KEY (node, sequence)
) STRICT;

-- Both ends of each node's chain, signed: the last record pruned and the last one written.
CREATE TABLE audit_checkpoints (
  node TEXT PRIMARY KEY,
  pruned_sequence INTEGER NOT NULL,
  pruned_mac TEXT NOT NULL,
  last_sequence INTEGER NOT NULL,
  last_mac TEXT NOT NULL,
  signature TEXT NOT NULL
) STRICT;
