{{> daily_overview.sql}}
-- result: days
, calendar AS (SELECT today - 29 AS day, today FROM clock UNION ALL SELECT day + 1, today FROM calendar WHERE day < today)
SELECT date(day) AS date, coalesce(cents, 0) / 100.0 AS total FROM calendar LEFT JOIN {{DailyGiving}} AS g USING (day)
-- result: alerts
SELECT * FROM alerts_list
