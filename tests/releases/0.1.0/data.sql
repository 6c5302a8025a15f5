CREATE TABLE "Customer" (id INTEGER PRIMARY KEY, name TEXT, email TEXT, password TEXT, rep INTEGER);
CREATE TABLE "Sale" (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES "Customer", total NUMERIC(10,2));
CREATE TABLE "Note" (id INTEGER PRIMARY KEY, body TEXT);
INSERT INTO "Customer" VALUES (1, 'Ada', 'ada.l@example.com', 'hunter2', 3), (2, 'Bo', 'bo.b@example.com', 'swordfish', 4);
INSERT INTO "Sale" VALUES (1, 1, 10.10), (2, 2, 20.20), (3, 1, 0.70);
INSERT INTO "Note" VALUES (1, 'Restock jazz');
