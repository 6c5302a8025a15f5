-- What a user, key or client has said to an agent, and its replies. Never the results of tools.
CREATE TABLE conversations (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  subject TEXT NOT NULL,
  agent TEXT NOT NULL,
  messages TEXT NOT NULL, -- JSON: [{"role", "content"}], oldest first
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX conversations_by_owner ON conversations (tenant, subject, expires_at);
CREATE INDEX conversations_by_age ON conversations (expires_at);
