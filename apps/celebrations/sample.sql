-- Sample data, the same on SQLite and PostgreSQL. Nobody in it is real.
INSERT INTO people VALUES ('host', 'Maya Lindqvist', 'maya@example.com'),
  ('planner', 'Tomas Okafor', 'tomas@example.com'), ('neighbour', 'Ines Carvalho', 'ines@example.com');

INSERT INTO celebrations VALUES
  (1, 'Maya and Jonas get married', 'wedding', '2027-06-19', 'The Old Boathouse', 'confirmed', 'host'),
  (2, 'Dad turns 70', 'birthday', '2027-03-06', 'Village hall', 'planning', 'host'),
  (3, 'Housewarming', 'other', '2025-09-13', 'At home', 'archived', 'host'),
  (4, 'Ines graduates', 'graduation', '2027-07-02', 'Riverside garden', 'planning', 'neighbour'),
  (5, 'Silver anniversary', 'anniversary', '2027-10-09', 'Hotel Miramar', 'planning', 'neighbour');

INSERT INTO helpers VALUES (1, 'planner', 'planner'), (2, 'planner', 'viewer'), (4, 'host', 'viewer');

INSERT INTO guests (id, celebration_id, name, email, party_size, table_number, diet)
WITH given(n, name) AS (VALUES (0, 'Aiko'), (1, 'Bram'), (2, 'Chiara'), (3, 'Dev'), (4, 'Elif'), (5, 'Femi'),
    (6, 'Greta'), (7, 'Hugo'), (8, 'Imani'), (9, 'Joao'), (10, 'Kirsten'), (11, 'Luca'), (12, 'Noor')),
  family(n, name) AS (VALUES (0, 'Berg'), (1, 'Costa'), (2, 'Duarte'), (3, 'Eklund'), (4, 'Haddad'),
    (5, 'Ito'), (6, 'Mensah'), (7, 'Novak'), (8, 'Petrov'), (9, 'Rossi')),
  everyone(id, name, email) AS (
    SELECT 1 + (given.n * 10 + family.n) * 47 % 130, given.name || ' ' || family.name,
      lower(given.name || '.' || family.name) || '@example.com' FROM given, family)
SELECT id, CASE WHEN id <= 64 THEN 1 WHEN id <= 86 THEN 2 WHEN id <= 98 THEN 3 WHEN id <= 116 THEN 4 ELSE 5 END,
  name, CASE WHEN id % 9 <> 0 THEN email END, 1 + id * 7 % 11 / 5, CASE WHEN id <= 48 THEN 1 + id % 8 END,
  CASE id % 11 WHEN 2 THEN 'vegetarian' WHEN 5 THEN 'no nuts' WHEN 7 THEN 'vegan' END
FROM everyone;

INSERT INTO rsvps (guest_id, answer, attending, message, answered_on)
SELECT id, CASE id % 7 WHEN 0 THEN 'no' WHEN 3 THEN 'maybe' ELSE 'yes' END,
  CASE WHEN id % 7 IN (0, 3) THEN 0 ELSE party_size END,
  CASE id % 14 WHEN 0 THEN 'So sorry to miss it.' WHEN 3 THEN 'Waiting on my shift plan.' WHEN 8 THEN 'Cannot wait!' END,
  CASE WHEN celebration_id = 3 THEN date('2025-08-30') WHEN id % 3 = 0 THEN date('2026-11-28') ELSE date('2026-12-06') END
FROM guests WHERE id % 5 <> 0 AND celebration_id <> 5;
