-- The donations that count. One of no more than 0 is a refund: it lowers totals, and is no gift.
donation AS NOT MATERIALIZED (
  SELECT supporter_id, date, amount, recurring, coalesce(amount > 0, 1) AS is_gift,
    CAST(julianday(substr(date, 1, 10)) + 0.5 AS INTEGER) AS day,
    CAST(round(amount * 100) AS INTEGER) AS cents
  FROM {{Donation}} AS d WHERE {{> counts.sql}}
),
-- What a total of no donations is: 0 if any amount is recorded, and otherwise unknown.
no_giving AS (SELECT (SELECT 0 FROM donation WHERE amount IS NOT NULL) AS cents),
-- The same for one supporter, which also takes donations that name theirs.
no_own_giving AS (SELECT (SELECT 0 FROM donation WHERE amount IS NOT NULL AND supporter_id IS NOT NULL) AS cents)
