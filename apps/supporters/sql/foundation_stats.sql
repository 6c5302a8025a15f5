{{> get_summary_stats.sql}}
-- result: months
, calendar AS (
  SELECT starts AS first_day, closes FROM period
  UNION ALL SELECT date(first_day, '+1 month'), closes FROM calendar WHERE julianday(first_day, '+1 month') < closes
)
SELECT substr(first_day, 1, 7) AS month,
  (SELECT total(cents) / 100 FROM {{DailyGiving}} AS g
    WHERE day BETWEEN julianday(first_day) AND min(closes, julianday(first_day, '+1 month'))) AS total,
  (SELECT total(cents) / 100 FROM {{DailyGiving}} AS g
    WHERE day BETWEEN julianday(first_day, '-12 months') AND julianday(first_day, '-11 months')) AS prior_year
FROM calendar
