PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "Customer" (id INTEGER PRIMARY KEY, name TEXT, email TEXT, password TEXT, rep INTEGER);
INSERT INTO Customer VALUES(1,'Ada','ada.l@example.com','hunter2',3);
INSERT INTO Customer VALUES(2,'Bo','bo.b@example.com','swordfish',4);
CREATE TABLE IF NOT EXISTS "Sale" (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES "Customer", total NUMERIC(10,2));
INSERT INTO Sale VALUES(1,1,10.099999999999999644);
INSERT INTO Sale VALUES(2,2,20.199999999999999288);
INSERT INTO Sale VALUES(3,1,0.69999999999999995559);
CREATE TABLE IF NOT EXISTS "Note" (id INTEGER PRIMARY KEY, body TEXT);
INSERT INTO Note VALUES(1,'Restock jazz');
INSERT INTO Note VALUES(2,'Order sleeves');
CREATE TABLE ai_postern_format (number BIGINT PRIMARY KEY, migration TEXT NOT NULL);
INSERT INTO ai_postern_format VALUES(1,'');
CREATE TABLE ai_proposals (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  request TEXT NOT NULL, -- JSON: entity, operation, records
  reason TEXT NOT NULL DEFAULT '',
  status TEXT NOT NULL,  -- pending, applied, rejected, withdrawn, expired, stale, undone, unconfirmed or failed
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  decided_at BIGINT,
  decided_by TEXT
);
CREATE TABLE ai_direct_writes (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  request TEXT NOT NULL,
  reason TEXT NOT NULL,
  status TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  decided_at BIGINT,
  decided_by TEXT
);
INSERT INTO ai_direct_writes VALUES('w_90597f216d2b1993','default','ann','postern-cli','{"entity":"Note","operation":"create","records":[{"body":"Order sleeves"}]}','','applied',1798276090365,1798276090365,1798276090365,NULL);
CREATE TABLE ai_change_details (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  idempotency_key TEXT,
  user_name TEXT NOT NULL,
  client_name TEXT NOT NULL,
  request_hash TEXT NOT NULL,
  basis TEXT NOT NULL,   -- a hash of the rows as they were found
  diff TEXT NOT NULL,    -- JSON, with the fields that the proposer may see
  lasting TEXT NOT NULL, -- why it cannot be undone; empty if it can
  effects TEXT NOT NULL, -- JSON, for undo, or a function's result; empty until it is applied
  purge_at BIGINT NOT NULL,
  UNIQUE (tenant, user_id, client_id, idempotency_key)
);
INSERT INTO ai_change_details VALUES('w_90597f216d2b1993','default','ann','postern-cli',NULL,'ann','','9e91b1a72d4bab3b3ab860062521a75c6e5cbf5a9ba031c8abb49f2ab2362539','1d6a1d03b830407a48225adb3f70652e0a8464d47cdafd9b8cf6e0832542c275','[{"after":{"body":"Order sleeves","id":2},"before":null,"cascade":false,"entity":"Note","operation":"create"}]','','[{"after":{"body":"Order sleeves","id":2},"before":null,"cascade":false,"entity":"Note"}]',1798880890365);
CREATE TABLE ai_connection_settings (
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  mode TEXT NOT NULL DEFAULT 'full' CHECK (mode IN ('full', 'propose_only', 'read_only', 'paused')),
  disconnected BIGINT NOT NULL DEFAULT 0,    -- 1 until the person connects it again
  disconnected_at BIGINT NOT NULL DEFAULT 0, -- tokens from before this stay refused
  PRIMARY KEY (tenant, user_id, client_id)
);
CREATE TABLE ai_activity_log (
  id TEXT PRIMARY KEY,
  created_at BIGINT NOT NULL,
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  client_id TEXT NOT NULL,
  action TEXT NOT NULL, -- create, update, delete, call, propose, withdraw, approve, reject or undo
  entity TEXT NOT NULL,
  records BIGINT NOT NULL,
  change_id TEXT,
  code TEXT -- of a refusal
);
INSERT INTO ai_activity_log VALUES('611cd7004a1559b670238b92',1798276090365,'default','ann','postern-cli','create','Note',1,'w_90597f216d2b1993',NULL);
CREATE TABLE ai_quota_usage (
  tenant TEXT NOT NULL,
  user_id TEXT NOT NULL,
  day BIGINT NOT NULL, -- since 1970, in UTC
  kind TEXT NOT NULL,  -- "proposals", or "create " and an entity
  used BIGINT NOT NULL,
  PRIMARY KEY (tenant, user_id, day, kind)
);
INSERT INTO ai_quota_usage VALUES('default','ann',20813,'proposals',0);
INSERT INTO ai_quota_usage VALUES('default','ann',20813,'create Note',1);
CREATE INDEX ai_proposals_by_person ON ai_proposals (tenant, user_id, status);
CREATE INDEX ai_proposals_by_age ON ai_proposals (expires_at);
CREATE INDEX ai_direct_writes_by_person ON ai_direct_writes (tenant, user_id);
CREATE INDEX ai_direct_writes_by_age ON ai_direct_writes (created_at);
CREATE INDEX ai_change_details_by_age ON ai_change_details (purge_at);
CREATE INDEX ai_activity_log_by_person ON ai_activity_log (tenant, user_id, created_at);
CREATE INDEX ai_activity_log_by_age ON ai_activity_log (created_at);
COMMIT;
