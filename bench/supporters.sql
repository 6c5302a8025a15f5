-- 100,000 supporters and a million gifts over the ten years up to today, with 100,000 shifts,
-- 200,000 contacts and 100,000 seats at events. Ids are as long as UUIDs, and in no order.
PRAGMA cache_size = -1000000;
PRAGMA temp_store = MEMORY;
BEGIN;
CREATE TEMP TABLE dice AS
SELECT value AS n, x * (x + 1) % 1000003 AS a, x * (x + 4001) % 1000033 AS b, x * (x + 90001) % 1000037 AS c
FROM (SELECT value, value * (value + 77) % 2147483647 * 48271 % 2147483647 AS x FROM generate_series(1, 1600000));

CREATE TEMP TABLE person (n INTEGER PRIMARY KEY, id, starts, span, usual);
INSERT INTO person
SELECT n, printf('%08x-0000-4000-8000-%012d', a * 4001, n), julianday('now', 'start of day') - b % 3650,
  min(b % 3650, 400 + c % 3400), 10 + a % 490
FROM dice WHERE rowid <= 100000;

INSERT INTO Supporter (id, name, status, region, email, do_not_contact, do_not_email, do_not_call, do_not_mail)
SELECT id, printf('Given%d Family%d', n % 997, n / 7), 'active', 'Region ' || n % 20, n || '@example.org',
  n % 50 = 0, n % 9 = 0, n % 4 = 0, n % 11 = 0
FROM person;

INSERT INTO Campaign (id, name, start_date, goal)
SELECT 'C' || n, 'Appeal ' || n, date('now', (-30 * n) || ' days'), 2000000 FROM dice WHERE rowid <= 122;

-- 10,000 supporters give monthly, 80,000 make a first gift and then others on any day while they
-- stay, and 10,000 never give.
CREATE TEMP TABLE gift (n INTEGER PRIMARY KEY, supporter_id, day, amount, recurring);
INSERT INTO gift (supporter_id, day, amount, recurring)
SELECT id, starts + value * 30.44, usual, n <= 10000 FROM person, generate_series(0, iif(n <= 10000, span / 31, 0))
WHERE n <= 90000;
INSERT INTO gift (supporter_id, day, amount, recurring)
SELECT id, starts + b % 3650, usual * (50 + c % 100) / 100.0, 0
FROM dice CROSS JOIN person ON person.n = 10001 + a % 80000 WHERE b % 3650 <= span
LIMIT 1000000 - (SELECT count(*) FROM gift);

INSERT INTO Donation (id, supporter_id, date, amount, status, recurring, campaign_id)
SELECT printf('%08x-1111-4000-8000-%012d', n * 2654435761 % 4294967296, n), supporter_id, date(day), amount, 'received',
  recurring, 'C' || (1 + CAST(julianday('now') - day AS INTEGER) / 30)
FROM gift;

INSERT INTO Volunteering (id, supporter_id, date, hours)
SELECT 'V' || dice.n, id, date('now', -(b % 3650) || ' days'), 2 + c % 5
FROM dice CROSS JOIN person ON person.n = 85001 + a % 15000 WHERE dice.rowid <= 100000;

INSERT INTO Engagement (id, supporter_id, date, type, summary)
SELECT 'N' || dice.n, id, date('now', -(b % 3650) || ' days'), 'call', 'Thanked them for their support.'
FROM dice CROSS JOIN person ON person.n = 1 + c % 100000 WHERE dice.rowid <= 200000;

INSERT INTO Event (id, name, date) SELECT 'E' || n, 'Event ' || n, date('now', (30 - 7 * n) || ' days') FROM dice WHERE rowid <= 500;
INSERT INTO Participation (id, supporter_id, event_id, status)
SELECT 'P' || dice.n, id, 'E' || (1 + b % 500), 'attended'
FROM dice CROSS JOIN person ON person.n = 1 + a % 100000 WHERE dice.rowid <= 100000;

INSERT INTO TeamMember (id, name) SELECT 'T' || n, 'Colleague ' || n FROM dice WHERE rowid <= 20;
INSERT INTO VaultDocument (id, title, body)
SELECT 'doc' || n, 'Policy ' || n, 'How we accept a gift, and thank the donor, in case ' || a FROM dice WHERE rowid <= 1000;
COMMIT;
