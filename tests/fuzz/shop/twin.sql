-- Changes hidden and masked fields, rows that rules deny, and a closed table.
UPDATE customer SET password = iif(password IS NULL, 'a', NULL), email = 'z' || email;
UPDATE customer SET name = 'Ada', active = 1, extra = NULL WHERE rep <> 3;
DELETE FROM sale WHERE voided OR customer_id = 2;
INSERT INTO sale VALUES (5, 4, 10.10, 0.5, '2026-01-01', 1);
UPDATE note SET customer_id = 3, body = 'b';
