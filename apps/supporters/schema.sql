-- One organisation's records. Only ids are required, and no foreign key is enforced, so files can
-- be loaded in any order and with any of their columns. Dates are ISO text, with or without a time.

CREATE TABLE Supporter (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT,
  first_name TEXT,
  last_name TEXT,
  type TEXT,
  status TEXT,
  region TEXT,
  email TEXT,
  phone TEXT,
  joined DATE,
  preferred_channel TEXT,
  do_not_contact BOOLEAN,
  do_not_email BOOLEAN,
  do_not_call BOOLEAN,
  do_not_mail BOOLEAN,
  restrictions TEXT,
  notes TEXT
);

CREATE TABLE Donation (
  id TEXT NOT NULL PRIMARY KEY,
  supporter_id TEXT,
  date DATE,
  amount NUMERIC(14,2),
  status TEXT,
  recurring BOOLEAN,
  campaign_id TEXT,
  method TEXT
);
CREATE INDEX donation_by_supporter ON Donation (supporter_id, date, amount, recurring, status);
CREATE INDEX donation_by_date ON Donation (date);
CREATE INDEX donation_by_campaign ON Donation (campaign_id, date) WHERE campaign_id IS NOT NULL;

CREATE TABLE Volunteering (
  id TEXT NOT NULL PRIMARY KEY,
  supporter_id TEXT,
  date DATE,
  hours REAL,
  activity TEXT
);
CREATE INDEX volunteering_by_supporter ON Volunteering (supporter_id, date, hours);
CREATE INDEX volunteering_by_date ON Volunteering (date, hours, supporter_id);

CREATE TABLE Engagement (
  id TEXT NOT NULL PRIMARY KEY,
  supporter_id TEXT,
  date DATE,
  type TEXT,
  summary TEXT,
  team_member_id TEXT
);
CREATE INDEX engagement_by_supporter ON Engagement (supporter_id, date);
CREATE INDEX engagement_by_date ON Engagement (date);

CREATE TABLE Event (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT,
  date DATE,
  type TEXT,
  location TEXT,
  campaign_id TEXT
);

CREATE TABLE Participation (
  id TEXT NOT NULL PRIMARY KEY,
  supporter_id TEXT,
  event_id TEXT,
  date DATE,
  status TEXT,
  attended BOOLEAN
);
CREATE INDEX participation_by_supporter ON Participation (supporter_id, date, attended, status, event_id);
CREATE INDEX participation_by_event ON Participation (event_id, attended, status);

CREATE TABLE Campaign (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT,
  status TEXT,
  start_date DATE,
  end_date DATE,
  goal NUMERIC(14,2),
  channel TEXT
);

CREATE TABLE GeneratedCampaign (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT,
  date DATE,
  segment TEXT,
  channel TEXT,
  audience_size INTEGER,
  value NUMERIC(14,2),
  subject TEXT,
  message TEXT,
  status TEXT,
  source TEXT
);

CREATE TABLE Insight (
  id TEXT NOT NULL PRIMARY KEY,
  date DATE,
  type TEXT,
  supporter_id TEXT,
  title TEXT,
  detail TEXT,
  action TEXT,
  value NUMERIC(14,2),
  source TEXT
);
CREATE INDEX insight_by_date ON Insight (date);

CREATE TABLE TeamMember (
  id TEXT NOT NULL PRIMARY KEY,
  name TEXT,
  role TEXT,
  region TEXT,
  email TEXT
);

CREATE TABLE VaultDocument (
  id TEXT NOT NULL PRIMARY KEY,
  title TEXT,
  source TEXT,
  body TEXT
);
-- REPLACE removes a row without running its delete triggers. So each insert first notes here the row
-- that has its id, if there is one, and the trigger that follows the insert accounts for that row.
CREATE TABLE replaced_row (
  row_id INTEGER, supporter_id TEXT, campaign_id TEXT, date DATE, amount NUMERIC(14,2), status TEXT, recurring BOOLEAN
);

CREATE VIRTUAL TABLE VaultDocument_fts USING fts5(title, body, tokenize = 'porter unicode61');
CREATE TRIGGER VaultDocument_adding BEFORE INSERT ON VaultDocument BEGIN
  DELETE FROM replaced_row;
  INSERT INTO replaced_row (row_id) SELECT rowid FROM VaultDocument WHERE id = new.id;
END;
CREATE TRIGGER VaultDocument_fts_insert AFTER INSERT ON VaultDocument BEGIN
  DELETE FROM VaultDocument_fts WHERE rowid = (SELECT row_id FROM replaced_row);
  INSERT INTO VaultDocument_fts (rowid, title, body) VALUES (new.rowid, new.title, new.body);
END;
CREATE TRIGGER VaultDocument_fts_update AFTER UPDATE ON VaultDocument BEGIN
  DELETE FROM VaultDocument_fts WHERE rowid = old.rowid;
  INSERT INTO VaultDocument_fts (rowid, title, body) VALUES (new.rowid, new.title, new.body);
END;
CREATE TRIGGER VaultDocument_fts_delete AFTER DELETE ON VaultDocument BEGIN
  DELETE FROM VaultDocument_fts WHERE rowid = old.rowid;
END;

-- The rest is kept by triggers, so that no tool has to read every gift. Days are Julian day
-- numbers, and months are 12 * year + month.

CREATE TABLE SupporterSummary (
  supporter_id TEXT NOT NULL PRIMARY KEY,
  last_day INTEGER,
  first_day INTEGER,
  gifts INTEGER NOT NULL DEFAULT 0,
  cents INTEGER,
  channel TEXT,
  previous_day INTEGER,
  last_cents INTEGER,
  previous_cents INTEGER,
  last_recurring INTEGER,
  refund_day INTEGER,
  volunteered_day INTEGER,
  attended_day INTEGER,
  contact_day INTEGER,
  amounts INTEGER NOT NULL DEFAULT 0,
  may_email BOOLEAN,
  may_call BOOLEAN,
  may_mail BOOLEAN,
  months_from INTEGER,
  months TEXT
) WITHOUT ROWID;
CREATE INDEX summary_with_channel ON SupporterSummary (channel) WHERE channel IS NOT NULL;
CREATE INDEX summary_by_total ON SupporterSummary (cents);
CREATE INDEX summary_by_refund ON SupporterSummary (refund_day) WHERE refund_day IS NOT NULL;

CREATE TABLE DailyGiving (
  day INTEGER NOT NULL PRIMARY KEY,
  gifts INTEGER NOT NULL,
  amounts INTEGER NOT NULL,
  cents INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE CampaignGiving (
  campaign_id TEXT NOT NULL,
  day INTEGER NOT NULL,
  gifts INTEGER NOT NULL,
  amounts INTEGER NOT NULL,
  cents INTEGER NOT NULL,
  PRIMARY KEY (campaign_id, day)
) WITHOUT ROWID;

-- Giving. SQLite has no procedures, so each is a view that is called by inserting into it. The list
-- of statuses that do not count stands twice here, and once in sql/parts/counts.sql.

CREATE VIEW counted_gift AS
SELECT supporter_id, date, amount, recurring, CAST(round(amount * 100) AS INTEGER) AS cents,
  CAST(julianday(substr(date, 1, 10)) + 0.5 AS INTEGER) AS day
FROM Donation
WHERE date IS NOT NULL AND coalesce(amount > 0, 1) AND (status IS NULL OR NOT instr(
  '|refunded|reversed|returned|failed|declined|cancelled|canceled|void|voided|pledged|pledge|pending|unpaid|written off|closed lost|',
  '|' || lower(trim(status)) || '|'));

-- Adds a donation to the totals, or with a sign of -1 takes it out.
CREATE VIEW tally (supporter_id, campaign_id, date, amount, status, recurring, sign) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE TRIGGER tally_if_counted INSTEAD OF INSERT ON tally
WHEN julianday(substr(new.date, 1, 10)) IS NOT NULL AND (new.status IS NULL OR NOT instr(
  '|refunded|reversed|returned|failed|declined|cancelled|canceled|void|voided|pledged|pledge|pending|unpaid|written off|closed lost|',
  '|' || lower(trim(new.status)) || '|')) BEGIN
  INSERT INTO add_up VALUES (new.supporter_id, new.campaign_id,
    CAST(julianday(substr(new.date, 1, 10)) + 0.5 AS INTEGER), 12 * substr(new.date, 1, 4) + substr(new.date, 6, 2),
    new.sign * coalesce(new.amount > 0, 1), new.sign * (new.amount IS NOT NULL),
    new.sign * CAST(round(new.amount * 100) AS INTEGER), new.recurring);
END;

CREATE VIEW add_up (supporter_id, campaign_id, day, month, gifts, amounts, cents, recurring) AS
SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL WHERE 0;

CREATE TRIGGER add_up_totals INSTEAD OF INSERT ON add_up BEGIN
  INSERT INTO DailyGiving VALUES (new.day, new.gifts, new.amounts, coalesce(new.cents, 0))
  ON CONFLICT DO UPDATE
  SET gifts = gifts + new.gifts, amounts = amounts + new.amounts, cents = cents + excluded.cents;

  INSERT INTO CampaignGiving
  SELECT new.campaign_id, new.day, new.gifts, new.amounts, coalesce(new.cents, 0) WHERE new.campaign_id IS NOT NULL
  ON CONFLICT DO UPDATE
  SET gifts = gifts + new.gifts, amounts = amounts + new.amounts, cents = cents + excluded.cents;

  -- A new gift. Of two on one day, the larger counts as the later.
  INSERT INTO SupporterSummary (supporter_id, gifts, amounts, cents, first_day, last_day, last_cents, last_recurring,
    months_from, months)
  SELECT new.supporter_id, 1, new.amounts, new.cents, new.day, new.day, new.cents, new.recurring, new.month, 'x'
  WHERE new.supporter_id IS NOT NULL AND new.gifts = 1
  ON CONFLICT DO UPDATE SET
    gifts = gifts + 1,
    amounts = amounts + new.amounts,
    cents = coalesce(cents + new.cents, cents, new.cents),
    first_day = iif(first_day < new.day, first_day, new.day),
    last_day = iif(last_day > new.day, last_day, new.day),
    last_cents = iif(last_day > new.day OR last_day = new.day AND coalesce(last_cents, 0) > coalesce(new.cents, 0),
      last_cents, new.cents),
    last_recurring = iif(last_day > new.day OR last_day = new.day
      AND (coalesce(last_cents, 0), coalesce(last_recurring, -1)) > (coalesce(new.cents, 0), coalesce(new.recurring, -1)),
      last_recurring, new.recurring),
    previous_day = iif(previous_day > new.day, previous_day, min(last_day, new.day)),
    previous_cents = CASE
      WHEN previous_day > new.day OR previous_day = new.day AND coalesce(previous_cents, 0) > coalesce(new.cents, 0)
        THEN previous_cents
      WHEN last_day > new.day OR last_day = new.day AND coalesce(last_cents, 0) > coalesce(new.cents, 0) THEN new.cents
      ELSE last_cents END,
    months_from = iif(months_from < new.month, months_from, new.month),
    months = CASE
      WHEN months IS NULL THEN 'x'
      WHEN new.month < months_from THEN printf('%-*s%s', months_from - new.month, 'x', months)
      ELSE printf('%-*sx%s', new.month - months_from, substr(months, 1, new.month - months_from),
                  substr(months, new.month - months_from + 2)) END;

  -- A refund, or a donation that has gone.
  INSERT INTO SupporterSummary (supporter_id, amounts, cents, refund_day)
  SELECT new.supporter_id, new.amounts, new.cents, iif(new.gifts = 0, new.day, NULL)
  WHERE new.supporter_id IS NOT NULL AND new.gifts < 1
  ON CONFLICT DO UPDATE SET
    gifts = gifts + new.gifts,
    amounts = amounts + new.amounts,
    cents = iif(amounts + new.amounts > 0, coalesce(cents + new.cents, cents, new.cents), NULL),
    refund_day = coalesce(max(refund_day, excluded.refund_day), refund_day, excluded.refund_day);
END;

-- Finds a supporter's first and last gifts again, after the one of that date has gone.
CREATE VIEW mend (supporter_id, date, month) AS SELECT NULL, NULL, NULL WHERE 0;

CREATE TRIGGER mend_dates INSTEAD OF INSERT ON mend BEGIN
  UPDATE SupporterSummary SET
    first_day = (SELECT day FROM counted_gift WHERE supporter_id = new.supporter_id ORDER BY date LIMIT 1),
    (last_day, last_cents, last_recurring) = (
      SELECT day, cents, recurring FROM counted_gift WHERE supporter_id = new.supporter_id
      ORDER BY date DESC, amount DESC, recurring DESC LIMIT 1),
    (previous_day, previous_cents) = (
      SELECT day, cents FROM counted_gift WHERE supporter_id = new.supporter_id
      ORDER BY date DESC, amount DESC LIMIT 1 OFFSET 1),
    months = iif(new.month >= months_from AND NOT EXISTS (
        SELECT 1 FROM counted_gift
        WHERE supporter_id = new.supporter_id AND date BETWEEN substr(new.date, 1, 8) AND substr(new.date, 1, 8) || '99'),
      substr(months, 1, new.month - months_from) || ' ' || substr(months, new.month - months_from + 2),
      months)
  WHERE supporter_id = new.supporter_id;
END;

CREATE TRIGGER donation_adding BEFORE INSERT ON Donation BEGIN
  DELETE FROM replaced_row;
  INSERT INTO replaced_row
  SELECT rowid, supporter_id, campaign_id, date, amount, status, recurring FROM Donation WHERE id = new.id;
END;

CREATE TRIGGER donation_added AFTER INSERT ON Donation WHEN NOT EXISTS (SELECT 1 FROM replaced_row) BEGIN
  INSERT INTO tally VALUES (new.supporter_id, new.campaign_id, new.date, new.amount, new.status, new.recurring, 1);
END;

CREATE TRIGGER donation_replaced AFTER INSERT ON Donation WHEN EXISTS (SELECT 1 FROM replaced_row) BEGIN
  INSERT INTO tally SELECT supporter_id, campaign_id, date, amount, status, recurring, -1 FROM replaced_row;
  INSERT INTO tally VALUES (new.supporter_id, new.campaign_id, new.date, new.amount, new.status, new.recurring, 1);
  INSERT INTO mend SELECT supporter_id, date, 12 * substr(date, 1, 4) + substr(date, 6, 2) FROM replaced_row;
END;

CREATE TRIGGER donation_changed AFTER UPDATE ON Donation
WHEN (old.supporter_id, old.campaign_id, old.date, old.amount, old.status, old.recurring)
  IS NOT (new.supporter_id, new.campaign_id, new.date, new.amount, new.status, new.recurring) BEGIN
  INSERT INTO tally VALUES (old.supporter_id, old.campaign_id, old.date, old.amount, old.status, old.recurring, -1);
  INSERT INTO tally VALUES (new.supporter_id, new.campaign_id, new.date, new.amount, new.status, new.recurring, 1);
  INSERT INTO mend VALUES (old.supporter_id, old.date, 12 * substr(old.date, 1, 4) + substr(old.date, 6, 2));
END;

CREATE TRIGGER donation_left AFTER DELETE ON Donation BEGIN
  -- With recursive_triggers on, REPLACE does run this trigger, and the row must not be taken out twice.
  DELETE FROM replaced_row;
  INSERT INTO tally VALUES (old.supporter_id, old.campaign_id, old.date, old.amount, old.status, old.recurring, -1);
  INSERT INTO mend VALUES (old.supporter_id, old.date, 12 * substr(old.date, 1, 4) + substr(old.date, 6, 2));
END;

-- Channels. A channel is permitted only if a record says so and none says otherwise. Words in
-- `restrictions` bar the channels that they name; words that are not understood permit nothing.

CREATE VIEW permission AS
WITH worded AS (
  SELECT *, replace(lower(trim(restrictions)), 'e-mail', 'email') AS words FROM Supporter
), named AS (
  SELECT *,
    do_not_contact OR instr('|deceased|dead|do not contact|opted out|unsubscribed|', '|' || lower(trim(status)) || '|')
      OR words GLOB '*contact*' OR words GLOB '*solicit*' OR words IN ('all', 'dnc') AS bars_all,
    words GLOB '*email*' AS bars_email,
    words GLOB '*phone*' OR words GLOB '*call*' AS bars_call,
    replace(words, 'email', '') GLOB '*mail*' OR words GLOB '*post*' OR words GLOB '*letter*' AS bars_mail
  FROM worded
), judged AS (
  SELECT *, words IN ('none', 'no restrictions', '[]') OR (bars_email OR bars_call OR bars_mail)
    AND NOT (words GLOB '*only*' OR words GLOB '*ok*' OR words GLOB '*prefer*' OR words GLOB '*allow*') AS is_clear
  FROM named
)
SELECT id, lower(trim(preferred_channel)) AS preferred,
  CASE WHEN bars_all OR do_not_email OR is_clear AND bars_email THEN 0
    WHEN coalesce(is_clear, do_not_email = 0) THEN 1 END AS may_email,
  CASE WHEN bars_all OR do_not_call OR is_clear AND bars_call THEN 0
    WHEN coalesce(is_clear, do_not_call = 0) THEN 1 END AS may_call,
  CASE WHEN bars_all OR do_not_mail OR is_clear AND bars_mail THEN 0
    WHEN coalesce(is_clear, do_not_mail = 0) THEN 1 END AS may_mail
FROM judged;

-- Inserting an id into this view works out that supporter's channels again.
CREATE VIEW review_channels (supporter_id) AS SELECT NULL WHERE 0;

CREATE TRIGGER review_channels_of INSTEAD OF INSERT ON review_channels BEGIN
  INSERT INTO SupporterSummary (supporter_id) VALUES (new.supporter_id) ON CONFLICT DO NOTHING;
  UPDATE SupporterSummary SET (may_email, may_call, may_mail, channel) = (
    SELECT may_email, may_call, may_mail, CASE
      WHEN may_call AND preferred IN ('phone', 'call', 'telephone') THEN 'phone'
      WHEN may_mail AND preferred IN ('mail', 'post', 'letter', 'direct mail') THEN 'mail'
      WHEN may_email THEN 'email'
      WHEN may_call THEN 'phone'
      WHEN may_mail THEN 'mail'
      WHEN NOT (may_email OR may_call OR may_mail) THEN 'none' END
    FROM permission WHERE id = new.supporter_id)
  WHERE supporter_id = new.supporter_id;
END;

CREATE TRIGGER supporter_added AFTER INSERT ON Supporter BEGIN
  INSERT INTO review_channels VALUES (new.id);
END;
CREATE TRIGGER supporter_changed AFTER UPDATE ON Supporter BEGIN
  INSERT INTO review_channels SELECT old.id UNION SELECT new.id;
END;
CREATE TRIGGER supporter_left AFTER DELETE ON Supporter BEGIN
  INSERT INTO review_channels VALUES (old.id);
END;

-- Activity. Inserting an id into this view finds that supporter's latest dates again.

CREATE VIEW review_activity (supporter_id) AS SELECT NULL WHERE 0;

CREATE TRIGGER review_activity_of INSTEAD OF INSERT ON review_activity
WHEN new.supporter_id IS NOT NULL BEGIN
  INSERT INTO SupporterSummary (supporter_id) VALUES (new.supporter_id) ON CONFLICT DO NOTHING;
  UPDATE SupporterSummary SET
    volunteered_day = CAST(0.5 + julianday(substr((
      SELECT max(date) FROM Volunteering
      WHERE supporter_id = new.supporter_id AND coalesce(hours > 0, 1)), 1, 10)) AS INTEGER),
    contact_day = CAST(0.5 + julianday(substr((
      SELECT max(date) FROM Engagement WHERE supporter_id = new.supporter_id), 1, 10)) AS INTEGER),
    attended_day = CAST(0.5 + julianday(substr((
      SELECT max(coalesce(p.date, (SELECT date FROM Event WHERE id = p.event_id))) FROM Participation AS p
      WHERE p.supporter_id = new.supporter_id AND coalesce(p.attended, lower(trim(p.status)) IN (
        'attended', 'checked in', 'checked-in', 'present', 'participated', 'completed', 'yes'), 1)), 1, 10)) AS INTEGER)
  WHERE supporter_id = new.supporter_id;
END;

CREATE TRIGGER volunteering_adding BEFORE INSERT ON Volunteering BEGIN
  DELETE FROM replaced_row;
  INSERT INTO replaced_row (supporter_id) SELECT supporter_id FROM Volunteering WHERE id = new.id;
END;
CREATE TRIGGER volunteering_added AFTER INSERT ON Volunteering BEGIN
  INSERT INTO review_activity SELECT new.supporter_id UNION ALL SELECT supporter_id FROM replaced_row;
END;
CREATE TRIGGER volunteering_changed AFTER UPDATE ON Volunteering BEGIN
  INSERT INTO review_activity SELECT old.supporter_id UNION SELECT new.supporter_id;
END;
CREATE TRIGGER volunteering_left AFTER DELETE ON Volunteering BEGIN
  INSERT INTO review_activity VALUES (old.supporter_id);
END;

CREATE TRIGGER engagement_adding BEFORE INSERT ON Engagement BEGIN
  DELETE FROM replaced_row;
  INSERT INTO replaced_row (supporter_id) SELECT supporter_id FROM Engagement WHERE id = new.id;
END;
CREATE TRIGGER engagement_added AFTER INSERT ON Engagement BEGIN
  INSERT INTO review_activity SELECT new.supporter_id UNION ALL SELECT supporter_id FROM replaced_row;
END;
CREATE TRIGGER engagement_changed AFTER UPDATE ON Engagement BEGIN
  INSERT INTO review_activity SELECT old.supporter_id UNION SELECT new.supporter_id;
END;
CREATE TRIGGER engagement_left AFTER DELETE ON Engagement BEGIN
  INSERT INTO review_activity VALUES (old.supporter_id);
END;

CREATE TRIGGER participation_adding BEFORE INSERT ON Participation BEGIN
  DELETE FROM replaced_row;
  INSERT INTO replaced_row (supporter_id) SELECT supporter_id FROM Participation WHERE id = new.id;
END;
CREATE TRIGGER participation_added AFTER INSERT ON Participation BEGIN
  INSERT INTO review_activity SELECT new.supporter_id UNION ALL SELECT supporter_id FROM replaced_row;
END;
CREATE TRIGGER participation_changed AFTER UPDATE ON Participation BEGIN
  INSERT INTO review_activity SELECT old.supporter_id UNION SELECT new.supporter_id;
END;
CREATE TRIGGER participation_left AFTER DELETE ON Participation BEGIN
  INSERT INTO review_activity VALUES (old.supporter_id);
END;

CREATE TRIGGER event_added AFTER INSERT ON Event BEGIN
  INSERT INTO review_activity SELECT supporter_id FROM Participation WHERE event_id = new.id AND date IS NULL;
END;
CREATE TRIGGER event_changed AFTER UPDATE ON Event WHEN (old.id, old.date) IS NOT (new.id, new.date) BEGIN
  INSERT INTO review_activity
  SELECT supporter_id FROM Participation WHERE event_id IN (old.id, new.id) AND date IS NULL;
END;
CREATE TRIGGER event_left AFTER DELETE ON Event BEGIN
  INSERT INTO review_activity SELECT supporter_id FROM Participation WHERE event_id = old.id AND date IS NULL;
END;
