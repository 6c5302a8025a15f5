PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE revision (number INTEGER PRIMARY KEY) STRICT;
INSERT INTO revision VALUES(5);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO secrets VALUES('audit','tuO9yxoFGF5tkvgcKLyMSGSmmVbc-ftKJuEzc62ZF5E');
INSERT INTO secrets VALUES('audit-nodes','local c8ae63ca15bb848c5142323659d0071f9c38737c41de5ede5aac2fd118668f03');
INSERT INTO secrets VALUES('cursor','GzTvhzAHgOKCWCUyvatgwOfmQWgv6ivf_C_2y3clsCA');
CREATE TABLE publications (
  number INTEGER PRIMARY KEY,
  epoch INTEGER NOT NULL, -- the number of the last publish that ended all tokens
  published_at INTEGER NOT NULL,
  settings TEXT NOT NULL, -- JSON
  surface TEXT NOT NULL   -- JSON
, author TEXT NOT NULL DEFAULT '', reason TEXT NOT NULL DEFAULT '', approver TEXT NOT NULL DEFAULT '', request INTEGER NOT NULL DEFAULT 0, restores INTEGER NOT NULL DEFAULT 0, edition INTEGER NOT NULL DEFAULT 0, inventory TEXT NOT NULL DEFAULT '{}') STRICT;
INSERT INTO publications VALUES(1,1,1798276089807,'{"admin":{"reserved_roles":[],"roles":[]},"airtable":{"api":"","calls_per_second":4,"full_refresh_hours":24,"max_age_hours":72,"monthly_calls":900,"refresh_minutes":15,"timeout_ms":20000},"alerts":{"enabled":true,"pause":false,"refusals_per_hour":100,"rows_floor":5000,"rows_when_new":10000,"times_norm":5,"webhook_secret":"","webhook_url":""},"allowed_hosts":["app:8080"],"allowed_origins":["https://shop.example"],"approvals":{"expire_hours":72,"first_party_clients":[],"require_aal2":false,"review_url":"","roles":[],"undo_days":7,"webhook_secret":"","webhook_url":""},"audit":{"counts":true,"retention_days":365},"auth":{"advertise_iss":true,"api_keys":true,"ca_file":"","client_credentials":true,"refresh_reuse_seconds":600,"trusted_document_hosts":[]},"chat":{"conversations":50,"expire_days":30,"history_bytes":100000,"key":"","model":"","steps":8,"timeout_ms":55000,"url":""},"governance":{"closed_classes":{},"governed":false,"keep_tokens_on_narrowing":false,"review_days":90},"handlers":{"timeout_ms":15000,"url":""},"limits":{"calls_per_minute":600,"proposals_per_day":50,"proposals_waiting":20,"query_ms":20000,"reply_bytes":16000,"rows_per_day":10000},"mcp_path":"/assistant","name":"Record shop","postgres":{"direct":false,"pool":10},"shared_sources":true,"url":""}','{"agents":[],"airtable":{"layouts":{},"schema":""},"catalog":{"dialect":"sqlite","entities":{"Customer":{"computes":false,"description":"","fields":[{"choices":[],"coerces":false,"description":"","name":"id","native":"numeric binary","nullable":false,"scale":-1,"type":"integer"},{"choices":[],"coerces":false,"description":"","name":"name","native":"text binary","nullable":true,"scale":-1,"type":"text"},{"choices":[],"coerces":false,"description":"","name":"email","native":"text binary","nullable":true,"scale":-1,"type":"text"},{"choices":[],"coerces":false,"description":"","name":"rep","native":"numeric binary","nullable":true,"scale":-1,"type":"integer"}],"is_view":false,"key":["id"],"key_is_certain":true,"name":"Customer","relations":[{"local":["id"],"many":true,"name":"Sale","origin":"target_key","remote":["customer"],"target":"Sale"}],"row_id":"rowid","safeguards":[],"schema":"","table":""},"Note":{"computes":false,"description":"","fields":[{"choices":[],"coerces":false,"description":"","name":"id","native":"numeric binary","nullable":false,"scale":-1,"type":"integer"},{"choices":[],"coerces":false,"description":"","name":"body","native":"text binary","nullable":true,"scale":-1,"type":"text"}],"is_view":false,"key":["id"],"key_is_certain":true,"name":"Note","relations":[],"row_id":"rowid","safeguards":[],"schema":"","table":""},"Sale":{"computes":false,"description":"","fields":[{"choices":[],"coerces":false,"description":"","name":"id","native":"numeric binary","nullable":false,"scale":-1,"type":"integer"},{"choices":[],"coerces":false,"description":"","name":"customer","native":"numeric binary","nullable":true,"scale":-1,"type":"integer"},{"choices":[],"coerces":false,"description":"","name":"total","native":"numeric binary","nullable":true,"scale":2,"type":"decimal"}],"is_view":false,"key":["id"],"key_is_certain":true,"name":"Sale","relations":[{"local":["customer"],"many":false,"name":"Customer","origin":"own_key","remote":["id"],"target":"Customer"}],"row_id":"rowid","safeguards":[],"schema":"","table":""}},"role":""},"corpora":{},"description":"Customers and what they bought.","exposures":{"Customer":{"blind_create":false,"bypass_rls":false,"checks":[],"daily_ceiling":0,"data_class":"pii","everyone":{"field_rules":{},"fields":{"email":"mask","id":"show","name":"show","rep":"show"},"operations":["read"],"rows":{"read":{"rep":"{{user.data.rep}}"}}},"handlers":{},"how_to_fill":"","inputs":{},"roles":{"manager":{"field_rules":{},"fields":{"email":"mask","id":"show","name":"show","rep":"show"},"operations":["read"],"rows":{"read":true}}},"slug":"customer","summarizes":{},"tenant":null,"writes":{}},"Note":{"blind_create":false,"bypass_rls":false,"checks":[],"daily_ceiling":10,"data_class":"","everyone":{"field_rules":{},"fields":{"body":"show","id":"show"},"operations":["read","create","update","delete"],"rows":{}},"handlers":{},"how_to_fill":"","inputs":{},"roles":{},"slug":"note","summarizes":{},"tenant":null,"writes":{"create":"direct"}},"Sale":{"blind_create":false,"bypass_rls":false,"checks":[],"daily_ceiling":0,"data_class":"financial","everyone":{"field_rules":{},"fields":{"customer":"show","id":"show","total":"show"},"operations":["read"],"rows":{}},"handlers":{},"how_to_fill":"","inputs":{},"roles":{},"slug":"sale","summarizes":{},"tenant":null,"writes":{}}},"functions":[],"generated_tools":true,"named_tools":[{"description":"What each customer has spent.","entity":"","example":null,"group":"","kind":"sql","limit":50,"method":"","name":"spending","not_found":"","panels":null,"parameters":[{"fallback":0,"field":{"choices":[],"coerces":false,"description":"The smallest sale counted.","name":"least","native":"","nullable":true,"scale":-1,"type":"integer"},"least":null,"most":null,"required":false}],"results":[{"fields":[{"choices":[],"coerces":false,"description":"","name":"name","native":"","nullable":true,"scale":-1,"type":"text"},{"choices":[],"coerces":false,"description":"","name":"spent","native":"","nullable":true,"scale":2,"type":"decimal"}],"limit":50,"name":"rows","needs":[],"one":false,"order":["name"],"paged":false,"sql":[{"field":"","kind":"text","parameter":"","text":"SELECT c.name, sum(s.total) AS spent FROM "},{"field":"","kind":"entity","parameter":"","text":"Sale"},{"field":"","kind":"text","parameter":"","text":" AS s JOIN "},{"field":"","kind":"entity","parameter":"","text":"Customer"},{"field":"","kind":"text","parameter":"","text":" AS c ON c.id = s.customer WHERE s.total >= "},{"field":"","kind":"parameter","parameter":"","text":"least"},{"field":"","kind":"text","parameter":"","text":" GROUP BY c.name "}]}],"roles":[],"search":{"body":"body","corpus":"","entity":"","source":"source","title":"title"},"title":"spending","wants":[],"withheld_from":[]}],"scope_prefix":"shop","source":"sqlite:data.db","tool_style":"per_entity","tools":["describe","aggregate","query_customer","query_note","create_note","update_note","delete_note","query_sale","list_proposals","withdraw_proposal","spending"]}','default/ann','The first surface','',0,0,1,'{"entities":{"Customer":{"decided":true,"fields":["id","name","email","password","rep"],"held":false,"named_fields":["email","password"]},"Note":{"decided":true,"fields":["id","body"],"held":false,"named_fields":[]},"Sale":{"decided":true,"fields":["id","customer","total"],"held":false,"named_fields":[]}},"excluded_agents":[],"undecided_agents":[]}');
CREATE TABLE row_usage (
  day INTEGER NOT NULL,
  subject TEXT NOT NULL,
  row_count INTEGER NOT NULL,
  PRIMARY KEY (day, subject)
) STRICT;
INSERT INTO row_usage VALUES(20813,'user:36RuiPYX_I6tpCE6GXRFLw',2);
CREATE TABLE call_usage (
  subject TEXT PRIMARY KEY,
  slots TEXT NOT NULL, -- see SlidingWindow::encode
  expires_at INTEGER NOT NULL
) STRICT;
CREATE TABLE audit (
  node TEXT NOT NULL,
  sequence INTEGER NOT NULL,
  record TEXT NOT NULL, -- JSON
  mac TEXT NOT NULL,
  PRIMARY KEY (node, sequence)
) STRICT;
INSERT INTO audit VALUES('local',1,'{"time":"2026-12-26T09:08:09.703Z","event":"user-add","method":null,"tool":null,"tenant":"default","user":"ann","auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','2fa3ce83ebfa1b86ca25fc2ae2d45a22c25cea14aece838e8a04d35d937138ba');
INSERT INTO audit VALUES('local',2,'{"time":"2026-12-26T09:08:09.739Z","event":"admin-add-all","method":null,"tool":null,"tenant":"default","user":"ann","auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null,"by":"cli:owner"}','74d2e6d66ab11629424e765a70a8df20f6d6fb9fcd3a25c2b60134335e7be9de');
INSERT INTO audit VALUES('local',3,'{"time":"2026-12-26T09:08:09.807Z","event":"publish","method":null,"tool":null,"tenant":null,"user":null,"auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":1,"by":"default/ann","reason":"The first surface"}','e1447f404d672bf788450294f551a9da8b9cfc7d919fa65f4027ff7ec8e7879a');
INSERT INTO audit VALUES('local',4,'{"time":"2026-12-26T09:08:09.868Z","event":"tenant-add","method":null,"tool":null,"tenant":"north","user":null,"auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','e83d69496ab7227c7668a99b14bd66880cd9bd40fac38a660578d78e9b54d97e');
INSERT INTO audit VALUES('local',5,'{"time":"2026-12-26T09:08:09.925Z","event":"user-add","method":null,"tool":null,"tenant":"default","user":"bo","auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','2d48b73c9f97f0ddfd7dd8feac4f3d2af468bba26adf3394db39f4a34e6be879');
INSERT INTO audit VALUES('local',6,'{"time":"2026-12-26T09:08:09.973Z","event":"user-add","method":null,"tool":null,"tenant":"north","user":"cy","auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','2cee0ea5e33ea3ee4f4b17675d185772a13ce06d01d1e5c3d889cc573859863c');
INSERT INTO audit VALUES('local',7,'{"time":"2026-12-26T09:08:10.025Z","event":"key-add","method":null,"tool":null,"tenant":"default","user":null,"auth":"cli","client":"key_0ba6850496b4","host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','49f84ce3c0f8294b35b6cc6b0c1d7c50959353dbcad26f8a35805fb6f89239c0');
INSERT INTO audit VALUES('local',8,'{"time":"2026-12-26T09:08:10.088Z","event":"client-add","method":null,"tool":null,"tenant":"default","user":null,"auth":"cli","client":"client_1c0c2dfec0e193391697c86c","host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','9ca737d02af265e287b785d98c134af0c302152a796f7cbdc6f055992732e512');
INSERT INTO audit VALUES('local',9,'{"time":"2026-12-26T09:08:10.144Z","event":"user-remove","method":null,"tool":null,"tenant":"default","user":"bo","auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null}','703d9df5ecf06a7694ffea5078fae243c97e78d58e1f8fe1ed421bfff4dd6f2c');
INSERT INTO audit VALUES('local',10,'{"time":"2026-12-26T09:08:10.206Z","event":"user-disable","method":null,"tool":null,"tenant":"north","user":"cy","auth":"cli","client":null,"host":null,"scope":null,"audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":null,"by":"cli:owner","reason":"On leave"}','3a6505443888ffb6526f1f7244691c4daac15054cc0a46d8e829fe3c2ee925b6');
INSERT INTO audit VALUES('local',11,'{"time":"2026-12-26T09:08:10.286Z","event":"request","method":"tools/call","tool":"query_customer","tenant":"default","user":"ann","auth":"cli","client":null,"host":null,"scope":"shop:read shop:write","audience":null,"status":"ok","code":null,"rows":1,"duration_ms":8.651,"surface":1}','c075c0eb777b9ff6ffa696e9f11c27b7d1679a4a1812824699f3ebc7e3b59ae1');
INSERT INTO audit VALUES('local',12,'{"time":"2026-12-26T09:08:10.349Z","event":"intent","method":"tools/call","tool":"create_note","tenant":"default","user":"ann","auth":"cli","client":null,"host":null,"scope":"shop:read shop:write","audience":null,"status":"ok","code":null,"rows":null,"duration_ms":null,"surface":1}','2dff353eade7726ff0f8aad3804777a9f5091a0af917e5ca38b84a8a3c9be830');
INSERT INTO audit VALUES('local',13,'{"time":"2026-12-26T09:08:10.389Z","event":"request","method":"tools/call","tool":"create_note","tenant":"default","user":"ann","auth":"cli","client":null,"host":null,"scope":"shop:read shop:write","audience":null,"status":"ok","code":null,"rows":1,"duration_ms":40.571,"surface":1,"change":"w_90597f216d2b1993"}','9cefaa4bbb1d8626231ba6059b682c02756939f2785add31d8c174f85feeb0d6');
CREATE TABLE audit_checkpoints (
  node TEXT PRIMARY KEY,
  pruned_sequence INTEGER NOT NULL,
  pruned_mac TEXT NOT NULL,
  last_sequence INTEGER NOT NULL,
  last_mac TEXT NOT NULL,
  signature TEXT NOT NULL
) STRICT;
INSERT INTO audit_checkpoints VALUES('local',0,'',13,'9cefaa4bbb1d8626231ba6059b682c02756939f2785add31d8c174f85feeb0d6','623b2ae341558ba7a1c521100dd4aeae76499cf58758c6a3972f04676a8ea361');
CREATE TABLE tenants (
  id TEXT PRIMARY KEY,
  source TEXT NOT NULL, -- empty for the config's own
  enabled INTEGER NOT NULL,
  created_at INTEGER NOT NULL
, hosts TEXT NOT NULL DEFAULT '', revoked_at INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO tenants VALUES('default','',1,0,'',0);
INSERT INTO tenants VALUES('north','sqlite:north.db',1,1798276089868,'',0);
CREATE TABLE users (
  account TEXT PRIMARY KEY, -- random, so a later user of the same name or id is someone else
  tenant TEXT NOT NULL REFERENCES tenants,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  role TEXT NOT NULL,
  email TEXT NOT NULL,
  data TEXT NOT NULL, -- JSON
  key_hash TEXT UNIQUE,
  created_at INTEGER NOT NULL,
  UNIQUE (tenant, id),
  UNIQUE (name, tenant)
) STRICT;
INSERT INTO users VALUES('36RuiPYX_I6tpCE6GXRFLw','default','ann','ann','user','ann@example.com','{"rep":"3"}','42ad18abf8977f4d6ae76bf617c137fe9a7907375d2cc896d7a1456db2887c1c',1798276089703);
INSERT INTO users VALUES('9i0sY3ZGpeLLqINpGjvlfA','north','cy','cy','manager','','{}','2015505909533f9886d13524f2d63e91d92313490f70c60214b0a6a6433f53b7',1798276089969);
CREATE TABLE api_keys (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL REFERENCES tenants,
  name TEXT NOT NULL,
  key_hash TEXT NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
INSERT INTO api_keys VALUES('key_0ba6850496b4','default','reports','890013239d07e25496957a1abc9d4007d70e5b9f1c6b10c653e83dd5ecd6b1d3',1798276090023);
CREATE TABLE clients (
  id TEXT PRIMARY KEY,
  tenant TEXT REFERENCES tenants,
  metadata TEXT NOT NULL, -- JSON
  secret_hash TEXT,
  approved INTEGER NOT NULL, -- by the operator, or by a person's consent
  created_at INTEGER NOT NULL,
  expires_at INTEGER
) STRICT;
INSERT INTO clients VALUES('client_1c0c2dfec0e193391697c86c','default','{"client_name":"nightly","redirect_uris":[]}','bf16ed23909abdc44d224ca2d438b28729342287f71dc45d39038bb2de52c39b',1,1798276090086,NULL);
CREATE TABLE sessions (
  cookie_hash TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES users,
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE TABLE grants (
  id TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES users,
  client TEXT NOT NULL, -- an id in clients, or the URL of a metadata document
  client_name TEXT NOT NULL,
  host TEXT NOT NULL,
  redirect_uri TEXT NOT NULL,
  scope TEXT NOT NULL,
  audience TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  code_hash TEXT NOT NULL UNIQUE,
  code_challenge TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  renewed_at INTEGER,          -- when tokens were last issued; null until the code is exchanged
  expires_at INTEGER NOT NULL, -- of the code, and then of the newest refresh token
  ends_at INTEGER NOT NULL     -- no refresh extends it past this
) STRICT;
CREATE TABLE refresh_tokens (
  token_hash TEXT PRIMARY KEY,
  grant_id TEXT NOT NULL REFERENCES grants,
  sequence INTEGER NOT NULL, -- within the grant
  expires_at INTEGER NOT NULL,
  rotated_at INTEGER -- null until it is first used
) STRICT;
CREATE TABLE spent_values (value_hash TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT;
CREATE TABLE revoked_tokens (id TEXT PRIMARY KEY, expires_at INTEGER NOT NULL) STRICT;
CREATE TABLE linked_identities (
  account TEXT NOT NULL REFERENCES users,
  issuer TEXT NOT NULL,
  subject TEXT NOT NULL,
  PRIMARY KEY (account, issuer)
) STRICT;
CREATE TABLE outside_people (
  account TEXT PRIMARY KEY, -- a hash of issuer and subject
  issuer TEXT NOT NULL,
  tenant TEXT NOT NULL REFERENCES tenants,
  id TEXT NOT NULL,
  name TEXT NOT NULL,
  claims TEXT NOT NULL, -- JSON, without what differs from token to token
  listed INTEGER NOT NULL,    -- 0 from "user remove" until they are seen again
  removed_at INTEGER NOT NULL -- or when their tokens were last revoked; 0 if never
) STRICT;
CREATE TABLE outside_sessions (
  cookie_hash TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES outside_people,
  token TEXT NOT NULL, -- the issuer's access token, sealed under the cookie
  created_at INTEGER NOT NULL,
  expires_at INTEGER NOT NULL
) STRICT;
CREATE TABLE outside_connections (
  id TEXT PRIMARY KEY,
  account TEXT NOT NULL REFERENCES outside_people,
  client TEXT NOT NULL,
  session_id TEXT NOT NULL, -- empty if tokens name none, and for a consent given on Postern's page
  client_name TEXT NOT NULL,
  redirect_uri TEXT NOT NULL, -- empty unless Postern served the consent
  writes INTEGER NOT NULL,
  epoch INTEGER NOT NULL, -- of the surface for which it stands; 0 if it never has
  created_at INTEGER NOT NULL,
  disconnected INTEGER NOT NULL,
  ended_at INTEGER NOT NULL, -- of the last disconnect, even if it was allowed again; 0 if none
  withdrawn INTEGER NOT NULL -- whether its grant at Supabase is deleted
) STRICT;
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
CREATE TABLE habits (
  subject TEXT PRIMARY KEY,
  counts TEXT NOT NULL, -- JSON; see Habits::encode
  seen_at INTEGER NOT NULL
) STRICT;
INSERT INTO habits VALUES('user:36RuiPYX_I6tpCE6GXRFLw','{"connections":{"postern-cli":{"cap":0,"days":[],"meter":{"episode":{"alert":"","last":0,"paused":false},"rows":2},"seen":20813}},"day":20813,"newcomers":{"episode":{"alert":"","last":0,"paused":false},"rows":2},"refusals":[],"refusing":{"alert":"","last":0,"paused":false},"slot":2997126}',1798276090393);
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
CREATE TABLE pauses (subject TEXT PRIMARY KEY, paused_at INTEGER NOT NULL) STRICT;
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
INSERT INTO switches VALUES('user','9i0sY3ZGpeLLqINpGjvlfA','cy','north','cy',1798276090206,'On leave','cli:owner',0);
CREATE TABLE admins (
  account TEXT PRIMARY KEY,
  tenant TEXT NOT NULL -- empty for every tenant
) STRICT;
INSERT INTO admins VALUES('36RuiPYX_I6tpCE6GXRFLw','');
CREATE TABLE admin_passes (
  secret_hash TEXT PRIMARY KEY,
  is_session INTEGER NOT NULL,
  tenant TEXT NOT NULL, -- empty for every tenant
  made_by TEXT NOT NULL, -- as "by" in the trail
  expires_at INTEGER NOT NULL
) STRICT;
CREATE TABLE invitations (
  account TEXT PRIMARY KEY REFERENCES users,
  secret_hash TEXT NOT NULL UNIQUE,
  expires_at INTEGER NOT NULL
) STRICT;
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
CREATE TABLE sign_offs (
  number INTEGER PRIMARY KEY,
  publication INTEGER NOT NULL,
  signer TEXT NOT NULL,
  note TEXT NOT NULL,
  signed_at INTEGER NOT NULL
) STRICT;
CREATE TABLE conversations (
  id TEXT PRIMARY KEY,
  tenant TEXT NOT NULL,
  subject TEXT NOT NULL,
  agent TEXT NOT NULL,
  messages TEXT NOT NULL, -- JSON: [{"role", "content"}], oldest first
  expires_at INTEGER NOT NULL
) STRICT;
CREATE TRIGGER publication_added AFTER INSERT ON publications
BEGIN UPDATE revision SET number = number + 1; END;
CREATE UNIQUE INDEX tenants_ignoring_case ON tenants (lower(id));
CREATE INDEX tenants_by_source ON tenants (source);
CREATE INDEX users_ignoring_case ON users (tenant, lower(id));
CREATE INDEX clients_by_age ON clients (approved, created_at);
CREATE INDEX sessions_by_account ON sessions (account);
CREATE INDEX grants_by_account ON grants (account);
CREATE INDEX grants_by_client ON grants (client);
CREATE INDEX refresh_tokens_by_grant ON refresh_tokens (grant_id, sequence);
CREATE TRIGGER tenant_added AFTER INSERT ON tenants
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER tenant_changed AFTER UPDATE ON tenants
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER user_changed AFTER UPDATE ON users
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER user_removed AFTER DELETE ON users
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER api_key_removed AFTER DELETE ON api_keys
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER client_removed AFTER DELETE ON clients WHEN OLD.tenant IS NOT NULL
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER grant_removed BEFORE DELETE ON grants
BEGIN
  DELETE FROM refresh_tokens WHERE grant_id = OLD.id;
  UPDATE revision SET number = number + 1;
END;
CREATE TRIGGER token_revoked AFTER INSERT ON revoked_tokens
BEGIN UPDATE revision SET number = number + 1; END;
CREATE INDEX outside_people_ignoring_case ON outside_people (tenant, lower(id));
CREATE INDEX outside_sessions_by_account ON outside_sessions (account);
CREATE INDEX outside_connections_by_account ON outside_connections (account, client);
CREATE TRIGGER outside_connection_changed AFTER UPDATE ON outside_connections
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER pause_added AFTER INSERT ON pauses
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER pause_lifted AFTER DELETE ON pauses
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER switch_turned_off AFTER INSERT ON switches
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER switch_turned_on AFTER DELETE ON switches
BEGIN UPDATE revision SET number = number + 1; END;
CREATE TRIGGER secret_rotated AFTER UPDATE ON secrets WHEN NEW.name LIKE '% signing'
BEGIN UPDATE revision SET number = number + 1; END;
CREATE INDEX conversations_by_owner ON conversations (tenant, subject, expires_at);
CREATE INDEX conversations_by_age ON conversations (expires_at);
COMMIT;
PRAGMA application_id = 1347638350; PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
