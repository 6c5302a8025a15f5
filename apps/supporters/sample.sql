-- Six years of invented records, up to today. temp.sample names the tenant. Nothing is random: each
-- choice is a remainder of a hashed row number.

CREATE TEMP TABLE org AS
SELECT tenant = 'default' AS is_food_bank, iif(tenant = 'default', 2400, 1300) AS size,
  iif(tenant = 'default', 11, 5003) AS salt, CAST(julianday('now', 'start of day') + 0.5 AS INTEGER) AS today
FROM temp.sample;

CREATE TEMP TABLE dice (n INTEGER PRIMARY KEY, a, b, c, d, e, f);
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 9000),
seed AS (SELECT n, (n + salt) * (n + salt + 77) * 48271 % 2147483647 AS x FROM counter, org)
INSERT INTO dice SELECT n, x * (x + 1) % 1000003, x * (x + 4001) % 1000033, x * (x + 90001) % 1000037,
  x * (x + 700001) % 1000039, x * (x + 31) % 1000081, x * (x + 52361) % 1000099
FROM seed;

CREATE TEMP TABLE words AS SELECT
  '["Ada","Amara","Andre","Anika","Ben","Bianca","Caleb","Camila","Chen","Clara","Daniel","Deepa","Diego","Elena","Eli",
    "Emeka","Farah","Felix","Gloria","Grace","Hana","Henry","Imani","Ines","Isaac","Jamal","Joan","Jonas","José","Julia",
    "Kenji","Laila","Leo","Lucia","Malik","Marta","Mei","Miriam","Nadia","Noah","Nora","Omar","Oscar","Paula","Priya",
    "Quinn","Rafael","Rosa","Ruth","Samir","Sofia","Tess","Tomas","Uma","Victor","Wendy","Xavier","Yara","Yusuf","Zoë"]' AS first,
  '["Abbott","Adeyemi","Alvarez","Baker","Banerjee","Becker","Brennan","Campos","Carver","Cho","Costa","Dalton","Diallo",
    "Dubois","Eriksen","Farrell","Fischer","Flores","Gallagher","Greene","Haddad","Hale","Hoang","Ibarra","Iyer","Jensen",
    "Kaplan","Khan","Kowalski","Lam","Larsen","Lindqvist","Marsh","Mendes","Moreau","Nakamura","Novak","O''Brien","Okafor",
    "Park","Patel","Quiroga","Reyes","Romano","Rosen","Sandoval","Sato","Shah","Silva","Sutton","Tanaka","Thornton",
    "Underwood","Vance","Vargas","Walsh","Weber","Whitfield","Yilmaz","Zhang"]' AS last,
  iif(is_food_bank, '["Downtown","Eastside","North Valley","Riverside","West Hills"]',
    '["Bayview","Cape Road","Lighthouse Point","Old Port","The Narrows"]') AS regions,
  iif(is_food_bank, '["Sorting","Pantry desk","Deliveries","Garden"]',
    '["Dog walking","Cat room","Adoption desk","Transport"]') AS activities,
  iif(is_food_bank, '["Warehouse tour","Community supper","Food drive","Cooking class","Harvest fair"]',
    '["Shelter open day","Adoption fair","Charity dog walk","Pet first aid class","Quiz night"]') AS events,
  iif(is_food_bank, '["Spring Pantry","Summer Meals","Winter Table"]', '["Kitten Season","Vet Fund","Home by Winter"]') AS appeals,
  iif(is_food_bank, '["Maya Ortiz","Sam Whitlock","Irene Boateng","Paul Demir"]',
    '["Theo Lindgren","Carmen Ruiz","Abby Stroud","Nikhil Rao"]') AS team
FROM org;

INSERT INTO TeamMember (id, name, role, region, email)
SELECT 'T' || (key + 1), value,
  '["Development director","Major gifts officer","Volunteer coordinator","Events manager"]' ->> key, regions ->> key,
  lower(replace(value, ' ', '.')) || '@example.org'
FROM words, json_each(team);

-- `gap` is the days between gifts: 30 for a monthly donor, and null for those who only give time.
CREATE TEMP TABLE person AS
SELECT n, printf('S%04d', n) AS id, a, b, c, d, e, f, today - b % 2190 AS first_day,
  today - b % 2190 + 150 + c % 2600 AS last_day,
  CASE WHEN a % 100 < 7 THEN 30 WHEN a % 100 < 46 THEN 365 WHEN a % 100 < 58 THEN 90 + d % 120
    WHEN a % 100 < 82 THEN 9999 END AS gap,
  CASE WHEN a % 100 < 7 THEN '[10,15,20,25,25,50,100]' ->> (e % 7)
    WHEN e % 100 < 3 THEN '[1000,1500,2500,5000]' ->> (d % 4)
    ELSE '[20,25,25,40,50,50,75,100,100,150,250,500]' ->> (e % 12) END AS usual,
  first ->> ((n * 1009 + salt) % 3600 % 60) AS first_name, last ->> ((n * 1009 + salt) % 3600 / 60) AS last_name
FROM org, words, dice WHERE n <= size;

INSERT INTO Supporter (id, name, first_name, last_name, type, status, region, email, phone, joined, preferred_channel,
  do_not_contact, do_not_email, do_not_call, do_not_mail, notes)
SELECT id, first_name || ' ' || last_name, first_name, last_name, 'individual',
  CASE WHEN last_day < today - 730 AND f % 25 = 0 THEN 'deceased' WHEN last_day < today - 730 THEN 'inactive' ELSE 'active' END,
  regions ->> (d % 5), lower(id) || '@example.org', printf('555-01%02d', n % 100), date(first_day - c % 60),
  '["email","email","email","phone","mail"]' ->> (f % 5), f % 47 = 0,
  iif(f % 19 = 0, NULL, c % 9 = 0), iif(f % 19 = 0, NULL, c % 4 = 0), iif(f % 19 = 0, NULL, c % 11 = 0),
  iif(f % 31 = 0, 'Asked us to keep their giving private.', NULL)
FROM person, words, org;

INSERT INTO Campaign (id, name, start_date, end_date, channel)
SELECT printf('C%d-%d', year, key + 1), value || ' ' || year,
  year || ('["-03-01","-06-15","-11-01"]' ->> key), year || ('["-04-30","-08-31","-12-31"]' ->> key),
  '["mail","email","email"]' ->> key
FROM (SELECT strftime('%Y', today) + 1 - n AS year FROM org, dice WHERE n <= 7), words, json_each(appeals);

WITH RECURSIVE gift (n, turn, day) AS (
  SELECT n, 0, first_day FROM person WHERE gap IS NOT NULL
  UNION ALL
  SELECT n, turn + 1, iif(gap = 30, CAST(julianday(first_day, (turn + 1) || ' months') AS INTEGER),
    day + gap + (d + turn * 37) % 51 - 25)
  FROM gift JOIN person USING (n), org WHERE day <= min(last_day, today)
),
-- A third of yearly donors give in the last weeks of the year.
dated AS (
  SELECT person.*, turn, (f + turn * turn * 131 + turn * 17) % 1000 AS luck,
    iif(gap = 365 AND c % 3 = 0,
      date(first_day, 'start of year', turn || ' years', (322 + (d + turn * 5) % 42) || ' days'), date(day)) AS date
  FROM gift JOIN person USING (n) WHERE day <= last_day
)
INSERT INTO Donation (id, supporter_id, date, amount, status, recurring, campaign_id, method)
SELECT printf('D%04d-%02d', n, turn + 1), id, date,
  CASE WHEN gap = 30 OR turn = 0 THEN usual WHEN luck < 40 THEN usual * 2 / 5 WHEN luck < 300 THEN usual * 6 / 5 ELSE usual END,
  CASE luck WHEN 998 THEN 'refunded' WHEN 999 THEN 'failed' ELSE 'received' END, gap = 30,
  iif(gap = 30, NULL, (SELECT id FROM Campaign WHERE date BETWEEN start_date AND end_date)),
  iif(gap = 30, 'card', '["card","card","check","transfer"]' ->> (d % 4))
FROM dated, org WHERE date <= date(today) ORDER BY n, turn;

UPDATE Campaign SET
  status = CASE WHEN start_date > date('now') THEN 'planned' WHEN end_date < date('now') THEN 'completed' ELSE 'active' END,
  goal = 5000 * (1 + (
    SELECT CAST(total(amount) * 1.15 / 5000 AS INTEGER) FROM Donation
    WHERE date BETWEEN date(start_date, '-1 year') AND date(end_date, '-1 year') AND campaign_id IS NOT NULL));

-- Volunteers are most of those who never give, and some who do.
INSERT INTO Volunteering (id, supporter_id, date, hours, activity)
SELECT printf('V%04d-%02d', p.n, turn.n), p.id, date(first_day + turn.n * (10 + p.d % 50)) AS date,
  2 + (turn.a + p.n) % 7 * 0.5, activities ->> (p.e % 4)
FROM person AS p CROSS JOIN dice AS turn, words, org
WHERE iif(gap IS NULL, p.f % 3 > 0, p.f % 14 = 0) AND turn.n <= 1 + p.e % 45 AND date <= date(today);

INSERT INTO Event (id, name, date, type, location)
SELECT printf('E%03d', n), events ->> (n % 5), date(today + 48 - 21 * n),
  '["tour","social","fundraiser","class","fundraiser"]' ->> (n % 5), regions ->> (a % 5)
FROM org, words, dice WHERE n <= 90;

INSERT INTO Participation (id, supporter_id, event_id, status)
SELECT printf('P%03d-%02d', event.n, seat.n), p.id, printf('E%03d', event.n),
  CASE WHEN 21 * event.n < 48 THEN 'registered' WHEN (seat.b + event.b) % 8 = 0 THEN 'no show' ELSE 'attended' END
FROM org CROSS JOIN dice AS event CROSS JOIN dice AS seat
  CROSS JOIN person AS p ON p.n = 1 + (event.c + seat.n * 37) % size
WHERE event.n <= 90 AND seat.n <= 25 + event.d % 40 AND p.first_day <= today + 48 - 21 * event.n;

-- The team keeps in touch with large donors most of all.
INSERT INTO Engagement (id, supporter_id, date, type, summary, team_member_id)
SELECT printf('N%04d-%02d', p.n, turn.n), p.id, date(first_day + 7 + (turn.n - 1) * (70 + p.c % 110)) AS date,
  '["call","email","meeting","letter"]' ->> ((turn.a + p.n) % 4),
  '["Thanked them for their support.","Sent news of the past season.","Talked about plans for next year.",
    "Sent the annual report."]' ->> ((turn.a + p.n) % 4),
  'T' || (1 + p.d % 2)
FROM person AS p CROSS JOIN dice AS turn, org
WHERE turn.n <= iif(usual >= 250 OR gap = 30, 8 + p.f % 24, p.f % 4) AND date <= date(today);

INSERT INTO VaultDocument (id, title, source, body)
SELECT column1, column2, column1, column3 FROM org, (VALUES
  ('gift-acceptance.md', 'Gift acceptance policy', 'Riverbend Food Bank accepts cash, listed shares and unopened food within its date. The director approves any gift that comes with conditions, and the board any gift of property. We decline gifts that would tie a family''s food to a purchase or a belief.', 1),
  ('stewardship.md', 'Stewardship plan', 'Every donor is thanked within two working days. A first gift earns a call from a board member. Donors of 1,000 or more are invited to a warehouse tour, and hear from the major gifts officer at least twice a year.', 1),
  ('case-for-support.md', 'Case for support', 'Riverbend supplies eleven neighbourhood pantries. A gift of 25 fills a family''s box for a week. Our goal for the year is a second refrigerated van, so that fresh food reaches North Valley.', 1),
  ('volunteers.md', 'Volunteer handbook', 'Shifts last two to five hours. Sorters wear closed shoes, and drivers show a licence each year. Volunteers are never asked for money during a shift.', 1),
  ('gift-acceptance.md', 'Gift acceptance policy', 'Harbor Animal Rescue accepts cash, bequests, bedding and sealed pet food. We decline gifts from commercial breeders. A gift never moves anyone up the adoption list.', 0),
  ('stewardship.md', 'Stewardship plan', 'Donors get a photograph of an animal that their gift helped, within a week. Monthly donors get a letter from the kennels each quarter. Adopters are first asked to give six months after the adoption.', 0),
  ('case-for-support.md', 'Case for support', 'Harbor takes in stray and surrendered animals from five coastal towns. A gift of 50 vaccinates a litter of kittens. Our goal for the year is an isolation ward.', 0),
  ('fostering.md', 'Foster handbook', 'Foster homes keep an animal for two to eight weeks. The rescue pays for food and the vet. Call the duty phone at once if an animal stops eating.', 0)
) WHERE column4 = is_food_bank;
