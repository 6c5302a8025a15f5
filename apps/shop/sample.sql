-- Made-up data. It is the same on every run, except that the sales lead up to today.
CREATE TEMP TABLE numbers AS
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 1500)
SELECT n, (n * n * 7919 + n * 104729) % 1000003 AS noise FROM counter;

INSERT INTO Artist (Name, Genre) VALUES
  ('The Paper Lanterns', 'Indie'), ('Harbour Street Quartet', 'Jazz'), ('Velvet Meridian', 'Soul'),
  ('Northbound Owls', 'Folk'), ('Circuit Garden', 'Electronic'), ('The Tin Foxes', 'Rock'),
  ('Orquesta Salamandra', 'Latin'), ('Low Tide Trio', 'Jazz'), ('Marble Arcade', 'Electronic'),
  ('Juniper and Ash', 'Folk'), ('The Late Ferries', 'Rock'), ('Copper Choir', 'Soul');

INSERT INTO Album
SELECT n,
  json_extract('["Blue","Midnight","Quiet","Golden","Electric","Winter","Distant"]', '$[' || (n % 7) || ']')
    || ' ' ||
  json_extract('["Hours","Postcards","Rooms","Signals","Rivers","Avenues","Letters","Gardens","Weather"]',
               '$[' || (n % 9) || ']'),
  (n - 1) % 12 + 1, 1972 + noise % 53, 17.99 + noise % 9 * 2, 8.5 + noise % 9, noise % 14
FROM numbers WHERE n <= 60;

INSERT INTO Staff VALUES
  (1, 'Maren Holt', 'Manager', 46000), (2, 'Tomas Reyne', 'Clerk', 31000),
  (3, 'Ines Calder', 'Clerk', 32500), (4, 'Yusuf Arden', 'Clerk', 30500);

INSERT INTO Customer
SELECT n, given || ' ' || family, city, lower(given || '.' || family) || '@example.com',
  '+1 202 555 01' || printf('%02d', n % 100), noise % 3 > 0, 2 + n % 3
FROM (
  SELECT n, noise,
    json_extract('["Alma","Bruno","Cleo","Dario","Elin","Farid","Greta","Hugo","Imani","Jonas","Keiko"]',
                 '$[' || (n % 11) || ']') AS given,
    json_extract('["Abara","Berg","Costa","Dunne","Egan","Falk","Grau","Hale","Ito","Juul","Kerr","Lund","Mora"]',
                 '$[' || (n % 13) || ']') AS family,
    json_extract('["Lisbon","Porto","Lisbon","Braga","Coimbra","Faro","Lisbon","Porto"]',
                 '$[' || (noise % 8) || ']') AS city
  FROM numbers WHERE n <= 120);

INSERT INTO Sale
SELECT n, 1 + noise % 120, date('now', -((1500 - n) * 2 / 3) || ' days'),
  json_extract('["shop","web","shop","market","web","shop","web"]', '$[' || (noise % 7) || ']'), 0
FROM numbers;

INSERT OR IGNORE INTO SaleLine
SELECT sale.n, AlbumId, 1 + (sale.noise % 11 = line.n), Price
FROM numbers AS sale, numbers AS line, Album
WHERE line.n <= 3 AND line.n <= 1 + sale.noise / 7 % 3
  AND AlbumId = 1 + (sale.noise / 120 + line.noise) % (20 + sale.n % 41);

UPDATE Sale SET Total =
  (SELECT round(sum(Quantity * UnitPrice), 2) FROM SaleLine WHERE SaleLine.SaleId = Sale.SaleId);
