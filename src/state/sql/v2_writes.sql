-- A copy of each row of a source's ai_connection_settings that has ever held a limit, so that
-- restoring the source lifts none. See writes/settings_copy.h.
CREATE TABLE connection_settings (
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client TEXT NOT NULL,
  mode TEXT NOT NULL,
  disconnected INTEGER NOT NULL,
  disconnected_at INTEGER NOT NULL,
  stamp TEXT NOT NULL, -- also in the source's ai_activity_log, unless that is older than this row
  PRIMARY KEY (tenant, user_id, client)
) STRICT;

CREATE TRIGGER connection_paused AFTER INSERT ON connection_settings WHEN NEW.mode = 'paused'
BEGIN UPDATE revision SET number = number + 1; END;

CREATE TRIGGER connection_mode_changed AFTER UPDATE ON connection_settings WHEN NEW.mode <> OLD.mode
BEGIN UPDATE revision SET number = number + 1; END;

-- Events that a webhook has yet to take. They hold no record data.
CREATE TABLE webhook_events (
  id TEXT PRIMARY KEY, -- a proposal's or an alert's
  body TEXT NOT NULL,
  attempts INTEGER NOT NULL,
  due_at INTEGER NOT NULL,
  ends_at INTEGER NOT NULL -- no further attempt is made after this
) STRICT;
