CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, email TEXT, password TEXT, rep INTEGER,
  tenant TEXT, active BOOLEAN, born DATE, extra JSON, photo BLOB, loose);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer,
  total NUMERIC(10,2), weight REAL, sold DATETIME, voided BOOLEAN);
CREATE TABLE note (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer, body TEXT);

INSERT INTO customer VALUES
  (1, 'Ada', 'ada@example.com', 'a', 3, 'north', 1, '1990-01-31', '{"tags":["a",1],"items":[{"id":3}]}', x'00ff', 7),
  (2, 'Bo', 'bo@example.com', 'b', 4, 'south', 0, '2001-12-01', '[1,2]', NULL, 'a'),
  (3, 'Zoë', NULL, NULL, 3, 'north', 'yes', 'never', '{broken', x'', 1.5),
  (4, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO sale VALUES (1, 1, 10.10, 0.5, '2026-01-01 10:00:00', 0), (2, 2, 20.20, 1, NULL, 0),
  (3, 1, 0.70, NULL, '2026-02-01T00:00:00+02:00', 0), (4, 3, 5, 2, '2026-03-01', 1);
INSERT INTO note VALUES (1, 1, 'a');
